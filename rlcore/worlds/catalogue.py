"""The built-in layouts, by id."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from rlcore.worlds.builtin import approximation, car_rental, mountain_car
from rlcore.worlds.builtin.blackjack import blackjack
from rlcore.worlds.builtin.small_tables import gambler, maximization_bias, random_walk, river_swim
from rlcore.worlds.layout import Layout

_TABLES: dict[str, Callable[[], Layout]] = {
    "baird": approximation.baird,
    "blackjack": blackjack,
    "car-rental": car_rental.car_rental,
    "gambler": gambler,
    "maximization-bias": maximization_bias,
    "mountain-car": mountain_car.mountain_car,
    "random-walk-5": partial(random_walk, 5, left_reward=0, source="example 6.2"),
    "random-walk-19": partial(random_walk, 19, left_reward=-1, source="example 7.1"),
    "random-walk-1000": approximation.long_random_walk,
    "river-swim": river_swim,
    "short-corridor": approximation.short_corridor,
}


class Outline(NamedTuple):
    """What a list of layouts shows about one of them."""

    name: str | None
    description: str | None
    height: int | None
    width: int | None
    n_states: int
    n_actions: int
    n_outcomes: int


# These layouts are too large to build at startup or to store, so a list shows only an outline.
LARGE_LAYOUTS = {
    "car-rental": Outline(
        name="car-rental",
        description=car_rental.DESCRIPTION,
        height=car_rental.SIZE,
        width=car_rental.SIZE,
        n_states=car_rental.SIZE**2,
        n_actions=len(car_rental.MOVES),
        n_outcomes=int(car_rental.AVAILABLE.sum()) * car_rental.SIZE**2,
    ),
    "mountain-car": Outline(
        name="mountain-car",
        description=mountain_car.DESCRIPTION,
        height=None,
        width=None,
        n_states=mountain_car.N_STATES,
        n_actions=3,
        n_outcomes=190_543,
    ),
    "random-walk-1000": Outline(
        name="random-walk-1000",
        description=approximation.WALK_DESCRIPTION,
        height=None,
        width=None,
        n_states=1000,
        n_actions=1,
        n_outcomes=200_000,
    ),
}


class _Catalogue(Mapping[str, Layout]):
    """Reads or makes each layout when it is first used."""

    def __init__(self) -> None:
        files = (Path(__file__).parent / "builtin").glob("*.json")
        makers = _TABLES | {file.stem: partial(_read, file) for file in files}
        self._makers = {id: cache(makers[id]) for id in sorted(makers)}

    def __getitem__(self, id: str) -> Layout:
        return self._makers[id]()

    def __contains__(self, id: object) -> bool:
        return id in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)


def _read(file: Path) -> Layout:
    return Layout.model_validate_json(file.read_bytes())


@cache
def catalogue() -> Mapping[str, Layout]:
    """Every built-in layout, by id."""
    return _Catalogue()
