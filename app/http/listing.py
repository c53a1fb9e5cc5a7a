"""Lists of records: reading them a page at a time, searching them, and naming their records."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Query
from pydantic import ConfigDict
from sqlalchemy import ColumnElement, Connection, Row, Select, or_, select

from app.storage.schema import layouts
from rlcore.spec import Name, Spec
from rlcore.view import View

Cursor = Annotated[
    str | None, Query(pattern="^[0-9]{1,18}$", description="The `next_cursor` of the last page.")
]
PageSize = Annotated[int, Query(ge=1, le=1000)]

Search = Annotated[
    str, Query(max_length=100, description="Words that must all occur, in upper or lower case.")
]
Owner = Annotated[str | None, Query(description="Only those of the person with this id.")]

AnyRow = Row[*tuple[Any, ...]]


@dataclass(frozen=True, kw_only=True)
class Page(View):
    next_cursor: str | None
    """Pass it as `cursor` for the next page; `null` on the last."""


class NameSpec(Spec):
    model_config = ConfigDict(json_schema_extra={"examples": [{"name": "Second try"}]})

    name: Name | None = None
    """The new name. Without one, the old name is removed."""


def searched(
    query: Select[*tuple[Any, ...]], search: str, *columns: ColumnElement[Any]
) -> Select[*tuple[Any, ...]]:
    """Keep the rows in which each word of the search occurs in one of these columns."""
    for word in search.split():
        pattern = f"(?i){re.escape(word)}"  # SQLite's LIKE knows the case of ASCII letters only.
        query = query.where(or_(*(column.regexp_match(pattern) for column in columns)))
    return query


@dataclass(frozen=True)
class Filter:
    """Which jobs or sessions to list."""

    search: str
    owner: str | None
    layout: str | None

    def apply(
        self, query: Select[*tuple[Any, ...]], *texts: ColumnElement[Any]
    ) -> Select[*tuple[Any, ...]]:
        """The search looks in `texts` and in the name of the record's layout."""
        own = query.selected_columns
        if self.owner is not None:
            query = query.where(own.owner == self.owner)
        if self.layout is not None:
            query = query.where(own.layout == self.layout)
        world = select(layouts.c.name).where(layouts.c.id == own.layout).scalar_subquery()
        return searched(query, self.search, *texts, world)


async def _filter(
    search: Search = "",
    owner: Owner = None,
    layout: Annotated[str | None, Query(description="Only those on this layout.")] = None,
) -> Filter:
    return Filter(search, owner, layout)


Filtered = Annotated[Filter, Depends(_filter)]


def read_page(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    cursor: str | None,
    limit: int,
    newest_first: bool = True,
) -> tuple[Sequence[AnyRow], str | None]:
    """One page of a query's rows, and the next page's cursor. The query must select `number`."""
    number = query.selected_columns.number
    if cursor is not None:
        query = query.where(number < int(cursor) if newest_first else number > int(cursor))
    query = query.order_by(number.desc() if newest_first else number).limit(limit + 1)
    rows = connection.execute(query).all()
    return rows[:limit], str(rows[limit - 1].number) if len(rows) > limit else None
