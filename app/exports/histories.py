"""A table's entries over a run's snapshots, such as a linear learner's weights, as a chart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from app.exports.axes import Axes, AxisFields, fitted
from app.exports.curves import CurveFormat
from app.http.responses import csv_columns
from rlcore.arrays import Ints
from rlcore.pictures.lines import STUDY_COLOURS, line_style
from rlcore.pictures.scale import Series, drawable
from rlcore.view import FloatColumn, IntColumn, View, to_json

MOST_ENTRIES = 12


@dataclass(frozen=True)
class Entry(View):
    label: str
    """Such as "weights[left, 3]"."""
    values: FloatColumn


@dataclass(frozen=True, kw_only=True)
class TableChart(Axes):
    at: IntColumn
    entries: list[Entry]
    """Those that have moved farthest, if there are too many to draw."""


def write_history(
    name: str,
    at: Ints,
    tables: NDArray[Any],
    format: CurveFormat | Literal["json"],
    query: AxisFields,
    *,
    unit: str,
    title: str,
    row_names: Sequence[str] = (),
) -> bytes:
    """`tables` has a row for each of `at`. `row_names` name the places along its next axis."""
    at, size = at[: len(tables)], int(np.prod(tables.shape[1:])) if len(tables) else 0
    columns = drawable(tables).reshape(len(tables), size)
    moves = np.nan_to_num(np.abs(columns - columns[:1]), nan=np.inf).max(axis=0, initial=0)
    entries = [
        Entry(
            _label(name, np.unravel_index(index, tables.shape[1:]), row_names),
            columns[:, index].copy(),
        )
        for index in np.sort(np.argsort(-moves, kind="stable")[:MOST_ENTRIES])
    ]
    if format == "csv":
        return csv_columns({unit: at} | {entry.label: entry.values for entry in entries})
    series = [Series(entry.label, at, entry.values) for entry in entries]
    styles = [line_style(index, STUDY_COLOURS) for index in range(len(entries))]
    label = (
        name if size <= MOST_ENTRIES else f"{name}: the {MOST_ENTRIES} of {size:,} that move most"
    )
    axes = fitted(series, query, series, whole=True)
    axes |= {"x_label": unit, "y_label": label}
    if format == "json":
        return to_json(TableChart(at=at, entries=entries, styles=styles, **axes))
    from rlcore.pictures.curves import curve_figure

    del axes["has_bands"], axes["notes"]
    return curve_figure(series, title=title, styles=styles, format=format, **axes)


def _label(name: str, place: Sequence[Any], row_names: Sequence[str]) -> str:
    parts = [str(index) for index in place]
    if row_names:
        parts[0] = row_names[place[0]]
    return f"{name}[{', '.join(parts)}]"
