"""Making glibc's allocator give back unused memory. On other systems, this does nothing."""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


def share_between_threads() -> None:
    """Each busy thread would otherwise keep a heap of its own."""
    if _GLIBC is not None:
        _GLIBC.mallopt(_M_ARENA_MAX, 2)


def trim() -> None:
    """Give freed pages back to the system."""
    if _GLIBC is not None:
        _GLIBC.malloc_trim(0)
