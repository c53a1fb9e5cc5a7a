"""Putting the server's pictures side by side, and plotting what it does not draw."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from gridlab.responses import Picture

Panel = Picture | Image.Image
Lines = Mapping[str, tuple[ArrayLike, ArrayLike]]  # Each label has its x and its y.

CAPTION_HEIGHT = 50


def image(panel: Panel) -> Image.Image:
    opened = panel if isinstance(panel, Image.Image) else Image.open(io.BytesIO(panel.content))
    return opened.convert("RGB")


def side_by_side(panels: Mapping[str, Panel], columns: int = 2) -> Image.Image:
    """The pictures in rows, each below its caption."""
    images = [image(panel) for panel in panels.values()]
    width = max(each.width for each in images)
    height = max(each.height for each in images) + CAPTION_HEIGHT
    whole = Image.new("RGB", (columns * width, -(-len(images) // columns) * height), "white")
    font = ImageFont.load_default(28)
    for number, (caption, each) in enumerate(zip(panels, images, strict=True)):
        left, top = number % columns * width, number // columns * height
        ImageDraw.Draw(whole).text((left + 14, top + 14), caption, "black", font)
        whole.paste(each, (left, top + CAPTION_HEIGHT))
    return whole


def plot(lines: Lines, style: str = "-", **axes_settings: Any) -> Image.Image:
    """The settings are matplotlib's, such as `xlabel` and `ylim`."""
    figure = Figure((6.4, 4.2), layout="constrained")
    axes = figure.add_subplot()
    for label, (x, y) in lines.items():
        axes.plot(x, y, style, label=label)
    axes.set(**axes_settings)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, fontsize="small")
    return _drawn(figure)


def heat_maps(maps: Mapping[str, ArrayLike], columns: int, **settings: Any) -> Image.Image:
    """A coloured grid for each title. `first` is the x and the y of its lower left cell."""
    rows, (x, y) = -(-len(maps) // columns), settings.pop("first", (0, 0))
    figure = Figure((3.4 * columns, 2.9 * rows), layout="constrained")
    for number, (title, cells) in enumerate(maps.items(), 1):
        axes, (height, width) = figure.add_subplot(rows, columns, number), np.shape(cells)
        edges = np.arange(width + 1) + x - 0.5, np.arange(height + 1) + y - 0.5
        figure.colorbar(axes.pcolormesh(*edges, cells, cmap="coolwarm"))
        axes.locator_params(integer=True, nbins=5)
        axes.set(title=title, **settings)
    return _drawn(figure)


def _drawn(figure: Figure) -> Image.Image:
    figure.savefig(file := io.BytesIO(), format="png", dpi=144)
    return image(Image.open(file))
