"""Reading a range of rows from an array that is stored in chunks."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from sqlalchemy import Select, Table, bindparam, select

from app.storage.blobs import unpack
from app.storage.database import reader
from rlcore.learning.records import Chunk, in_current_form

_BYTES_AT_ONCE = 2**20


@cache
def _query(table: Table) -> Select[int, int, bytes]:
    """Select the chunks that overlap `start:end`. The other key columns name the array."""
    array = (column == bindparam(column.name) for column in list(table.primary_key)[:-1])
    overlaps = table.c.stop > bindparam("start"), table.c.first < bindparam("end")
    columns = select(table.c.first, table.c.stop, table.c.data)
    return columns.where(*array, *overlaps).order_by(table.c.stop)


def read_chunks(
    database: Path, table: Table, key: dict[str, str | int], name: str, start: int, stop: int
) -> Iterator[Chunk]:
    """The stored parts of rows `start:stop`. No transaction stays open while the caller works."""
    while start < stop:
        found, size = [], 0
        wanted = key | {"start": start, "end": stop}
        with (
            reader(database).connect() as connection,
            connection.execute(_query(table), wanted) as rows,
        ):
            for row in rows:
                found.append(row)
                size += len(row.data)
                if size >= _BYTES_AT_ONCE or row.stop >= stop:
                    break
        for first, end, data in found:
            stored = unpack(data)[max(start - first, 0) : stop - first]
            yield Chunk(name, max(first, start), in_current_form(name, stored))
            start = end
        if size < _BYTES_AT_ONCE:
            return
