"""Reading all the episodes of a job's run or of a session, across their pages."""

from collections.abc import Callable
from typing import Any

_PAGE = 1_000_000


def all_pages(read_page: Callable[..., Any]) -> dict[str, Any]:
    """As many as there were at the first page: more may be arriving."""
    whole: dict[str, Any] = read_page(limit=_PAGE)
    for offset in range(_PAGE, whole["total"], _PAGE):
        page = read_page(offset=offset, limit=min(_PAGE, whole["total"] - offset))
        for column in ("returns", "lengths", "successes"):
            if whole[column] is not None:
                whole[column] += page[column]
    return whole
