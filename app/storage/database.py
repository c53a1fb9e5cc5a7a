"""The SQLite file: one writer thread, short reads beside it, and migrations."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

from filelock import FileLock, Timeout
from sqlalchemy import Connection, Engine, QueuePool, create_engine, event
from sqlalchemy.exc import DatabaseError, OperationalError

import migrations
from app.errors import StartError, log
from rlcore.refusal import Refusal

FILE_NAME = "gridlab.sqlite"

_WRITER_PRAGMAS = (
    "auto_vacuum=FULL",  # Deleting then frees disk space. This pragma must come first.
    "journal_mode=WAL",
    "journal_size_limit=67108864",
    "synchronous=FULL",
    "foreign_keys=ON",
    "secure_delete=OFF",  # Some builds of SQLite would otherwise overwrite every freed page.
)

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


def open_engine(path: Path, mode: str, *pragmas: str) -> Engine:
    """The caller must execute BEGIN, because sqlite3 does not for reads or schema changes."""

    def connect() -> sqlite3.Connection:
        uri = f"{path.resolve().as_uri()}?mode={mode}"
        connection = sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
        for pragma in pragmas:
            connection.execute(f"PRAGMA {pragma}")
        return connection

    return create_engine("sqlite://", creator=connect, poolclass=QueuePool, max_overflow=-1)


@cache
def reader(path: Path) -> Engine:
    """This process's read-only engine. A connection holds a snapshot, so close it soon."""
    engine = open_engine(path, "ro")
    event.listen(engine, "begin", lambda connection: _execute(connection, "BEGIN"))
    return engine


def _execute(connection: Connection, sql: str) -> None:
    driver: Any = connection.connection.driver_connection
    driver.execute(sql)


class Database:
    """The database in a data folder. The folder is locked against other servers."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self.write_failure: str | None = None
        self._lock = FileLock(folder / "gridlab.lock", blocking=False, thread_local=False)
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.acquire()
        except Timeout:
            raise StartError(
                f"another gridlab server is using {folder}; stop it, or give this one other --data"
            ) from None
        except OSError as error:
            raise StartError(f"cannot use {folder} as the data folder: {error.strerror}") from None
        if self.path.exists():
            _check_release(self.path)
        self._connection = open_engine(self.path, "rwc", *_WRITER_PRAGMAS).connect()
        self._writer = ThreadPoolExecutor(1, "writer")
        self._readers = ThreadPoolExecutor(4, "reader")
        try:
            migrations.upgrade(self._connection)
        except (migrations.BrokenReference, DatabaseError) as error:
            self.close()
            cause = getattr(error, "orig", error)
            raise StartError(f"cannot upgrade {self.path}, so it is unchanged: {cause}") from None

    async def read(
        self, query: Callable[[Connection, *Arguments], Result], *arguments: *Arguments
    ) -> Result:
        def run() -> Result:
            with reader(self.path).connect() as connection:
                return query(connection, *arguments)

        return await asyncio.get_running_loop().run_in_executor(self._readers, run)

    async def write(
        self,
        change: Callable[[Connection, *Arguments], Result],
        *arguments: *Arguments,
        durable: bool = True,
    ) -> Result:
        """Make a change in one transaction. If it is not `durable`, a power cut can undo it."""
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._writer, self._transact, change, arguments, durable)

    def close(self) -> None:
        self._readers.shutdown()
        self._writer.shutdown()
        reader(self.path).dispose()
        self._connection.close()
        self._connection.engine.dispose()
        self._lock.release()

    def _transact(
        self, change: Callable[..., Result], arguments: tuple[Any, ...], durable: bool
    ) -> Result:
        try:
            with self._connection.begin():
                _execute(self._connection, f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
                self._connection.exec_driver_sql("BEGIN IMMEDIATE")
                result = change(self._connection, *arguments)
        except OperationalError as error:
            name = getattr(error.orig, "sqlite_errorname", "")
            if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                code = "disk_full"
                failure = (
                    f"the server's disk is full or failing ({error.orig}); free some space on it"
                )
            elif name.startswith("SQLITE_BUSY"):
                code, failure = (
                    "locked",
                    "another program has locked the server's database; close it",
                )
            else:
                raise
            if self.write_failure is None:
                log.error("Cannot write to %s: %s", self.path, error.orig)
            self.write_failure = failure
            raise Refusal(code, failure) from None
        self.write_failure = None
        return result


def _check_release(path: Path) -> None:
    """Refuse a file that is damaged or comes from a newer release, and leave it unchanged."""
    try:
        with reader(path).connect() as connection:
            revision = migrations.revision_of(connection)
    except DatabaseError as error:
        raise StartError(f"cannot read {path}: {error.orig}; restore it from a backup") from None
    finally:
        reader(path).dispose()
    if revision is not None and revision not in migrations.revisions():
        raise StartError(f"{path} was written by a newer gridlab; upgrade gridlab to open it")


def existing_file(folder: Path) -> Path:
    if not (folder / FILE_NAME).exists():
        raise StartError(f"there is no database in {folder}; name the data folder with --data")
    return folder / FILE_NAME
