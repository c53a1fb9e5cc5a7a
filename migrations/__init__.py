"""Alembic revisions: the only code that creates or alters tables.

A revision's file is named by its id, and ids count up: `versions/0002_what_it_does.py`.
"""

from pathlib import Path

from sqlalchemy import Connection, inspect

_FOLDER = Path(__file__).parent
REVISIONS = sorted(file.name.partition("_")[0] for file in _FOLDER.glob("versions/*.py"))


def revision_of(connection: Connection) -> str | None:
    """`None` for an empty database."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def upgrade(connection: Connection) -> None:
    """Bring the database to the newest revision, within the caller's transaction."""
    if revision_of(connection) == REVISIONS[-1]:
        return  # Loading Alembic would be a sixth of an ordinary start.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    command.upgrade(config, "head")
