"""What a user can say about a map file that the file does not say itself."""

from typing import Literal

from rlcore.spec import Name, Spec, Text

Format = Literal["text", "csv", "json", "pacman", "movingai"]


class MapOptions(Spec):
    """How to read a map file."""

    format: Format | None = None
    """Needed only where the content does not tell."""
    name: Name | None = None
    """By default, the file's title."""
    base: Name | None = None
    """The id of a layout that supplies the rewards, the rules and more symbols."""
    legend: Text | None = None
    """What the file's symbols mean, as in `1:wall,2:start`."""
    start: Text | None = None
    """`row,column`, from 0, for a map that marks no start."""
    goal: Text | None = None
    """`row,column`, from 0, for a map that marks no goal."""
