"""The SQLite file: one writer thread, short reads beside it, and migrations."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple
from urllib.parse import quote

from filelock import BaseFileLock, FileLock, Timeout
from sqlalchemy import Connection, Engine, QueuePool, create_engine, event
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DatabaseError

import migrations
from app.errors import StartError, log
from app.storage.failures import refusal_for
from app.storage.reserve import Reserve
from app.storage.schema import metadata
from app.storage.writer import Writer
from rlcore.refusal import Refusal

FILE_NAME = "gridlab.sqlite"

_WRITER_PRAGMAS = (
    "page_size=16384",  # Large pages make chunks quicker to write. An existing file keeps its size.
    "auto_vacuum=INCREMENTAL",  # This lets `shrink` free disk space. It must come before WAL.
    "journal_mode=WAL",
    "journal_size_limit=67108864",
    "synchronous=FULL",
    "fullfsync=ON",  # On macOS, a plain fsync leaves the data in the drive's own cache.
    "foreign_keys=ON",
    "secure_delete=OFF",  # Some builds of SQLite would otherwise overwrite every freed page.
)

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

_damage: dict[Path, str] = {}  # The files in which this process has met a damaged page.


def open_engine(path: Path, mode: str, *pragmas: str) -> Engine:
    """An engine that raises a `Refusal` when the disk or the file fails.

    The caller must execute BEGIN, because sqlite3 does not for reads or schema changes.
    """

    def connect() -> sqlite3.Connection:
        # `Path.as_uri` gives a Windows network path a host part, which SQLite refuses.
        uri = f"file:{quote(bytes(path.absolute()), safe='')}?mode={mode}"
        connection = sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
        for pragma in pragmas:
            connection.execute(f"PRAGMA {pragma}")
        return connection

    def explain(context: ExceptionContext) -> Refusal | None:
        refusal = refusal_for(context.original_exception)
        if refusal is not None and refusal.code == "damaged" and path not in _damage:
            log.error("%s is damaged: %s", path, context.original_exception)
            _damage[path] = refusal.detail
        return refusal

    engine = create_engine("sqlite://", creator=connect, poolclass=QueuePool, max_overflow=-1)
    event.listen(engine, "handle_error", explain)
    return engine


@cache
def reader(path: Path) -> Engine:
    """This process's read-only engine. A connection holds a snapshot, so close it soon."""
    engine = open_engine(path, "ro")
    event.listen(engine, "begin", lambda connection: _driver(connection).execute("BEGIN"))
    return engine


def _driver(connection: Connection) -> Any:
    return connection.connection.driver_connection


def lock_folder(folder: Path) -> BaseFileLock:
    """Make the data folder if it is missing, and lock it against other servers."""
    lock = FileLock(folder / "gridlab.lock", blocking=False, thread_local=False)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise StartError(
            f"another gridlab server is using {folder}; stop it, or name another folder with --data"
        ) from None
    except OSError as error:
        raise StartError(f"cannot use {folder} as the data folder: {error.strerror}") from None
    return lock


class Database:
    """The database in a data folder."""

    def __init__(self, folder: Path) -> None:
        if sqlite3.sqlite_version_info < (3, 34):
            raise StartError(
                f"gridlab needs SQLite 3.34 or later, and this Python has {sqlite3.sqlite_version}"
            )
        self.path = folder / FILE_NAME
        self._reserve = Reserve(folder)
        with ExitStack() as opened:
            opened.callback(lock_folder(folder).release)
            try:
                if self.path.exists():
                    check_release(reader(self.path), self.path)
                engine = open_engine(self.path, "rwc", *_WRITER_PRAGMAS)
                opened.callback(engine.dispose)
                connection = opened.enter_context(engine.connect())
                migrations.upgrade(connection)
            except Refusal as refusal:
                raise StartError(f"cannot use {self.path}: {refusal.detail}") from None
            except (migrations.BrokenReference, DatabaseError) as error:
                cause = getattr(error, "orig", error)
                detail = f"cannot upgrade {self.path}, so it is unchanged: {cause}"
                raise StartError(detail) from None
            opened.callback(reader(self.path).dispose)
            self._writer = Writer(connection, self.path)
            self._writer_thread = opened.enter_context(ThreadPoolExecutor(1, "writer"))
            self._readers = opened.enter_context(ThreadPoolExecutor(4, "reader"))
            self.close = opened.pop_all().close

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
        """Make a change, wholly or not at all. If it is not `durable`, a power cut can undo it.

        `change` may be undone and called again, so it must change nothing but the database.
        """
        outcome = self._writer.add(lambda connection: change(connection, *arguments), durable)
        self._writer_thread.submit(self._writer.write_waiting)
        return await asyncio.wrap_future(outcome)

    async def delete(
        self,
        change: Callable[[Connection, *Arguments], Result],
        *arguments: *Arguments,
        durable: bool = True,
    ) -> Result:
        """Like `write`, for a change that frees space. It works on a full disk too."""
        transaction = partial(
            self._writer.transact, lambda connection: change(connection, *arguments), durable
        )
        return await self._on_writer(partial(self._making_room, transaction))

    async def shrink(self) -> None:
        """Give the space of deleted rows back to the disk, a little at a time."""
        while await self._on_writer(partial(self._making_room, self._writer.shrink_once)):
            pass
        await self._on_writer(self._reserve.keep)

    async def failure(self) -> str | None:
        """Why the database cannot be read or written at the moment, if that is so."""
        try:
            await self.read(_probe_tables)
            if self._writer.failure:  # Write a page, to learn whether that works again.
                await self.write(lambda c: c.exec_driver_sql("PRAGMA user_version = 0").close())
        except Refusal as refusal:
            return refusal.detail
        return _damage.get(self.path)

    def _on_writer(self, work: Callable[[], Result]) -> asyncio.Future[Result]:
        return asyncio.get_running_loop().run_in_executor(self._writer_thread, work)

    def _making_room(self, work: Callable[[], Result]) -> Result:
        try:
            return work()
        except Refusal as refusal:
            if refusal.code != "disk_full":
                raise
        self._reserve.release()
        self._writer.checkpoint()
        return work()


def _probe_tables(connection: Connection) -> None:
    """Read the first and last page of each table. Checking every page would take too long."""
    ends = (
        f"(SELECT {end}(rowid) FROM {name})" for name in metadata.tables for end in ("min", "max")
    )
    connection.exec_driver_sql(f"SELECT {', '.join(ends)}").all()


def check_release(engine: Engine, path: Path) -> str | None:
    """Return a file's revision, without changing it. Refuse one from a newer release."""
    try:
        with engine.connect() as connection:
            revision = migrations.revision_of(connection)
    finally:
        engine.dispose()
    if revision is not None and revision not in migrations.revisions():
        raise StartError(f"{path} was written by a newer gridlab; upgrade gridlab to open it")
    return revision


def existing_file(folder: Path) -> Path:
    if not (folder / FILE_NAME).exists():
        raise StartError(f"there is no database in {folder}; name the data folder with --data")
    return folder / FILE_NAME
