"""Alembic revisions: the only code that creates or alters tables.

A revision's file is named by its id, and ids count up: `versions/0002_what_it_does.py`.
"""

from pathlib import Path

from sqlalchemy import Connection, inspect

FOLDER = Path(__file__).parent


class BrokenReference(Exception):
    """An upgrade was undone, because it would have broken a foreign key."""


def revisions(folder: Path = FOLDER) -> list[str]:
    """The ids of the revisions, oldest first."""
    return sorted(file.name.partition("_")[0] for file in folder.glob("versions/*.py"))


def revision_of(connection: Connection) -> str | None:
    """The revision that a database is at, or `None` if the database is empty."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def upgrade(connection: Connection, folder: Path = FOLDER) -> None:
    """Bring the database to the newest revision, in one transaction.

    SQLite alters a table by copying it and dropping the old one. With foreign keys on, that drop
    would delete every row that refers to the table. So they are off while the revisions run, and
    are checked before the commit.
    """
    with connection.begin():
        if revision_of(connection) == revisions(folder)[-1]:
            return  # Return before importing Alembic, which would slow down every start.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    try:
        with connection.begin():
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")  # It must come before BEGIN.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            command.upgrade(config, "head")
            if orphan := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise BrokenReference(
                    f"a row of `{orphan.table}` refers to a missing row of `{orphan.parent}`"
                )
    finally:
        with connection.begin():
            connection.exec_driver_sql("PRAGMA foreign_keys=ON")
