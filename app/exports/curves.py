"""Curves as files and figures. Sessions and jobs give them in the same shapes."""

from collections.abc import Mapping
from typing import Annotated, Literal

import numpy as np
from fastapi import Query

from app.http.responses import Picture, csv_numbers, csv_rows
from rlcore.exact.evaluation.report import EvaluationSpec, evaluate
from rlcore.statistics.curves import Band, Curve
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout

Points = Annotated[int | None, Query(ge=1, le=10_000, description="At most this many points.")]
Window = Annotated[int | None, Query(ge=1, le=2**31 - 1, description="Episodes in each mean.")]
Column = Literal["returns", "lengths", "successes"]
CurveFormat = Literal["csv", Picture]
CURVE_FORMATS = ("csv", "png", "svg")

_BANDS = {
    "returns": "return",
    "lengths": "steps",
    "successes": "success rate",
    "residuals": "residual",
}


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
