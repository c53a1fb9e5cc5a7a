"""Imports run one way: gridlab (only to serve) → app → rlcore."""

import ast

import pytest

from tests.server import ROOT


def imported(file):
    """The modules that a file imports, wherever in it."""
    nodes = list(ast.walk(ast.parse(file.read_text("utf-8"))))
    plain = {name.name for node in nodes if isinstance(node, ast.Import) for name in node.names}
    return plain | {node.module or "." for node in nodes if isinstance(node, ast.ImportFrom)}


@pytest.mark.parametrize(
    ("package", "barred"),
    [
        ("rlcore", ["app", "gridlab", "migrations", "fastapi", "starlette", "sqlalchemy", "httpx"]),
        ("rlcore/worlds", ["rlcore.exact", "rlcore.learning", "rlcore.pictures"]),
        ("rlcore/exact", ["rlcore.learning"]),
        ("migrations", ["app", "gridlab", "rlcore"]),
        ("app", ["gridlab"]),
        ("gridlab", ["app", "rlcore", "migrations", "fastapi", "numba"]),
    ],
)
def test_a_package_imports_only_what_lies_below_it(package, barred):
    files = set((ROOT / package).rglob("*.py")) - {ROOT / "gridlab/cli/server.py"}
    assert files
    for file in files:
        for module in imported(file):
            assert not f"{module}.".startswith(tuple(f"{name}." for name in barred)), (file, module)
