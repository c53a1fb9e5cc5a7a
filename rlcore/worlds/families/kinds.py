"""The kinds of family, with their numbers, and what all the worlds of one have in common."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from rlcore.refusal import Refusal, quoted
from rlcore.spec import MAX_SEED, Flag, Integral, Scalar, Share, Spec, scalar, whole
from rlcore.worlds.outcomes import MAX_ACTIONS

MAX_WORLD = 2**63
_MOST_CELLS_ACROSS = 2000


def _read_world(value: Any) -> Any:
    value = scalar(value)
    if isinstance(value, str) and value.isdecimal() and len(value) <= 30:
        return int(value)
    if isinstance(value, float) and value > MAX_SEED:
        raise ValueError("this number has lost its last digits; send it as a string of digits")
    return whole(value)


WorldNumber = Annotated[int, Field(strict=True, ge=0, le=MAX_WORLD), BeforeValidator(_read_world)]
_Count = Annotated[int, Field(strict=True, ge=1, le=MAX_ACTIONS), Integral]
_Size = Annotated[int, Field(strict=True, ge=2, le=_MOST_CELLS_ACROSS), Integral]


class GridFamily(Spec):
    """Square grids, with the start at the top left and the goal at the bottom right."""

    size: int

    @property
    def n_states(self) -> int:
        return self.size**2


class Maze(GridFamily):
    """Corridors that join every open cell."""

    kind: Literal["maze"]
    size: Annotated[int, Field(strict=True, ge=3, le=_MOST_CELLS_ACROSS), Integral] = 9
    """The number of rows and of columns, walls included."""
    loops: Share = 0.1
    """The share of the walls between corridors that are opened. With 0, there is only one route."""


class Obstacles(GridFamily):
    """Scattered walls and traps, which always leave a route to the goal."""

    kind: Literal["obstacles"]
    size: _Size = 5
    """The number of rows and of columns."""
    walls: Share = 0.15
    """The share of the cells that are walls."""
    traps: Share = 0.0
    """The share of the cells that are traps."""

    @property
    def counts(self) -> tuple[int, int]:
        """The number of walls and of traps in each world."""
        return int(self.walls * self.n_states + 0.5), int(self.traps * self.n_states + 0.5)

    @model_validator(mode="after")
    def _check_a_route_fits(self) -> Self:
        route = 2 * self.size - 1
        if sum(self.counts) > self.n_states - route:
            detail = (
                f"`walls` and `traps` fill {sum(self.counts):,} of the {self.n_states:,} cells, "
                f"which leaves no route: the shortest needs {route:,} cells; lower one of them"
            )
            raise Refusal("bad_family", detail, "family.walls")
        return self


class Bandit(Spec):
    """One state, in which each pull of an arm is an episode."""

    kind: Literal["bandit"]
    arms: _Count = 10
    mean: Annotated[float, Field(strict=True, ge=-1e9, le=1e9), Scalar] = 0.0
    """The arms' means are normal around this number, with variance 1."""
    bernoulli: Flag = False
    """Whether each arm instead pays 1 or 0, with a chance that is uniform between 0 and 1."""

    n_states: ClassVar[int] = 1

    @property
    def n_actions(self) -> int:
        return self.arms

    @property
    def branching(self) -> int:
        return 2 if self.bernoulli else 1

    @model_validator(mode="after")
    def _check_the_mean_is_used(self) -> Self:
        if self.bernoulli and self.mean:
            detail = "a Bernoulli bandit's means are uniform between 0 and 1; remove `mean`"
            raise Refusal("bad_family", detail, "family.mean")
        return self


class Garnet(Spec):
    """A random MDP, whose episodes end only at the step cap."""

    kind: Literal["garnet"]
    states: Annotated[int, Field(strict=True, ge=1, le=_MOST_CELLS_ACROSS**2), Integral] = 50
    actions: _Count = 4
    branching: _Count = 3
    """The number of next states that each action can lead to."""

    @property
    def n_states(self) -> int:
        return self.states

    @property
    def n_actions(self) -> int:
        return self.actions

    @model_validator(mode="after")
    def _check_there_are_enough_states(self) -> Self:
        if self.branching > self.states:
            detail = f"`branching` is {self.branching}, but there are only {self.states} `states`"
            raise Refusal("bad_family", f"{detail} to lead to; lower it", "family.branching")
        return self


class DeepSea(Spec):
    """Each step goes one row down, and left or right. Only going right at every step pays."""

    kind: Literal["deep_sea"]
    size: _Size = 10
    """The number of rows and of columns, and so of steps in an episode."""

    n_actions: ClassVar[int] = 2
    branching: ClassVar[int] = 1

    @property
    def n_states(self) -> int:
        return self.size**2


TableFamily = Bandit | Garnet | DeepSea  # Each of their actions has `branching` outcomes.
AnyFamily = Maze | Obstacles | TableFamily

FAMILIES: dict[str, type[AnyFamily]] = {
    "bandit": Bandit,
    "maze": Maze,
    "obstacles": Obstacles,
    "garnet": Garnet,
    "deep_sea": DeepSea,
}


def _read_family(fields: Any) -> Any:
    """Choose the class by `kind`, so that an error is about that kind alone."""
    if isinstance(fields, AnyFamily):
        return fields
    kind = scalar(fields.get("kind")) if isinstance(fields, dict) else None
    if not isinstance(kind, str) or kind not in FAMILIES:
        fault = "a family needs a `kind`" if kind is None else f"there is no kind {quoted(kind)}"
        detail = f'{fault}; write it like {{"kind": "maze"}}, with one of {", ".join(FAMILIES)}'
        raise Refusal("bad_family", detail, "family.kind")
    return FAMILIES[kind].model_validate(fields | {"kind": kind})


Family = Annotated[AnyFamily, BeforeValidator(_read_family)]
