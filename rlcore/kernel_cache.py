"""Where compiled kernels are kept on disk.

numba's own cache does not notice a change to a function in another file that a kernel calls, so it
would run old code after an edit or an upgrade. Here a kernel's folder is named by a digest of its
module and of every core module that this imports.
"""

import hashlib
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs
from numba.core.caching import UserProvidedCacheLocator

CACHE_FOLDER = Path(
    os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("gridlab", False), "kernels"
)

_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(r"^from (rlcore[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _source_of(module: str) -> str | None:
    path = _ROOT.joinpath(*module.split("."))
    files = [file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()]
    return files[0].read_text("utf-8") if files else None


@cache
def _imports_of(module: str) -> list[str]:
    """The core modules that a module imports."""
    candidates = []
    for parent, names in _IMPORT.findall(_source_of(module) or ""):
        candidates.append(parent)
        if _ROOT.joinpath(*parent.split(".")).is_dir():  # The names may be modules too.
            candidates += [f"{parent}.{name}" for name in re.findall(r"\b[a-z_]+\b", names)]
    return [candidate for candidate in candidates if _source_of(candidate) is not None]


@cache
def source_digest(*modules: str) -> str:
    """A digest of core modules, and of all that they import from the core, directly or not."""
    found, pending = set(modules), list(modules)
    while pending:
        new = set(_imports_of(pending.pop())) - found
        found |= new
        pending += new
    source = "".join(_source_of(name) or "" for name in sorted(found))
    return hashlib.sha256(source.encode()).hexdigest()[:12]


class KernelLocator(UserProvidedCacheLocator):
    """Tells numba which folder holds the compiled code of a function."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)  # type: ignore[no-untyped-call]
        self.digest = source_digest(function.__module__, *vars(function).get("also_depends_on", ()))

    def get_cache_path(self) -> str:
        return str(CACHE_FOLDER / self.digest)

    def get_source_stamp(self) -> str:
        return self.digest

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "KernelLocator":
        return cls(function, file)
