"""Figures of curves: learning curves with their bands, and planners' residuals."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from numpy.typing import ArrayLike

from rlcore.arrays import Floats
from rlcore.pictures.key import LARGEST, Entry, draw_key, ticks
from rlcore.pictures.lettering import number, width_of, wrapped
from rlcore.pictures.scale import padded, telling_range
from rlcore.pictures.sheet import FAINT, INK, MARGIN, NORMAL, SMALL, Format, Sheet, drawing

# Okabe and Ito's palette. Each further round of it takes the next pattern of dashes.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
DASHES = ((), (4, 1.5), (1, 1), (4, 1, 1, 1), (8, 2), (2, 3), (4, 1, 1, 1, 1, 1), (1, 3))
MOST_BANDS = 12  # More would hide the lines.
MOST_IN_KEY = len(COLOURS) * len(DASHES)
WIDTH, PLOT_HEIGHT = 520.0, 240.0

_TRIANGLE = np.array([(-0.5, -0.4), (0.5, -0.4), (0, 0.5), (-0.5, -0.4)])


@dataclass(frozen=True)
class Series:
    """One line, and the band around it if there is one. All arrays are (points,)."""

    label: str
    x: ArrayLike
    mean: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None


@drawing()
def curve_figure(
    series: list[Series],
    *,
    title: str,
    x_label: str,
    y_label: str,
    baseline: float | None = None,
    optimum: float | None = None,
    max_steps: int = 0,
    log: bool = False,
    format: Format,
) -> bytes:
    """The series overlaid, with level lines for the random baseline and the optimum."""
    sheet = Sheet(WIDTH, title)
    plot = _Plot(sheet, series, baseline, optimum, log)
    plot.draw_axes(x_label, y_label)
    styles = [_style(index, len(series)) for index in range(len(series))]
    banded = [one.low is not None and one.high is not None for one in series]
    if sum(banded) <= MOST_BANDS:
        for one, style in zip(series, styles, strict=True):
            plot.draw_band(one, style["colour"])
    levels = plot.draw_level("optimum", optimum, INK, (6, 3))
    chance = f"random policy, cap {max_steps:,}" if max_steps else "random policy"
    levels += plot.draw_level(chance, baseline, FAINT, (1.5, 2))
    for one, style in zip(series, styles, strict=True):
        plot.draw_line(one, style)
    lines = [
        Entry(one.label, partial(_sample, sheet, style), 24)
        for one, style in zip(series[:MOST_IN_KEY], styles, strict=False)
        if one.label
    ]
    if len(lines) > 4:
        draw_key(sheet, lines, columns=True)
        lines = []
    draw_key(sheet, lines + levels)
    sheet.bottom += 3
    notes = plot.off_scale_notes()
    if any(banded):
        shown = sum(banded) <= MOST_BANDS
        notes.append("Bands are 95% intervals." if shown else "Too many lines to show their bands.")
    if len(series) > MOST_IN_KEY:
        notes.append(f"The key names the first {MOST_IN_KEY} of {len(series):,} lines.")
    sheet.paragraph(" ".join(notes))
    return sheet.save(format)


def _style(index: int, count: int) -> dict[str, Any]:
    lap, colour = divmod(index, len(COLOURS))
    width = 1.5 if count <= len(COLOURS) else 1.1
    return {"colour": COLOURS[colour], "width": width, "dashes": DASHES[lap % len(DASHES)]}


def _sample(sheet: Sheet, style: dict[str, Any], x: float, y: float) -> None:
    sheet.line([(x - 12, y), (x + 12, y)], **style)


def _floats(values: ArrayLike) -> Floats:
    """With NaN for all that is not finite."""
    array = np.asarray(values, np.float64).ravel()
    return np.where(np.isfinite(array), array.clip(-LARGEST, LARGEST), np.nan)


def _finite(*arrays: Floats) -> Floats:
    joined = np.concatenate([np.empty(0), *arrays])
    return np.extract(np.isfinite(joined), joined)


class _Plot:
    """The axes' ranges and their place on the sheet. On a log scale, heights are logarithms."""

    def __init__(
        self,
        sheet: Sheet,
        series: list[Series],
        baseline: float | None,
        optimum: float | None,
        log: bool,
    ) -> None:
        self.sheet, self.log = sheet, log
        self.means = _finite(*(_floats(one.mean) for one in series))
        xs = _finite(*(_floats(one.x) for one in series))
        self.x_range = padded(xs.min(), xs.max(), 0.015) if len(xs) else (0.0, 1.0)
        self.whole_x = bool(np.all(xs == xs.round()))
        self.y_range = self._y_range(series, baseline, optimum)
        self.y_ticks, self.y_labels = ticks(*self.y_range, most=8, whole=log)
        if log:
            self.y_labels = [_power_of_ten(round(power)) for power in self.y_ticks]
        self.left = MARGIN + 21 + max(width_of(label, SMALL) for label in self.y_labels)
        self.right = WIDTH - MARGIN - 12
        self.top = sheet.bottom + 8
        self.bottom = self.top + PLOT_HEIGHT

    def _y_range(
        self, series: list[Series], baseline: float | None, optimum: float | None
    ) -> tuple[float, float]:
        curves = [_finite(self._heights(one.mean)) for one in series]
        kept, extras = (_finite(self._heights(np.array(v, float))) for v in (optimum, baseline))
        if not len(heights := _finite(*curves, kept)):
            return padded(extras[0], extras[0], 0) if len(extras) and not self.log else (0.0, 1.0)
        if self.log:
            return padded(np.floor(heights.min()), np.floor(heights.max()) + 1, 0.02)
        bands = [
            _floats(edge) for one in series for edge in (one.low, one.high) if edge is not None
        ]
        return padded(*telling_range(curves, kept.tolist(), _finite(extras, *bands)), 0.04)

    def _heights(self, values: ArrayLike) -> Floats:
        if not self.log:
            return _floats(values)
        with np.errstate(divide="ignore"):
            return np.asarray(np.log10(_floats(values).clip(min=0)))

    def _x(self, values: ArrayLike) -> Floats:
        return np.interp(_floats(values), self.x_range, (self.left, self.right))

    def _y(self, heights: ArrayLike) -> Floats:
        """Heights off the scale are held at its edge."""
        return np.interp(np.asarray(heights, np.float64), self.y_range, (self.bottom, self.top))

    def draw_axes(self, x_label: str, y_label: str) -> None:
        sheet, left, right, bottom = self.sheet, self.left, self.right, self.bottom
        ys = self._y(self.y_ticks)
        sheet.segments([(left, y) for y in ys], [(right, y) for y in ys], "#e6e9ed", 0.6)
        sheet.labels([(left - 5, y) for y in ys], self.y_labels, SMALL, FAINT, anchor=1)
        values, labels = ticks(*self.x_range, most=7, whole=self.whole_x)
        xs = self._x(values)
        sheet.segments([(x, bottom) for x in xs], [(x, bottom + 3) for x in xs], FAINT, 0.75)
        sheet.labels([(x, bottom + 11) for x in xs], labels, SMALL, FAINT)
        sheet.line([(left, self.top), (left, bottom), (right, bottom)], FAINT, 0.75)
        centre, middle = (left + right) / 2, (self.top + bottom) / 2
        across = "".join(wrapped(x_label, NORMAL, right - left))
        sheet.text(centre, bottom + 26, across, NORMAL, ha="center")
        upward = "".join(wrapped(y_label, NORMAL, PLOT_HEIGHT))
        sheet.text(MARGIN + 7, middle - 0.365 * NORMAL, upward, NORMAL, rotation=90, ha="center")
        if not len(self.means):
            sheet.text(centre, middle, "nothing to show yet", NORMAL, FAINT, ha="center")
        sheet.bottom = bottom + 36

    def draw_band(self, series: Series, colour: str) -> None:
        if series.low is None or series.high is None:
            return
        x = self._x(series.x)
        low, high = self._y(self._heights(series.low)), self._y(self._heights(series.high))
        table = np.column_stack([x, low, high])[:: len(x) // 2000 + 1]
        pieces = np.split(table, np.flatnonzero(np.isnan(table).any(axis=1)))
        runs = (piece[~np.isnan(piece).any(axis=1)] for piece in pieces)
        shapes = [np.vstack([run[:, :2], run[::-1, ::2]]) for run in runs if len(run)]
        self.sheet.polygons(shapes, to_rgba(colour, 0.18))
        if len(x) == 1:
            self.sheet.line([(x[0], low[0]), (x[0], high[0])], colour, 6, alpha=0.25)

    def draw_line(self, series: Series, style: dict[str, Any]) -> None:
        x, heights = self._x(series.x), self._heights(series.mean)
        points = np.column_stack([x, self._y(heights)])
        sides = np.sign(heights - heights.clip(*self.y_range))  # -1 below the scale, 1 above it
        # Held at the edge, a stretch that is off the scale would look like a plateau.
        breaks = np.flatnonzero(sides[:-1] * sides[1:] > 0) + 1
        self.sheet.line(np.insert(points, breaks, np.nan, axis=0), **style)
        known = np.pad(~np.isnan(points).any(axis=1), 1)
        alone = known[1:-1] & ~known[:-2] & ~known[2:]  # No line reaches these.
        self.sheet.stamps(Path.circle(radius=0.5), points[alone][:2000], 4.5, style["colour"])
        for side in -1, 1:
            off = points[(sides == side) & known[1:-1]]
            _, apart = np.unique(off[:, 0] // 8, return_index=True)
            self.sheet.stamps(Path(_TRIANGLE * side), off[apart], 6, style["colour"])

    def draw_level(
        self, name: str, value: float | None, colour: str, dashes: tuple[float, float]
    ) -> list[Entry]:
        """Draw a level line, and give its entry for the key."""
        if value is None or not np.isfinite(value):
            return []
        style: dict[str, Any] = {"colour": colour, "width": 1.0, "dashes": dashes}
        label, height = f"{name}: {number(value, 4)}", self._heights(value)[0]
        if self.y_range[0] <= height <= self.y_range[1]:
            y = float(self._y(height))
            self.sheet.line([(self.left, y), (self.right, y)], **style)
            return [Entry(label, partial(_sample, self.sheet, style), 24)]
        side = "below" if height < self.y_range[0] else "above"
        return [Entry(f"{label} ({side} the scale)", lambda *_: None, 0)]

    def off_scale_notes(self) -> list[str]:
        heights, notes = self._heights(self.means), []
        if self.log and np.any(self.means <= 0):
            notes.append("▼ marks 0, which a log scale cannot show.")
        elif np.any(heights < self.y_range[0]):
            notes.append(f"▼ Off the scale, down to {number(self.means.min(), 4)}.")
        if np.any(heights > self.y_range[1]):
            notes.append(f"▲ Off the scale, up to {number(self.means.max(), 4)}.")
        return notes


def _power_of_ten(power: int) -> str:
    if 0 <= power <= 1:
        return str(10**power)
    return "10" + str(power).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
