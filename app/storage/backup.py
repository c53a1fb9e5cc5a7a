"""Copying the database while a server may be using it."""

from pathlib import Path

from sqlalchemy.exc import DatabaseError

from app.errors import StartError
from app.storage.database import existing_file, open_engine


def back_up(folder: Path, target: Path) -> None:
    """Copy a consistent snapshot of the database. The server may be running meanwhile."""
    source = existing_file(folder)
    try:
        target.touch(mode=0o600, exist_ok=False)
    except OSError as error:
        raise StartError(f"cannot create {target}: {error.strerror}") from None
    engine = open_engine(source, "ro")
    try:
        with engine.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(target.resolve()),))
    except DatabaseError as error:
        target.unlink()
        raise StartError(f"cannot back up to {target}: {error.orig}") from None
    finally:
        engine.dispose()
