"""SQLite's errors about the disk or the file, as refusals that say what to do."""

import sqlite3

from rlcore.refusal import Refusal

_DISK = ("disk_full", "the server's disk is full or failing ({}); free some space on it")
_DAMAGE = ("damaged", "the server's database is damaged ({}); restore it from a backup")
_FAILURES = {
    "FULL": _DISK,
    "IOERR": _DISK,
    "CORRUPT": _DAMAGE,
    "NOTADB": _DAMAGE,
    "BUSY": ("locked", "another program has locked the server's database ({}); close it"),
    "READONLY": (
        "unhealthy",
        "the server's database is read-only ({}); let the server write to it and to its folder",
    ),
    "CANTOPEN": (
        "unhealthy",
        "the server cannot open its database ({}); check the data folder and its permissions",
    ),
}


def refusal_for(error: BaseException) -> Refusal | None:
    """`None` if the error has another cause, such as a mistake in a query."""
    if not isinstance(error, sqlite3.Error) or not hasattr(error, "sqlite_errorname"):
        return None
    known = _FAILURES.get(error.sqlite_errorname.split("_")[1])  # Such as SQLITE_IOERR_WRITE.
    return known and Refusal(known[0], known[1].format(error))
