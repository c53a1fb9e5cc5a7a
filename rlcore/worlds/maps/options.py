"""What a user can say about a file that the file does not say itself."""

from typing import Annotated, Literal

from pydantic import Field

from rlcore.spec import Name, Spec, Text

Format = Literal["text", "csv", "json", "pacman", "movingai", "transitions"]


class MapOptions(Spec):
    """How to read a map file, or a CSV file of transitions."""

    format: Format | None = None
    """Needed only if the format cannot be recognised from the content."""
    name: Name | None = None
    """By default, the title in the file, or else `filename`."""
    filename: Text | None = None
    """The file's name. Without its extension, it names a layout that has no title."""
    base: Name | None = None
    """The id of a layout that supplies the rewards, the rules and more symbols."""
    legend: Text | None = None
    """What a map's symbols mean, as in `1:wall,2:start,5:goal=5`."""
    start: Text | None = None
    """`row,column`, from 0, for a map that marks no start. For transitions, a state."""
    goal: Text | None = None
    """`row,column`, from 0, for a map that marks no goal. For transitions, a state."""
    columns: Text | None = None
    """For transitions whose columns have unusual names, as in `state:before,reward:profit`."""
    gamma: Annotated[float, Field(ge=0, le=1)] | None = None
    """The layout's discount."""
