"""How a learner's policy is drawn. The page and the pictures both follow this description."""

from dataclasses import dataclass

import numpy as np

from rlcore.arrays import Bools, Floats
from rlcore.exact.views import PolicyView
from rlcore.pictures.lines import REFERENCE_STYLES, Style
from rlcore.pictures.scale import colour_range
from rlcore.view import FloatColumn, IntColumn, View
from rlcore.worlds.compiler import World
from rlcore.worlds.table import TransitionTable


@dataclass(frozen=True, kw_only=True)
class Reference(View):
    """Values to compare a prediction's estimates with."""

    name: str
    values: FloatColumn
    style: Style
    """Of its line, where the values are drawn as a chart."""
    error: float | None
    """The root mean square difference between the estimates and these values."""


@dataclass(frozen=True, kw_only=True)
class Drawing(View):
    """What `policy.png?heat=estimates` shows, for drawing the policy yourself."""

    name: str
    """What the shaded values are: the estimates or, if there are none, the exact values."""
    low: float | None
    """The ends of the colour scale. All of a run's estimates share it."""
    high: float | None
    undecided_states: IntColumn
    """Where all the actions still have the same Q-value. These states get no arrow."""
    marked_states: IntColumn
    """The `wrong_states` that are not undecided."""
    path: IntColumn
    """The policy's path; empty if the policy is stochastic, or is undecided on the way."""
    references: list[Reference]
    """Empty unless the estimates are a prediction."""
    arm_estimates: FloatColumn | None = None
    """Each action's Q-value, if there is only one state."""


def drawing_of(
    world: World,
    view: PolicyView,
    wrong_states: list[int],
    *,
    name: str,
    q: Floats | None,
    truth: Floats,
    first_estimate: float = 0,
    references: dict[str, Floats] | None = None,
) -> Drawing:
    """The estimates go from `first_estimate` toward `truth`. `q` is given for a greedy policy."""
    table, wrong = world.table, np.array(wrong_states, np.int32)
    undecided = np.zeros(table.n_states, np.bool_) if q is None else _undecided(table, q)
    shaded = view.values if view.estimates is None else truth
    scale = shaded[table.acts & np.isfinite(shaded)]
    if view.estimates is not None:
        scale = np.append(scale, first_estimate)
    low, high = colour_range(scale) if len(scale) else (None, None)
    # Every action leaves an exit, so a route does not depend on the last one.
    choices = view.path[: -2 if world.layout.tile_reward == "exit" else -1]
    has_route = view.probabilities is None and not undecided[choices].any()
    return Drawing(
        name="exact value" if view.estimates is None else name,
        low=low,
        high=high,
        undecided_states=np.flatnonzero(undecided).astype(np.int32),
        marked_states=wrong[~undecided[wrong]],
        path=view.path if has_route else view.path[:0],
        references=[
            _reference(table, view, *each, style)
            for each, style in zip((references or {}).items(), REFERENCE_STYLES, strict=False)
        ],
        arm_estimates=q[0] if q is not None and table.n_states == 1 else None,
    )


def _undecided(table: TransitionTable, q: Floats) -> Bools:
    available = table.available
    least = q.min(axis=1, where=available, initial=np.inf)
    most = q.max(axis=1, where=available, initial=-np.inf)
    return np.asarray(table.acts & (available.sum(axis=1) > 1) & (least == most))


def _reference(
    table: TransitionTable, view: PolicyView, name: str, values: Floats, style: Style
) -> Reference:
    assert view.estimates is not None
    with np.errstate(all="ignore"):  # Estimates that diverged have no finite error.
        error = np.sqrt(np.square(view.estimates - values)[table.acts].mean())
    return Reference(name=name, values=values, style=style, error=float(error))
