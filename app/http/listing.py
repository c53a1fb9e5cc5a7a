"""Lists, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Query
from sqlalchemy import Connection, Row, Select

from rlcore.view import View

Cursor = Annotated[
    str | None, Query(pattern="^[0-9]{1,18}$", description="The `next_cursor` of the last page.")
]
PageSize = Annotated[int, Query(ge=1, le=1000)]

AnyRow = Row[*tuple[Any, ...]]


@dataclass(frozen=True, kw_only=True)
class Page(View):
    next_cursor: str | None
    """Pass it as `cursor` for the next page; `null` on the last."""


def read_page(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    cursor: str | None,
    limit: int,
    newest_first: bool = True,
) -> tuple[Sequence[AnyRow], str | None]:
    """Some rows of a query that selects `number`, and the cursor of the next ones."""
    number = query.selected_columns.number
    if cursor is not None:
        query = query.where(number < int(cursor) if newest_first else number > int(cursor))
    query = query.order_by(number.desc() if newest_first else number).limit(limit + 1)
    rows = connection.execute(query).all()
    return rows[:limit], str(rows[limit - 1].number) if len(rows) > limit else None
