"""Changes that share a commit succeed or fail as they would alone."""

import asyncio
import sqlite3
import threading
from contextlib import closing

import pytest

from app.storage import writer
from app.storage.database import Database
from rlcore.refusal import Refusal


@pytest.fixture
def database(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_GROUP_SECONDS", 1000)
    with closing(Database(tmp_path)) as opened:
        yield opened


def stored(database):
    """The numbers that another connection can read."""
    with closing(sqlite3.connect(database.path)) as other:
        return [number for (number,) in other.execute("SELECT number FROM numbers")]


def store(number, error=None):
    def change(connection):
        connection.exec_driver_sql("INSERT INTO numbers VALUES (?)", (number,))
        if error:
            raise error
        return number

    return change


def write_together(database, *changes, durable=(), cancel=()):
    """The outcomes of changes that all wait for an earlier one. Options name them by position."""
    busy, release = threading.Event(), threading.Event()

    def earlier(connection):
        connection.exec_driver_sql("CREATE TABLE numbers (number)")
        busy.set()
        release.wait(60)

    async def main():
        first = asyncio.create_task(database.write(earlier))
        await asyncio.to_thread(busy.wait, 60)
        writes = [
            asyncio.create_task(database.write(change, durable=position in durable))
            for position, change in enumerate(changes)
        ]
        await asyncio.sleep(0)
        for position in cancel:
            writes[position].cancel()
            await asyncio.wait([writes[position]])
        release.set()
        await first
        return await asyncio.gather(*writes, return_exceptions=True)

    return asyncio.run(main())


def test_waiting_changes_share_one_commit(database):
    assert write_together(database, store(1), store(2), lambda _: stored(database)) == [1, 2, []]
    assert stored(database) == [1, 2]


@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize(
    "error", [Refusal("over_quota", "no"), Refusal("disk_full", "no"), ZeroDivisionError()]
)
def test_a_change_that_fails_is_undone_and_harms_no_other(database, error, position):
    changes = [store(number, error if number == position else None) for number in range(3)]
    outcomes = write_together(database, *changes)
    assert outcomes.pop(position) is error
    assert outcomes == stored(database) == [number for number in range(3) if number != position]


def test_no_change_is_reported_if_its_commit_fails(database):
    def break_a_key(connection):
        connection.exec_driver_sql("PRAGMA defer_foreign_keys = ON")
        connection.exec_driver_sql("INSERT INTO session_tallies VALUES ('nowhere', x'00')")

    first, broken, last = write_together(database, store(1), break_a_key, store(2))
    assert "FOREIGN KEY" in str(broken)
    assert [first, last] == stored(database) == [1, 2]


@pytest.mark.parametrize(("durable", "level"), [([], 1), ([0], 2), ([1], 2)])
def test_a_commit_waits_for_the_disk_if_any_of_its_changes_must(database, durable, level):
    def synchronous(connection):
        return connection.exec_driver_sql("PRAGMA synchronous").scalar()  # 2 means FULL.

    assert write_together(database, synchronous, synchronous, durable=durable) == [level] * 2


def test_a_change_that_is_cancelled_while_it_waits_is_not_made(database):
    write_together(database, *map(store, range(4)), cancel=[0, 2])
    assert stored(database) == [1, 3]
