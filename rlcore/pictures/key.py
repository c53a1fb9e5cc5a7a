"""What explains a figure: its key, its colour bar and the numbers along a scale."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from matplotlib import colormaps
from matplotlib.ticker import MaxNLocator

from rlcore.arrays import Floats
from rlcore.pictures.lettering import number, width_of, wrapped
from rlcore.pictures.sheet import FAINT, MARGIN, NORMAL, SMALL, Sheet

LARGEST = 1e300  # Larger numbers are drawn as this, so that no difference overflows.
BAR_WIDTH = 88.0  # with its numbers and its name
_ROW = 17.0


class Entry(NamedTuple):
    label: str
    sample: Callable[[float, float], None]  # draws it, centred on a point
    width: float = 13.0


def draw_key(sheet: Sheet, entries: list[Entry], columns: bool = False) -> None:
    """Set the entries below everything else, run together or in columns."""
    room = sheet.width - 2 * MARGIN
    labels = ["".join(wrapped(entry.label, SMALL, room - entry.width - 5)) for entry in entries]
    widths = [
        entry.width + 5 + width_of(label, SMALL)
        for entry, label in zip(entries, labels, strict=True)
    ]
    x = np.inf
    for entry, label, width in zip(entries, labels, widths, strict=True):
        if x + (max(widths) if columns else width) > room:
            x = 0.0
            sheet.bottom += _ROW
        y = sheet.bottom - _ROW / 2
        entry.sample(MARGIN + x + entry.width / 2, y)
        sheet.text(MARGIN + x + entry.width + 5, y, label, SMALL)
        x += (max(widths) if columns else width) + 13


def ticks(low: float, high: float, most: int, whole: bool = False) -> tuple[Floats, list[str]]:
    """Round numbers from `low` to `high`, and labels with enough digits to tell them apart."""
    locator = MaxNLocator(
        max(1, most),
        steps=[1, 2, 5, 10],
        integer=whole,
        min_n_ticks=1 if high - low < 1 and whole else 2,
    )
    values = np.asarray(locator.tick_values(low, high), np.float64)
    slack = (high - low) * 1e-9
    values = values[(values >= low - slack) & (values <= high + slack)]
    if high == low or not len(values):
        return np.array([low]), [number(low)]
    digits = int(np.log10(max(abs(low), abs(high)) / (high - low))) + 3
    return values, [number(value, max(digits, 8 if whole else 4)) for value in values]


@dataclass(frozen=True)
class Heat:
    """Numbers as shades of one hue, which read the same to every eye and in grey."""

    name: str
    low: float
    high: float
    whole: bool = False

    @classmethod
    def spanning(cls, name: str, finite: Floats, whole: bool = False) -> Self:
        finite = np.clip(finite, -LARGEST, LARGEST)
        usual, high = np.quantile(finite, [0.1, 1], method="lower").tolist()
        if usual < high and not whole:  # A few cells in a costly loop must not flatten the rest.
            finite = finite[finite >= usual - 3 * (high - usual)]
        low = float(finite.min())
        flat = high - low <= 1e-9 * abs(high) + 1 / LARGEST  # Rounding errors are no pattern.
        return cls(name, low, low if flat else high, whole)

    def covers(self, values: Floats) -> bool:
        slack = 1e-8 * max(abs(self.low), abs(self.high))
        return bool(np.all((values >= self.low - slack) & (values <= self.high + slack)))

    def share(self, values: Floats) -> Floats:
        """From 0 at the lowest value to 1 at the highest."""
        if self.high == self.low:
            return np.full(values.shape, 0.4)
        return np.interp(values, (self.low, self.high), (0, 1))

    def colours(self, values: Floats) -> Floats:
        """(n, 4) for finite values."""
        return np.asarray(colormaps["Blues"](0.1 + 0.75 * self.share(values)))

    def draw_bar(self, sheet: Sheet, left: float, top: float, height: float) -> None:
        shades = self.colours(np.linspace(self.high, self.low, 64))
        step = height / len(shades)
        bands = [(left, top + at, 10, height - at) for at in step * np.arange(len(shades))]
        sheet.boxes(bands, shades)
        sheet.boxes((left, top, 10, height), "none", FAINT, 0.5)
        values, labels = ticks(self.low, self.high, min(8, int(height / 20)), self.whole)
        ys = top + height * (1 - self.share(values))
        starts = np.column_stack([np.full(len(ys), left + 10), ys])
        sheet.segments(starts, np.add(starts, (3, 0)), FAINT, 0.5)
        widest = max(map(width_of, labels))
        size = min(SMALL, (BAR_WIDTH - 42) / widest)
        sheet.labels(np.add(starts, (5, 0)), labels, size, FAINT, anchor=0)
        name = "".join(wrapped(self.name, NORMAL, height + 20))
        x = left + 29 + widest * size
        sheet.text(x, top + height / 2 - 0.365 * NORMAL, name, NORMAL, rotation=90, ha="center")
