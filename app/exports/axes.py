"""The limits and the scale of a chart's axes. The page and the figures both use these."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from fastapi import Depends, Query

from rlcore.pictures.lines import MOST_BANDS, Style
from rlcore.pictures.scale import (
    Series,
    between,
    check_limits,
    drawable,
    off_scale_notes,
    only,
    y_range,
)
from rlcore.view import View

Limit = Annotated[float | None, Query(description="By default, chosen from the data.")]

_RUNAWAY = 20  # An error that is this many times the usual one does not stretch the axis.


@dataclass(frozen=True)
class AxisFields:
    """The query fields that set a figure's axes."""

    xmin: Limit = None
    xmax: Limit = None
    ymin: Limit = None
    ymax: Limit = None
    log: Annotated[bool | None, Query(description="Use a logarithmic vertical scale.")] = None


AxisQuery = Annotated[AxisFields, Depends()]


@dataclass(frozen=True, kw_only=True)
class Axes(View):
    x_label: str
    y_label: str
    log: bool
    """Whether the vertical scale is logarithmic."""
    xmin: float | None
    """`null` where the lines are shown to their ends."""
    xmax: float | None
    ymin: float
    """A few huge values may lie outside the limits."""
    ymax: float
    styles: list[Style]
    """One for each line, in the order in which they were asked for."""
    has_bands: bool
    """Whether the intervals are drawn. Too many of them would hide the lines."""
    notes: list[str]
    """What lies off the scale."""


def fitted(
    series: Sequence[Series], query: AxisFields, fit_to: Sequence[Series], **options: Any
) -> dict[str, Any]:
    """The fields of `Axes` that hold `fit_to`. `options` are those of `y_range`."""
    check_limits("x", query.xmin, query.xmax)
    options["log"] = bool(options.get("log") if query.log is None else query.log)
    in_view = [between(one, query.xmin, query.xmax) for one in fit_to]
    low, high = y_range(in_view, ymin=query.ymin, ymax=query.ymax, **options)
    notes = off_scale_notes(
        [between(one, query.xmin, query.xmax) for one in series], low, high, options["log"]
    )
    has_bands = sum(one.low is not None for one in series) <= MOST_BANDS
    limits = {"xmin": query.xmin, "xmax": query.xmax, "ymin": low, "ymax": high}
    return limits | {"log": options["log"], "has_bands": has_bands, "notes": notes}


def steady_curves(errors: Sequence[Series]) -> list[Series]:
    """The curves of errors that do not grow far beyond where they all began."""
    means = [mean[~np.isnan(mean)] for mean in (drawable(one.mean) for one in errors)]
    first = min((mean[0] for mean in means if len(mean)), default=0) or np.inf
    pairs = zip(errors, means, strict=True)
    return [one for one, mean in pairs if mean.max(initial=0) <= _RUNAWAY * first]


def steady_points(errors: Sequence[Series]) -> list[Series]:
    """The lines of a study of errors, without the points that lie far above the better ones."""
    means = np.concatenate([drawable(one.mean) for one in errors])
    if not (means > 0).any():
        return list(errors)
    ceiling = _RUNAWAY * np.quantile(means[means > 0], 0.25, method="lower")
    return [only(one, drawable(one.mean) <= ceiling) for one in errors]
