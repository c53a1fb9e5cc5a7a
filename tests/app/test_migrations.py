"""Upgrading a database keeps every row, or changes nothing."""

import shutil
import sqlite3
from contextlib import closing

import pytest

import migrations
from app.storage.database import FILE_NAME, Database, open_engine
from app.storage.schema import metadata
from tests.server import ROOT

PARENTS = sorted(
    {key.column.table.name for table in metadata.tables.values() for key in table.foreign_keys}
)


@pytest.fixture
def path(tmp_path):
    """The first release's database, upgraded to the newest revision."""
    shutil.copy(ROOT / "tests/app/releases/0.1.0.sqlite", tmp_path / FILE_NAME)
    Database(tmp_path).close()
    return tmp_path / FILE_NAME


def rows(path):
    with closing(sqlite3.connect(path)) as connection:
        return {
            name: connection.execute(f"SELECT * FROM {name}").fetchall() for name in metadata.tables
        }


def upgrade_with(path, *statements):
    """Add a revision with these statements and run it. Say whether foreign keys are on after it."""
    folder = shutil.copytree(migrations.FOLDER, path.parent / "migrations")
    lines = ["from alembic import op", "revision = '9000'"]
    lines += [f"down_revision = '{migrations.revisions()[-1]}'", "def upgrade():"]
    lines += [f"    {statement}" for statement in statements]
    (folder / "versions/9000_test.py").write_text("\n".join(lines))
    engine = open_engine(path, "rw", "foreign_keys=ON")
    try:
        with engine.connect() as connection:
            migrations.upgrade(connection, folder)
            assert migrations.revision_of(connection) == "9000"
            return connection.exec_driver_sql("PRAGMA foreign_keys").scalar()
    finally:
        engine.dispose()


def test_rebuilding_each_parent_table_keeps_the_rows_that_refer_to_it(path):
    before = rows(path)
    assert all(before[name] for name in ("variants", "batches", "job_blocks", "session_blocks"))
    rebuilds = [f"with op.batch_alter_table('{name}', recreate='always'): pass" for name in PARENTS]
    assert upgrade_with(path, *rebuilds) == 1
    assert rows(path) == before


def test_a_revision_that_breaks_a_foreign_key_is_undone(path):
    before = rows(path)
    with pytest.raises(migrations.BrokenReference, match="missing row of `jobs`"):
        upgrade_with(path, "op.execute('DELETE FROM jobs')")
    assert rows(path) == before
