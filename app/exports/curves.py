"""Curves as CSV files and as figures, for both sessions and jobs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_type_hints

import numpy as np
from fastapi import Depends, Query
from numpy.typing import ArrayLike

from app.exports.axes import Axes, AxisFields, fitted, steady_curves
from app.exports.labels import Params, row_of, swept_columns
from app.exports.tables import csv_lines
from app.http.responses import Picture, csv_rows
from rlcore.cache import remember
from rlcore.exact.evaluation.best_return import best_return
from rlcore.exact.evaluation.grading import grade_actions, grade_random
from rlcore.exact.evaluation.regrets import why_no_optimum
from rlcore.exact.solver.optimum import solve
from rlcore.learning.results.fit_lines import FitLines
from rlcore.pictures.lines import line_style
from rlcore.pictures.scale import Series
from rlcore.refusal import Refusal, quoted
from rlcore.statistics.curves import Band, Curve
from rlcore.statistics.metrics import METRICS, OPTIONAL_METRICS
from rlcore.view import to_json
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout

COLUMNS = [name for name, kind in get_type_hints(Curve).items() if kind == Band | None]
CURVE_FORMATS = ("csv", "png", "svg")
CurveFormat = Literal["csv", Picture]

Points = Annotated[int | None, Query(ge=1, le=10_000, description="At most this many points.")]
Window = Annotated[int | None, Query(ge=1, le=2**31 - 1, description="Episodes in each mean.")]
Column = Annotated[
    str | None,
    Query(description=f"One of {', '.join(COLUMNS)}, or a variable in `metrics`."),
]

# For the series that have a value for each episode or iteration. A metric has its own label.
_AXIS_LABELS = {
    "returns": "return",
    "lengths": "steps",
    "successes": "success rate",
    "regrets": "regret",
    "optimal_actions": "share of optimal actions",
    "residuals": "residual",
}
_TITLES = {name: label.capitalize() for name, label in _AXIS_LABELS.items()}
_TITLES |= {name: metric.title for name, metric in METRICS.items()}
# The columns that have reference lines, and the field of a grade that gives each line.
_GRADED_AS = {
    "returns": "expected_return",
    "lengths": "expected_length",
    "successes": "success_rate",
}


@dataclass(frozen=True)
class CurveFields(AxisFields):
    """The query fields of a curve's figure."""

    points: Points = None
    window: Window = None
    column: Column = None
    first_style: Annotated[int, Query(ge=0, le=1000, description="Skip so many colours.")] = 0


CurveQuery = Annotated[CurveFields, Depends()]


@dataclass(frozen=True, kw_only=True)
class CurveAxes(Axes):
    """How to draw some curves together, as the server's own figures do."""

    column: str
    """The column to draw."""
    columns: list[str]
    """All the columns that the curves have."""
    titles: dict[str, str]
    """Those columns in words."""
    optimum: float | None
    """The best policy's exact mean; `null` where it is unknown or differs between the curves."""
    baseline: float | None
    """The same, for the random policy."""
    best_fit: float | None
    """For `weighted_errors`: the least error that the features allow, if the curves share it."""
    fixed_point: float | None
    """The same, for the error at which TD(0) settles. `null` if it does not settle."""


@dataclass(frozen=True)
class _References:
    baseline: float | None
    optimum: float | None
    nbytes: int = 0


def curves_csv(curves: Mapping[int, Curve], variants: Sequence[Params] = ({},)) -> bytes:
    """A row for each variant and point. `variants` holds every variant's swept values."""
    names = columns_of(list(curves.values()))
    statistics = [(name, part) for name in names for part in ("mean", "low", "high")]
    statistics += [(name, "runs") for name in names]
    header = ["variant", _unit_of(curves.values()), *map("_".join, statistics)]
    swept = swept_columns(variants, header)
    chunks = [csv_rows([[*header, *swept]])]
    for variant, curve in curves.items():
        values = (getattr(curve.bands.get(name), part, None) for name, part in statistics)
        filled = [np.nan if value is None else value for value in values]
        chunks.append(csv_lines([variant, _points_of(curve), *filled], row_of(swept, variant)))
    return b"".join(chunks)


def draw_curves(
    curves: Sequence[tuple[str, Curve]],
    format: Picture | Literal["json"],
    query: CurveFields,
    title: str,
    rules: tuple[Layout, int] | None,
    fits: Callable[[], FitLines] = FitLines,
) -> bytes:
    """A figure of labelled curves or, as JSON, its `CurveAxes`.

    `rules` is the layout and the step cap that all the curves share. It gives the reference lines,
    except those of `weighted_errors`, which `fits` gives.
    """
    columns = columns_of([curve for _, curve in curves])
    column = chosen_column(query.column, columns)
    shown = [(index, *pair) for index, pair in enumerate(curves) if column in pair[1].bands]
    series = [_series(label, curve, column) for _, label, curve in shown]
    styles = [line_style(query.first_style + index) for index in range(len(curves))]
    planned = column == "residuals"
    lines = _references(*rules, column) if rules and shown else _References(None, None)
    levels: dict[str, Any] = {"baseline": lines.baseline, "optimum": lines.optimum}
    # Errors that run away leave the chart. If they all do, they are shown on a log scale.
    steady = steady_curves(series) if column.endswith("errors") else series
    log = planned or (bool(series) and not steady)
    fit = fits() if column == "weighted_errors" and shown else FitLines()
    in_view = levels
    # An error of 0 has no place on a log scale.
    if fit.best is not None and not (log or query.log):
        in_view = {"baseline": fit.fixed_point, "optimum": fit.best}
    axes: dict[str, Any] = levels | {"best_fit": fit.best, "fixed_point": fit.fixed_point}
    axes |= fitted(series, query, series if query.log else steady or series, log=log, **in_view)
    axes["x_label"] = "iteration" if planned else _unit_of(curve for _, curve in curves)
    axes["y_label"] = quantity_of(column, [curve for _, curve in curves])
    if format == "json":
        titles = {name: _TITLES.get(name, name) for name in columns}
        return to_json(
            CurveAxes(column=column, columns=columns, titles=titles, styles=styles, **axes)
        )
    from rlcore.pictures.curves import curve_figure

    del axes["has_bands"], axes["notes"]
    axes |= {
        "styles": [styles[index] for index, *_ in shown],
        "max_steps": rules[1] if rules else 0,
    }
    return curve_figure(series, title=title, format=format, **axes)


def quantity_of(column: str, curves: Sequence[Curve]) -> str:
    """What a column of these curves measures, as the label of an axis."""
    if (metric := METRICS.get(column)) and (_unit_of(curves) == "step" or not metric.in_episodes):
        return metric.axis
    if column not in COLUMNS:  # It is a variable of a user's learner.
        return column
    windows = {curve.window for curve in curves if column in curve.bands}
    is_smoothed = len(windows) == 1 and windows != {1}
    return _AXIS_LABELS[column] + (f", mean of the last {windows.pop():,}" if is_smoothed else "")


def _series(label: str, curve: Curve, column: str) -> Series:
    band = curve.bands[column]
    return Series(label, _points_of(curve), band.mean, band.low, band.high)


def _unit_of(curves: Iterable[Curve]) -> str:
    """A planner's curve never goes by steps, even beside others that do."""
    return "step" if any(curve.steps is not None for curve in curves) else "episode"


def _points_of(curve: Curve) -> ArrayLike:
    points = curve.episodes if curve.steps is None else curve.steps
    assert points is not None
    return points


def columns_of(curves: Sequence[Curve]) -> list[str]:
    names = dict.fromkeys(name for curve in curves for name in curve.bands)
    return [name for name in COLUMNS if name in names] + [x for x in names if x not in COLUMNS]


def chosen_column(column: str | None, columns: list[str]) -> str:
    if column is not None and column not in (*columns, *_GRADED_AS, "residuals"):
        detail = f"there is no column {quoted(column)}; these curves have {', '.join(columns)}"
        detail += "; a job measures it only if `metrics` names it" * (column in OPTIONAL_METRICS)
        raise Refusal("invalid_field", detail, "column")
    # Planners have only residuals, so those are drawn whichever column is asked for.
    return columns[0] if column is None or columns == ["residuals"] else column


def _references(layout: Layout, max_steps: int, column: str) -> _References:
    """The column's exact mean under the random policy, and under the best one."""

    def compute() -> _References:
        world, field = compile_layout(layout), _GRADED_AS[column]
        random = grade_random(world, layout.gamma, max_steps)[field].item()
        if column == "returns":
            best = best_return(world, max_steps).value
        elif why_no_optimum(world, layout.gamma):
            best = None
        else:
            actions = solve(world, layout.gamma).actions[None]
            best = grade_actions(world, actions, layout.gamma, max_steps)[field].item()
        return _References(random, best)

    if column not in _GRADED_AS:
        return _References(None, None)
    return remember(("reference lines", layout.digest, max_steps, column), compute)
