"""Episodes and curves as answers. Sessions and jobs give them in the same shapes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from fastapi import Query
from numpy.typing import ArrayLike

from app.answers import Picture, csv_numbers, csv_rows
from app.blobs import npy_header
from rlcore.arrays import Records
from rlcore.exact.report import EvaluationSpec, evaluate
from rlcore.learning.curves import Band, Curve
from rlcore.learning.records import EPISODE, Block
from rlcore.view import BoolColumn, FloatColumn, IntColumn, View
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout

Offset = Annotated[int, Query(ge=0, le=2**53)]
Limit = Annotated[int, Query(ge=1, le=1_000_000)]
LIMIT = 10_000
Points = Annotated[int | None, Query(ge=1, le=10_000, description="At most this many points.")]
Window = Annotated[int | None, Query(ge=1, le=2**31 - 1, description="Episodes in each mean.")]
Column = Literal["returns", "lengths", "successes"]
TableFormat = Literal["csv", "npy"]
CurveFormat = Literal["csv", Picture]
CURVE_FORMATS = ("csv", "png", "svg")

_BANDS = {
    "returns": "return",
    "lengths": "steps",
    "successes": "success rate",
    "residuals": "residual",
}
_CHUNK_CELLS = 30_000  # Written at a time, so that the GIL is soon free again.


@dataclass(frozen=True, kw_only=True)
class Episodes(View):
    returns: FloatColumn
    """Undiscounted."""
    lengths: IntColumn
    successes: BoolColumn | None
    """`null` where the layout has no goal."""
    offset: int
    total: int


def episodes_page(blocks: Iterable[Block], offset: int, total: int, has_goals: bool) -> Episodes:
    rows = np.concatenate([np.empty(0, EPISODE), *(block.rows for block in blocks)])
    return Episodes(
        returns=rows["returns"].copy(),
        lengths=rows["lengths"].copy(),
        successes=rows["successes"].copy() if has_goals else None,
        offset=offset,
        total=total,
    )


def episode_columns(rows: Records, has_goals: bool) -> dict[str, ArrayLike]:
    return {name: rows[name] for name in ("returns", "lengths", "successes")[: 2 + has_goals]}


def export_table(
    format: TableFormat, count: int, parts: Iterable[Mapping[str, ArrayLike]]
) -> Iterator[bytes]:
    """A file of `count` rows, in chunks. There must be a first part, even if it has no rows."""
    for number, part in enumerate(parts):
        columns = np.broadcast_arrays(*part.values())
        fields = [(name, column.dtype) for name, column in zip(part, columns, strict=True)]
        records = np.rec.fromarrays(columns, fields)
        if number == 0:
            yield csv_rows([list(part)]) if format == "csv" else npy_header(records.dtype, (count,))
        if format == "npy":
            yield records.tobytes()
            continue
        step = _CHUNK_CELLS // len(columns) + 1
        for start in range(0, len(records), step):
            yield csv_numbers(column[start : start + step] for column in columns)


def curves_csv(curves: Mapping[int, Curve]) -> bytes:
    """A row for each variant and point."""
    names = [name for name in _BANDS if any(getattr(curve, name) for curve in curves.values())]
    parts = ("mean", "low", "high")
    header = ["variant", "episode", *(f"{name}_{part}" for name in names for part in parts)]
    chunks = [csv_rows([header])]
    for variant, curve in curves.items():
        figures = (getattr(getattr(curve, name), part, None) for name in names for part in parts)
        filled = (np.nan if figure is None else figure for figure in figures)
        chunks.append(csv_numbers([variant, curve.episodes, *filled]))
    return b"".join(chunks)


def curves_figure(
    curves: list[tuple[str, Curve]],
    column: Column,
    title: str,
    format: Picture,
    yardstick: tuple[Layout, int] | None,
) -> bytes:
    """Labelled curves, overlaid. A layout and a step cap add lines for chance and the optimum."""
    from rlcore.pictures.curves import Series, curve_figure

    planners = all(curve.residuals is not None for _, curve in curves)
    name = "residuals" if planners else column
    bands: list[tuple[str, Curve, Band | None]] = [
        (label, c, getattr(c, name)) for label, c in curves
    ]
    series = [Series(label, c.episodes, b.mean, b.low, b.high) for label, c, b in bands if b]
    windows = {curve.window for _, curve, band in bands if band}
    smoothed = (
        f", mean of the last {max(windows):,}" if len(windows) == 1 and 1 not in windows else ""
    )
    baseline, optimum = (None, None) if planners or not yardstick else _lines(*yardstick, column)
    return curve_figure(
        series,
        title=title,
        x_label="iteration" if planners else "episode",
        y_label=_BANDS[name] + smoothed,
        baseline=baseline,
        optimum=optimum,
        max_steps=yardstick[1] if yardstick else 0,
        log=planners,
        format=format,
    )


def _lines(layout: Layout, max_steps: int, column: Column) -> tuple[float | None, float | None]:
    """A column's exact mean for the random policy, and for the best."""
    world = compile_layout(layout)
    chance = evaluate(world, EvaluationSpec(policy="random", max_steps=max_steps))
    if column == "returns":
        return chance.evaluation.expected_return, chance.best_return
    best = evaluate(world, EvaluationSpec(policy="optimal", max_steps=max_steps))
    if column == "lengths":
        return chance.evaluation.expected_length, best.evaluation.expected_length
    return chance.evaluation.success_rate, best.evaluation.success_rate
