"""The base class of the algorithms that compute a policy from the known transition table."""

from typing import Annotated, ClassVar

from pydantic import Field

from rlcore.algorithms.parts.produces import Estimates, Produces
from rlcore.arrays import Floats, Ints
from rlcore.exact.solver.ties import greedy_policy
from rlcore.worlds.compiler import World


class Planner:
    """A planner improves `values` and `actions`, which start at 0, one iteration at a time."""

    title: ClassVar[str]
    section: ClassVar[tuple[int, ...]]
    produces: ClassVar[Produces] = Produces("planned", Estimates("q"), Estimates("values"))

    max_iterations: Annotated[int, Field(ge=1, le=2**31 - 1)] = 100_000
    """Stop after this many iterations, even if the planner has not converged."""

    def __init__(self, world: World, gamma: float, values: Floats, actions: Ints) -> None:
        self.world, self.gamma = world, float(gamma)
        self.values = values  # (states,)
        self.actions = actions  # (states,)

    def iterate(self, most: int) -> tuple[Floats, bool]:
        """Do from 1 to `most` iterations. Return the residual of each, and whether it converged."""
        raise NotImplementedError

    def policy(self, converged: bool) -> Ints:
        """(states,) the greedy actions. Ties are broken toward a goal."""
        return greedy_policy(self.world.table, self.values, self.gamma)
