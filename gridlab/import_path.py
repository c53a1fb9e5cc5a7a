"""The path on which a server finds its own packages, whatever files the user has."""

import sys
from importlib.machinery import PathFinder
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def own_packages_first() -> list[str]:
    """Python's path, with each folder that has a user's own `app.py`, for example, at the end."""

    def hides_ours(folder: str) -> bool:
        found = (PathFinder.find_spec(name, [folder]) for name in ("app", "migrations", "rlcore"))
        return Path(folder).resolve() != ROOT and any(spec and spec.origin for spec in found)

    return sorted(sys.path, key=hides_ours)
