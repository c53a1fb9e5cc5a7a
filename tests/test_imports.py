"""Imports run one way, between packages and within them. Imports inside functions count too."""

import ast
from graphlib import CycleError, TopologicalSorter

import pytest

from tests.server import ROOT

FILES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
    for package in ("app", "gridlab", "migrations", "rlcore")
    for file in (ROOT / package).rglob("*.py")
}
FRAME = ["app.http", "app.storage", "app.compute", "app.exports"]
FEATURES = ["app.access", "app.layouts", "app.sessions", "app.jobs", "app.assignments", "app.web"]
FEATURES += ["app.gradebooks", "app.term"]
ABOVE_EXACT = ["rlcore.learning", "rlcore.statistics"]


def imported_by(source):
    """The modules that some source code imports."""
    modules = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "write imports in full, so that this test can follow them"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
            modules |= {name if name in FILES else node.module for name in names}
    return modules


IMPORTS = {module: imported_by(file.read_text("utf-8")) for module, file in FILES.items()}


def within(module, packages):
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


def cycle_in(graph):
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return None


@pytest.mark.parametrize(
    ("packages", "barred"),
    [
        (
            ["rlcore"],
            ["app", "gridlab", "migrations", "fastapi", "starlette", "sqlalchemy", "httpx"],
        ),
        (["rlcore.worlds"], ["rlcore.exact", "rlcore.algorithms", "rlcore.pictures", *ABOVE_EXACT]),
        (["rlcore.exact"], ["rlcore.algorithms", *ABOVE_EXACT]),
        (["rlcore.algorithms"], ABOVE_EXACT),
        (["migrations"], ["app", "gridlab", "rlcore"]),
        (["app"], ["gridlab"]),
        (FRAME, [*FEATURES, "app.main", "app.lifecycle", "app.serve"]),
        (["gridlab"], ["app", "rlcore", "migrations", "fastapi", "numba"]),
    ],
    ids=lambda names: names[0],
)
def test_a_package_imports_only_what_lies_below_it(packages, barred):
    # The client's package needs the rest only to serve, send learners, step `Local-v0` and draw.
    exempt = ["gridlab.cli.server", "gridlab.gym.local", "gridlab.gym.base", "gridlab.private"]
    modules = [each for each in IMPORTS if within(each, packages) and each not in exempt]
    assert [(a, b) for a in modules for b in IMPORTS[a] if within(b, barred)] == []


def test_no_modules_import_each_other_in_a_cycle():
    assert cycle_in(IMPORTS) is None


def test_the_folders_of_the_server_do_not_import_each_other_in_a_cycle():
    def folder(module):
        return ".".join(module.split(".")[:2])

    graph = {folder(module): set() for module in IMPORTS if within(module, ["app"])}
    for module, imports in IMPORTS.items():
        if folder(module) in graph:
            graph[folder(module)] |= set(map(folder, imports)) - {folder(module)}
    assert cycle_in(graph) is None


def test_a_cycle_through_an_import_inside_a_function_is_found():
    graph = {"a": imported_by("import b"), "b": imported_by("def f():\n    from a import g")}
    assert set(cycle_in(graph)) == {"a", "b"}
