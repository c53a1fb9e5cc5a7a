"""Reading a range of rows from an array that is stored as blocks."""

from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import Table, select

from app.blobs import unpack
from app.database import reader
from rlcore.learning.records import Block

_BYTES_AT_ONCE = 2**20


def read_blocks(
    database: Path, table: Table, key: dict[str, str | int], kind: str, start: int, stop: int
) -> Iterator[Block]:
    """The stored parts of rows `start:stop`. No transaction stays open while the caller works."""
    columns = select(table.c.first, table.c.stop, table.c.data).filter_by(**key)
    while start < stop:
        query = columns.where(table.c.stop > start, table.c.first < stop).order_by(table.c.stop)
        found, size = [], 0
        with reader(database).connect() as connection, connection.execute(query) as rows:
            for row in rows:
                found.append(row)
                size += len(row.data)
                if size >= _BYTES_AT_ONCE or row.stop >= stop:
                    break
        for first, end, data in found:
            yield Block(kind, max(first, start), unpack(data)[max(start - first, 0) : stop - first])
            start = end
        if size < _BYTES_AT_ONCE:
            return
