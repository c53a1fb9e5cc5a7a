"""The one connection that writes. Changes that wait at the same time share a commit.

A durable commit waits for the disk, and a class makes dozens of changes a second.
"""

import math
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection

from app.errors import log
from app.storage.failures import refusal_for
from rlcore.refusal import Refusal

Result = TypeVar("Result")

_GROUP_SECONDS = 0.02  # A transaction takes in no more changes once it has lasted this long.
_SHRINK_BYTES = 2**20  # The file shrinks by this much at a time.
_LOG_BYTES = 2**22  # SQLite copies its log into the file when the log has grown this large.
_FAILURES = ("disk_full", "locked", "unhealthy")


class _Waiting(NamedTuple):
    change: Callable[[Connection], Any]
    durable: bool
    outcome: Future[Any]


class Writer:
    """Any thread may call `add`. Only the writer thread calls the other methods."""

    def __init__(self, connection: Connection, path: Path) -> None:
        self._connection, self._path = connection, path
        driver: Any = connection.connection.driver_connection
        self._driver = driver
        [page_size] = self._driver.execute("PRAGMA page_size").fetchone()
        self._driver.execute(f"PRAGMA wal_autocheckpoint={_LOG_BYTES // page_size}").close()
        self._shrink_pages = _SHRINK_BYTES // page_size
        self._waiting = deque[_Waiting]()
        self._durable: bool | None = None  # How the connection commits at the moment.
        self.failure: str | None = None  # Why the latest write failed.

    def add(self, change: Callable[[Connection], Result], durable: bool) -> Future[Result]:
        """Queue a change. Call `write_waiting` once for each change that is added."""
        self._waiting.append(waiting := _Waiting(change, durable, Future()))
        return waiting.outcome

    def write_waiting(self) -> None:
        """Make the waiting changes in order. None of them is reported before it is committed."""
        for first in self._take(1):
            self._write(first, self._waiting.copy())

    def transact(self, change: Callable[[Connection], Result], durable: bool) -> Result:
        with self._transaction(durable):
            return change(self._connection)

    def shrink_once(self) -> bool:
        """Shrink the file by one step, and say whether there is more to do."""
        with self._noting_failure():
            [free_pages] = self._driver.execute("PRAGMA freelist_count").fetchone()
            if free_pages < self._shrink_pages:
                return False
            self._set_durable(False)
            self._driver.executescript(f"PRAGMA incremental_vacuum({self._shrink_pages})")
        if is_last := free_pages < 2 * self._shrink_pages:
            self.checkpoint()
        return not is_last

    def checkpoint(self) -> None:
        """Copy SQLite's log into the file. Only then does the file shrink, and the log restart."""
        with suppress(sqlite3.OperationalError):
            self._driver.executescript("PRAGMA wal_checkpoint(PASSIVE)")

    def _take(self, count: int, deadline: float = math.inf) -> Iterator[_Waiting]:
        """Take up to this many changes from the queue, and skip those that were cancelled."""
        for _ in range(min(count, len(self._waiting))):
            if time.monotonic() > deadline:
                return
            if (waiting := self._waiting.popleft()).outcome.set_running_or_notify_cancel():
                yield waiting

    def _write(self, first: _Waiting, behind: Collection[_Waiting] = ()) -> None:
        """Make a change and, while there is time, those that are behind it in the queue."""
        group = [first]
        try:
            with self._transaction(first.durable or any(each.durable for each in behind)):
                deadline = time.monotonic() + _GROUP_SECONDS
                reports = [partial(first.outcome.set_result, first.change(self._connection))]
                for waiting in self._take(len(behind), deadline):
                    group.append(waiting)
                    reports.append(self._attempt(waiting))
        except Exception as error:
            if len(group) == 1:
                first.outcome.set_exception(error)
            else:  # One change must not fail the others, so each is tried again alone.
                for waiting in group:
                    self._write(waiting)
        else:
            for report in reports:
                report()

    def _attempt(self, waiting: _Waiting) -> partial[None]:
        """Make a change, or undo it if it is refused. Return the call that reports its outcome."""
        self._driver.execute("SAVEPOINT change")  # The commit releases all the savepoints.
        try:
            return partial(waiting.outcome.set_result, waiting.change(self._connection))
        except Refusal as refusal:
            if refusal.code in _FAILURES:
                raise
            self._driver.execute("ROLLBACK TO change")
            return partial(waiting.outcome.set_exception, refusal)

    @contextmanager
    def _transaction(self, durable: bool) -> Iterator[None]:
        with self._noting_failure():
            try:
                with self._connection.begin():
                    self._set_durable(durable)
                    self._driver.execute("BEGIN IMMEDIATE")
                    yield
            finally:
                self._driver.rollback()  # A commit that fails can leave its transaction open.
        self.failure = None

    def _set_durable(self, durable: bool) -> None:
        if durable != self._durable:
            self._driver.execute(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
            self._durable = durable

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            try:
                yield
            except sqlite3.Error as error:  # From the driver itself, which SQLAlchemy does not see.
                raise refusal_for(error) or error from None
        except Refusal as refusal:
            if refusal.code in _FAILURES:
                if self.failure is None:
                    log.error("Cannot write to %s: %s", self._path, refusal.detail)
                self.failure = refusal.detail
            raise
