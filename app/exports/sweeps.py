"""A summary statistic against a swept parameter, as JSON, as a CSV file or as a figure."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from app.exports.axes import Axes, AxisFields, fitted, steady_points
from app.exports.curves import CurveFormat
from app.exports.labels import Params, swept_columns, symbol_of, value_label, variant_label
from app.http.responses import csv_rows
from rlcore.pictures.lines import STUDY_COLOURS, line_style
from rlcore.pictures.scale import Series, check_limits, grows_by_ratios
from rlcore.refusal import Refusal, quoted
from rlcore.statistics.summaries import Statistics
from rlcore.view import View, to_json

STATISTICS = list(Statistics.__dataclass_fields__)
PARTS = ("mean", "low", "high", "runs")
MOST_LINES = 50

Summary = Mapping[str, Any]  # As JSON. It is empty until a run has finished.


@dataclass(frozen=True)
class SweepLine(View):
    label: str
    """The values of the other swept parameters."""
    x: list[float]
    mean: list[float | None]
    low: list[float | None] | None
    """The lower ends of the 95% intervals; `null` if there are none."""
    high: list[float | None] | None


@dataclass(frozen=True, kw_only=True)
class SweepLines(Axes):
    x: str
    y: str
    parameters: dict[str, str]
    """The choices for `x`, with their symbols."""
    x_names: list[str]
    """If the parameter's values are not numbers, each `x` is an index into this list."""
    x_log: bool
    """Whether the horizontal scale is logarithmic."""
    lines: list[SweepLine]


def write_sweep(
    variants: Sequence[tuple[Params, Summary]],
    used: Sequence[Params],
    format: CurveFormat | Literal["json"],
    x: str | None,
    y: str | None,
    query: AxisFields,
    title: str,
) -> bytes:
    """Statistic `y` against parameter `x`, with a line for each combination of the others.

    `used` holds the swept values that each variant's algorithm uses.
    """
    params = [each for each, _ in variants]
    swept = swept_columns(params)
    if not swept:
        detail = "this job sweeps no parameter; post one with `sweep`, or ask for its curve"
        raise Refusal("not_a_sweep", detail)
    numeric = [name for name, column in swept.items() if column.dtype.kind in "if"]
    choices = sorted(swept, key=lambda name: (len(np.unique(swept[name])) < 2, name not in numeric))
    x = _chosen("x", x, choices)
    known = [name for name in STATISTICS if any(summary.get(name) for _, summary in variants)]
    y = _chosen("y", y, [*known, *(name for name in STATISTICS if name not in known)])
    estimates = [[(summary.get(y) or {}).get(part) for part in PARTS] for _, summary in variants]
    if format == "csv":
        values = zip(*(column.tolist() for column in swept.values()), strict=True)
        rows = [[number, *row, *estimates[number]] for number, row in enumerate(values)]
        return csv_rows([["variant", *swept, *(f"{y}_{part}" for part in PARTS)], *rows])
    labels = (value_label(each[x]) for each in params if x in each)
    names = [] if x in numeric else list(dict.fromkeys(labels))
    lines: dict[str, dict[Any, Any]] = defaultdict(dict)  # Equal variants share one point.
    for each, own, estimate in zip(params, used, estimates, strict=True):
        if x in each:
            others = {name: value for name, value in own.items() if name != x}
            place = names.index(value_label(each[x])) if names else each[x]
            lines[variant_label(others)][place] = (place, *estimate)
    if max(len(lines), len(names)) > MOST_LINES:
        detail = f"a figure holds at most {MOST_LINES} lines or named values; ask for `sweep.csv`"
        raise Refusal("too_large", detail, "x")
    drawn = [_line(label, list(points.values())) for label, points in lines.items()]
    series = [Series(**vars(line)) for line in drawn]
    x_log = grows_by_ratios(series)
    check_limits("x", query.xmin, query.xmax, x_log)
    steady = steady_points(series) if y.endswith("error") and not query.log else series
    axes = fitted(series, query, steady, whole=True)
    axes |= {"x_label": symbol_of(x), "y_label": y.replace("_", " "), "x_names": names}
    if format == "json":
        styles = [line_style(index, STUDY_COLOURS) for index in range(len(drawn))]
        symbols = {name: symbol_of(name) for name in choices}
        return to_json(
            SweepLines(
                x=x, y=y, parameters=symbols, x_log=x_log, lines=drawn, styles=styles, **axes
            )
        )
    from rlcore.pictures.curves import sweep_figure

    del axes["has_bands"], axes["notes"]
    return sweep_figure(series, title=title, format=format, **axes)


def _chosen(field: str, name: str | None, choices: list[str]) -> str:
    """The name if it is one of the choices, or the first choice if there is no name."""
    if name is not None and name not in choices:
        detail = f"`{field}` cannot be {quoted(name)}; choose from {', '.join(choices)}"
        raise Refusal("invalid_field", detail, field)
    return name or choices[0]


def _line(label: str, points: list[tuple[Any, ...]]) -> SweepLine:
    ordered = sorted(points, key=lambda point: point[0])
    x, mean, low, high, _ = (list(column) for column in zip(*ordered, strict=True))
    if all(edge is None for edge in low):
        return SweepLine(label, x, mean, None, None)
    return SweepLine(label, x, mean, low, high)
