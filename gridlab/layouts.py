"""A stored layout."""

from typing import Any

from gridlab.answers import Floats, Format, Picture, Record
from gridlab.results import DenseMdp, Mdp


class Layout(Record):
    """Printed, it is its grid. The settings of the other form of layout are `None`."""

    _collection = "layouts"

    name: str | None
    description: str | None
    owner: str | None
    height: int | None
    width: int | None
    n_states: int
    n_actions: int
    action_names: list[str]
    max_steps: int
    gamma: float
    grid: list[str] | None
    tiles: dict[str, dict[str, Any]] | None
    step_reward: float | None
    bump_reward: float | None
    tile_reward: str | None
    slip: float | None
    wind: list[int] | None
    gust: float | None
    start: Floats | None
    goals: list[int] | None

    def __str__(self) -> str:
        return "\n".join(self.grid) if self.grid else repr(self)

    def mdp(self) -> Mdp:
        """Every transition, as columns."""
        return Mdp(self._json("mdp"))

    def dense_mdp(self) -> DenseMdp:
        """`P` and `R` as arrays, such that `R + gamma * P @ V` is right."""
        return DenseMdp(self._json("mdp/dense"))

    def picture(self, format: Format = "png") -> Picture:
        return Picture(self._read(f"render.{format}"), format)


def layout_id(layout: str | Layout) -> str:
    return layout.id if isinstance(layout, Layout) else layout
