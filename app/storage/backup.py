"""Copying the database while a server may be using it, and putting such a copy back."""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy.exc import DatabaseError

from app.errors import StartError
from app.storage.database import FILE_NAME, check_release, existing_file, lock_folder, open_engine
from rlcore.refusal import Refusal

STEPS_FOLDER = "steps-used"  # Assignments keep counts here that belong with the database.


def back_up(folder: Path, target: Path) -> None:
    """Copy a consistent snapshot of the database. The server may be running meanwhile."""
    source = existing_file(folder)
    if target.exists():
        raise StartError(f"{target} exists already; name a new file")
    with _whole_copy(source, target) as copy:
        copy.replace(target)


def restore(folder: Path, backup: Path) -> Path | None:
    """Make a backup the folder's database. Return the subfolder that holds the replaced one."""
    if not backup.is_file():
        raise StartError(f"there is no file {backup}")
    lock, target = lock_folder(folder), folder / FILE_NAME
    try:
        with _whole_copy(backup, target) as copy:
            if check_release(open_engine(copy, "ro"), backup) is None:
                raise StartError(f"{backup} is not a backup of gridlab")
            # The logs are moved before the database, so none is ever applied to the wrong file.
            old = [*folder.glob(f"{FILE_NAME}-*"), *folder.glob(STEPS_FOLDER)]
            old += folder.glob(FILE_NAME)
            replaced = None
            if old:
                prefix = time.strftime("replaced-%Y-%m-%d-")
                replaced = Path(tempfile.mkdtemp(prefix=prefix, dir=folder))
                for path in old:
                    path.rename(replaced / path.name)
            copy.replace(target)
        if sys.platform != "win32" and os.geteuid() == 0:  # The server may run as another user.
            for path in filter(Path.exists, [target, Path(lock.lock_file), replaced or target]):
                os.chown(path, folder.stat().st_uid, folder.stat().st_gid)
        return replaced
    finally:
        lock.release()


@contextmanager
def _whole_copy(source: Path, target: Path) -> Iterator[Path]:
    """Copy a database to a temporary name, so that a killed process leaves no partial `target`."""
    engine, copy = open_engine(source, "ro", "fullfsync=ON"), None
    try:
        descriptor, name = tempfile.mkstemp(".partial", f"{target.name}.", target.parent)
        copy = Path(name)
        with os.fdopen(descriptor, "wb") as file, engine.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (name,))  # This also reads every row.
            os.fsync(file)
        engine.dispose()
        yield copy
    except (OSError, DatabaseError, Refusal) as error:
        # For a refusal, this is SQLite's own error. The refusal's advice is about a running server.
        cause = error.strerror if isinstance(error, OSError) else error.__cause__
        raise StartError(f"cannot copy {source} to {target}: {cause}") from None
    finally:
        engine.dispose()
        if copy is not None:
            copy.unlink(missing_ok=True)
