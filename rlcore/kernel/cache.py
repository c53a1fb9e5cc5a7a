"""Where compiled kernels are kept on disk.

numba's own cache does not notice a change to a function in another file that a kernel calls, so it
would run old code after an edit or an upgrade. Here a kernel's folder is named by a digest of its
module and of every core module that this imports.

The cache is disposable. A damaged file is compiled again, and folders that are long unused go.
"""

import hashlib
import logging
import os
import pickle
import re
import shutil
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs
from numba.core import caching, serialize

CACHE_FOLDER = Path(
    os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("gridlab", False), "kernels"
)

_UNUSED_SECONDS = 30 * 24 * 3600
_log = logging.getLogger("gridlab")
_own_folders: set[Path] = set()  # The folders of this process's kernels.

_ROOT = Path(__file__).parents[2]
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
    found.discard(__name__)  # This module has no effect on the compiled code.
    source = "".join(_source_of(name) or "" for name in sorted(found))
    return hashlib.sha256(source.encode()).hexdigest()[:12]


def _mark_as_used(folder: Path) -> None:
    with suppress(OSError):  # The folder may not exist yet, or may be read-only.
        os.utime(folder)


def _remove_unused_folders() -> None:
    oldest = time.time() - _UNUSED_SECONDS
    for folder in set(CACHE_FOLDER.glob("[0-9a-f]" * 12)) - _own_folders:
        with suppress(OSError):  # Another process may be removing it too.
            if folder.stat().st_mtime < oldest:
                shutil.rmtree(folder)


class _Locator(caching.UserProvidedCacheLocator):
    """Tells numba which folder holds the compiled code of a function."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self.digest = source_digest(function.__module__, *vars(function).get("also_depends_on", ()))
        self.folder = CACHE_FOLDER / self.digest
        if self.folder not in _own_folders:
            _own_folders.add(self.folder)
            _mark_as_used(self.folder)

    def get_cache_path(self) -> str:
        return str(self.folder)

    def ensure_cache_path(self) -> None:
        if not self.folder.exists():  # Old folders are removed whenever a new one is added.
            _remove_unused_folders()
        self.folder.mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> str:
        return self.digest

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_Locator":
        return cls(function, file)


class _CheckedCode(caching.CompileResultCacheImpl):
    """Stores code with a checksum, because running damaged machine code would crash the process."""

    _locator_classes = [_Locator]  # noqa: RUF012

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        code = serialize.dumps(super().reduce(compiled))
        return zlib.crc32(code), code

    def rebuild(self, context: Any, stored: tuple[int, bytes]) -> Any:
        checksum, code = stored
        if zlib.crc32(code) != checksum:
            raise ValueError("its checksum is wrong")
        return super().rebuild(context, pickle.loads(code))


class KernelCache(caching.FunctionCache):
    """The compiled code of one function. No fault in its files keeps the function from running."""

    _impl_class = _CheckedCode

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)

    def load_overload(self, signature: Any, context: Any) -> Any:
        _mark_as_used(Path(self.cache_path))
        try:
            return super().load_overload(signature, context)
        except Exception as error:  # Unpickling a damaged file can raise any error.
            _log.warning("A file in %s is damaged, and will be rebuilt: %r", self.cache_path, error)
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception as error:
            _log.warning("Cannot keep compiled code in %s: %r", self.cache_path, error)
