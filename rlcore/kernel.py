"""The decorators that compile inner loops.

Kernels release the GIL, are cached on disk, and check no bounds: validate before calling one.
There is no `fastmath`, so that results are the same bits on every machine.
"""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any  # One element of a record array. In a kernel, its fields are attributes.


def _source_digest() -> str:
    digest, root = hashlib.sha256(), Path(__file__).parent
    for pattern in ("kernel.py", "worlds/*.py", "exact/*.py", "learning/*.py"):
        for file in sorted(root.glob(pattern), key=Path.as_posix):
            digest.update(file.read_text("utf-8").encode())
    return digest.hexdigest()[:12]


SOURCE_DIGEST = _source_digest()  # Of all the code that a result depends on.

# numba's cache does not notice a change to a callee in another file, and would run stale code
# after an edit or an upgrade. So each version of the source has a folder of its own.
_CACHE_HOME = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("gridlab", False)
_CACHE = str(Path(_CACHE_HOME) / f"kernels-{SOURCE_DIGEST}")


def _compiled(function: Function, **options: Any) -> Function:
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, _CACHE
    try:
        compile_ = numba.njit(cache=True, nogil=True, error_model="numpy", **options)
        return cast(Function, compile_(function))
    finally:
        config.CACHE_DIR = usual


def kernel(function: Function) -> Function:
    """Compile a loop."""
    return _compiled(function)


def inlined(function: Function) -> Function:
    """Compile a small function into each kernel that calls it."""
    return _compiled(function, inline="always")


def bare_kernel(function: Function) -> Function:
    """Compile a loop without reference counting, so it cannot allocate or return an array.

    numba would count references to every array that a learner's step passes on, at several times
    the cost of the step.
    """
    return _compiled(function, _nrt=False)


def bare(function: Function) -> Function:
    """Let bare kernels call a function, at no cost."""
    return register_jitable(forceinline=True, error_model="numpy", _nrt=False)(function)


@bare
def index(number: Any) -> int:
    """A state or action as an `int` that is known not to be negative, so indexing need not ask."""
    return int(np.int64(np.uint32(number)))
