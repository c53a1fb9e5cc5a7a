"""The sheet that figures are drawn on, in points from the top left.

It has no matplotlib `Axes`, whose ticks and legends would take most of a small figure's time, and
it draws many like things as one artist.
"""

import io
import threading
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox
from numpy.typing import ArrayLike, NDArray

from rlcore.pictures.lettering import families, outline, width_of, wrapped

Format = Literal["png", "svg"]
Box = tuple[float, float, float, float]  # left, top, width, height

INK, FAINT, RULE = "#1b1f24", "#57606a", "#d0d5db"
MARGIN = 14.0
PIXELS_PER_POINT = 2
SMALL, NORMAL, LARGE = 8.5, 9.5, 12.0  # font sizes

# The user's own matplotlibrc changes nothing, an SVG keeps its text as text, and the same figure
# gives the same bytes.
_STYLE: Any = ["default", {"svg.fonttype": "none", "svg.hashsalt": "gridlab"}]
_DRAWING = threading.Lock()  # matplotlib's settings and fonts are shared by all threads.


class Sheet:
    """A figure of fixed width that grows downward. Later marks cover earlier ones."""

    def __init__(self, width: float, title: str) -> None:
        self.width = width
        self.bottom = MARGIN  # how far down the sheet is in use
        self._figure = Figure(dpi=72 * PIXELS_PER_POINT)
        self._dense = False  # whether it holds an image that would make a large SVG
        self._upright = Affine2D()  # Set when the height is known.
        self._place = self._upright + self._figure.dpi_scale_trans
        self.paragraph(title, LARGE, INK)

    def paragraph(self, text: str, size: float = SMALL, colour: str = FAINT) -> None:
        """Up to two lines below everything else."""
        for line in wrapped(text, size, self.width - 2 * MARGIN, lines=2):
            self.text(MARGIN, self.bottom + 0.6 * size, line, size, colour)
            self.bottom += 1.4 * size

    def text(
        self, x: float, y: float, text: str, size: float, colour: str = INK, **style: Any
    ) -> None:
        """One line, whose digits are centred on `y`. It is never read as mathtext or TeX."""
        style |= {"parse_math": False, "usetex": False, "rotation_mode": "anchor"}
        style |= {"color": colour, "size": size, "family": families(text), "va": "baseline"}
        self._add(Text(x, y + 0.365 * size, text, transform=self._place, **style))

    def labels(
        self,
        points: ArrayLike,
        texts: Sequence[str],
        size: float,
        colours: Any = INK,
        anchor: float = 0.5,
    ) -> None:
        """Many short texts, stamped letter by letter. `anchor` runs from 0 (left) to 1 (right)."""
        inks = np.broadcast_to(to_rgba_array(colours), (len(texts), 4))
        uses = defaultdict(list)
        for index, ((x, y), text) in enumerate(zip(np.asarray(points), texts, strict=True)):
            x -= anchor * width_of(text, size)
            for letter in text:
                uses[letter].append((x, y, *inks[index]))
                x += width_of(letter, size)
        for letter, rows in uses.items():
            table = np.array(rows)
            self.stamps(outline(letter), table[:, :2], size, table[:, 2:])

    def stamps(
        self,
        shape: Path,
        points: ArrayLike,
        size: float,
        fill: Any,
        edge: Any = "none",
        line: float = 0.0,
    ) -> None:
        """A shape of size 1, scaled and placed at each point."""
        offsets = np.reshape(points, (-1, 2))
        if len(offsets):
            # With two widths matplotlib does not take these for markers, and shift them to pixels.
            style: Any = {"facecolors": fill, "edgecolors": edge, "linewidths": [line, line]}
            marks = PathCollection(
                [shape], [size**2], offsets=offsets, offset_transform=self._place, **style
            )
            marks.set_transform(Affine2D())
            marks.set_snap(False)
            self._add(marks)

    def line(self, points: ArrayLike, colour: str, width: float, **style: Any) -> None:
        """A line through the points, broken at each NaN."""
        x, y = np.reshape(points, (-1, 2)).T
        style = {"solid_capstyle": "round", "solid_joinstyle": "round"} | style
        self._add(Line2D(x, y, color=colour, linewidth=width, transform=self._place, **style))

    def segments(
        self, starts: ArrayLike, ends: ArrayLike, colour: str, width: float, **style: Any
    ) -> None:
        """Separate straight lines."""
        first, last = np.reshape(starts, (-1, 2)), np.reshape(ends, (-1, 2))
        self.line(np.hstack([first, last, np.full(first.shape, np.nan)]), colour, width, **style)

    def polygons(self, corners: Any, fill: Any, edge: Any = "none", line: float = 0.0) -> None:
        style: Any = {"facecolors": fill, "edgecolors": edge, "linewidths": line}
        self._add(PolyCollection(corners, transform=self._place, **style))

    def boxes(self, boxes: ArrayLike, fill: Any, edge: Any = "none", line: float = 0.0) -> None:
        table = np.reshape(boxes, (-1, 1, 4))
        corners = table[..., :2] + table[..., 2:] * [(0, 0), (1, 0), (1, 1), (0, 1)]
        self.polygons(corners, fill, edge, line)

    def image(self, box: Box, pixels: NDArray[np.uint8]) -> None:
        """(rows, columns, 4) colours, stretched over a box."""
        area = TransformedBbox(Bbox.from_bounds(*box), self._place)
        # Cells that are smaller than a point are averaged, so that thin walls do not vanish.
        self._dense = pixels.shape[1] > box[2] or pixels.shape[0] > box[3]
        image = BboxImage(area, interpolation="auto" if self._dense else "nearest", origin="upper")
        image.set_data(pixels)
        self._add(image)

    def save(self, format: Format) -> bytes:
        height = np.ceil(self.bottom + MARGIN / 2)
        self._figure.set_size_inches(np.ceil(self.width) / 72, height / 72)
        self._upright.clear().translate(0, -height).scale(1 / 72, -1 / 72)
        file = io.BytesIO()
        if format == "svg":
            dpi = 72 if self._dense else self._figure.dpi
            metadata = {"Date": None, "Creator": None}
            self._figure.savefig(file, format="svg", dpi=dpi, metadata=metadata)
        else:
            self._figure.savefig(file, format="png", pil_kwargs={"compress_level": 2})
        return file.getvalue()

    def _add(self, artist: Artist) -> None:
        artist.set_zorder(0)
        self._figure.add_artist(artist)


@contextmanager
def drawing() -> Iterator[None]:
    """Wraps the making of each figure."""
    with _DRAWING, matplotlib.style.context(_STYLE), warnings.catch_warnings():
        # A letter that no installed font has is drawn as a box, which says as much as a warning.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield
