"""Episodes as responses. Sessions and jobs use the same schemas."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from fastapi import Query
from numpy.typing import ArrayLike

from rlcore.arrays import Floats, Records
from rlcore.learning.records import EPISODE, Chunk
from rlcore.view import BoolColumn, FloatColumn, IntColumn, View

Offset = Annotated[int, Query(ge=0, le=2**53)]
Limit = Annotated[int, Query(ge=1, le=1_000_000)]
LIMIT = 10_000


@dataclass(frozen=True, kw_only=True)
class Episodes(View):
    returns: FloatColumn
    """The sum of each episode's rewards, with no discount."""
    lengths: IntColumn
    successes: BoolColumn | None
    """`null` where the layout has no goal."""
    regrets: FloatColumn | None
    """Each episode's sum of V*(s) − Q*(s,a); `null` if it was not computed."""
    optimal_actions: FloatColumn | None
    """Each episode's share of optimal actions, if a job's `metrics` asked for it."""
    offset: int
    total: int
    notes: list[str] = field(default_factory=list)
    """Why a regret is `null`, or why a regret of 0 says little."""


def episodes_page(chunks: Iterable[Chunk], offset: int, total: int, has_goals: bool) -> Episodes:
    rows = np.concatenate([chunk.rows for chunk in chunks] or [np.empty(0, EPISODE)])

    def optional(name: str) -> Floats | None:
        return rows[name].copy() if name in (rows.dtype.names or ()) else None

    return Episodes(
        returns=rows["returns"].copy(),
        lengths=rows["lengths"].copy(),
        successes=rows["successes"].copy() if has_goals else None,
        regrets=optional("regrets"),
        optimal_actions=optional("optimal_actions"),
        offset=offset,
        total=total,
    )


def episode_series(record: np.dtype[np.void], has_goals: bool) -> list[str]:
    """The fields of an episode that mean something on this layout."""
    return [name for name in record.names or () if has_goals or name != "successes"]


def episode_columns(rows: Records, has_goals: bool) -> dict[str, ArrayLike]:
    return {name: rows[name] for name in episode_series(rows.dtype, has_goals)}
