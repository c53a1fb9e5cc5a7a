"""Running one SQL statement on many rows at once.

`executemany` gives up the GIL several times for each row. On a busy server, getting it back takes
far longer than the work does.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Table

# Each statement is filled up to this many rows, so that SQLite prepares and keeps only one form.
_ROWS_AT_ONCE = 50


def execute_on_rows(
    connection: Connection, sql: str, rows: Sequence[tuple[Any, ...]], **names: object
) -> list[Any]:
    """Run a statement in which `{rows}` stands for the rows, and return what it selects.

    The statement also gets rows of NULL, and must ignore them, as a join does.
    The `names` fill its other braces as plain text, so they must never come from a user.
    """
    selected: list[Any] = []
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = rows[start : start + _ROWS_AT_ONCE]
        marks = ",".join([f"({','.join('?' * len(part[0]))})"] * _ROWS_AT_ONCE)
        values = tuple(value for row in part for value in row)
        values += (None,) * (marks.count("?") - len(values))
        result = connection.exec_driver_sql(sql.format(rows=f"(VALUES {marks})", **names), values)
        if result.returns_rows:
            selected += result.all()
    return selected


def insert_rows(
    connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]], replace: bool = False
) -> None:
    """Insert rows that all have the same columns. The first column must never be NULL."""
    if rows:
        sql = "{verb} INTO {table} ({names}) SELECT * FROM {rows} WHERE column1 IS NOT NULL"
        verb, names = "REPLACE" if replace else "INSERT", ", ".join(rows[0])
        values = [tuple(row.values()) for row in rows]
        execute_on_rows(connection, sql, values, verb=verb, table=table.name, names=names)
