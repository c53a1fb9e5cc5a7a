"""How the lines of a chart are told apart. The page draws them in the same way as the figures."""

from collections.abc import Sequence
from dataclasses import dataclass

from rlcore.pictures.palette import COLOURS
from rlcore.view import View

# When the colours run out, they are used again with the next pattern of dashes.
DASHES = ((), (4, 1.5), (1, 1), (4, 1, 1, 1), (8, 2), (2, 3), (4, 1, 1, 1, 1, 1), (1, 3))
# A line of a parameter study stands for several variants, so it never has the colour of one.
STUDY_COLOURS = ("#a8743a", "#d1365a", "#8aa31e", "#b04fc4")
MOST_BANDS = 12  # More would hide the lines.


@dataclass(frozen=True)
class Style(View):
    colour: str
    dashes: tuple[float, ...]
    """The lengths of the dashes and the gaps, in widths of the line. A solid line has none."""
    marker: int
    """Points are circles, squares, triangles, diamonds or crosses, numbered from 0."""


def line_style(index: int, colours: Sequence[str] = COLOURS) -> Style:
    lap, place = divmod(index, len(colours))
    return Style(colours[place], DASHES[lap % len(DASHES)], lap % 5)


# Grey is for what is known exactly: the true values, the best fit, and TD's fixed point.
REFERENCE_STYLES = [Style("#8a909c", dashes, 0) for dashes in ((), (3, 2), (1, 1.5))]
