"""The schemas of exact answers. A number that is NaN or infinite here is `null` in JSON."""

from dataclasses import dataclass
from typing import Annotated

from rlcore.arrays import Floats
from rlcore.view import BoolColumn, FloatColumn, FloatRows, IntColumn, View, described_as


@dataclass(frozen=True, kw_only=True)
class PolicyView(View):
    """A policy and what it is worth. Per-state arrays count walls too."""

    gamma: float
    """The discount of `values`."""
    actions: IntColumn
    """Each state's action (of a stochastic policy, the likeliest); -1 where none is ever taken."""
    probabilities: FloatRows | None
    """Each state's row of action probabilities; `null` unless the policy is stochastic."""
    values: FloatColumn
    """The policy's exact values; `null` on walls, and where `notes` says why."""
    estimates: FloatColumn | None
    """Each state's largest Q-value, if the policy comes from a Q-table."""
    arrows: list[str]
    """The actions as rows of text, one character for each cell; empty without a grid. Where a
    stochastic policy takes several actions, the character has an arm for each, such as `┌`."""
    path: IntColumn
    """The most probable route from the first start to an episode's end (to a goal, if the policy
    can reach one), both ends included; empty if it never ends."""
    path_name: str
    """What `path` is: the "likeliest route", or the "likeliest route to a goal"."""
    notes: list[str]
    """Why a number is `null`, or less exact than was asked."""


@dataclass(frozen=True, kw_only=True)
class SolutionView(PolicyView):
    """The optimal policy and its values."""

    best_actions: list[list[int]]
    """For each state, all the actions that tie for best; empty where the agent never acts."""
    summary: str | None
    """The start's value and the route, in words; `null` if the start has no finite value."""


@dataclass(frozen=True, kw_only=True)
class OptimalQ(View):
    """Q*: what each action is worth if the optimal policy is followed after it."""

    gamma: float
    q: FloatRows
    """A row for each state, walls counted. It is `null` on walls, for an action that is not
    available, and where `notes` says why."""
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class Evaluation(View):
    """How good a policy is from the start. All of it is computed, and none of it is sampled."""

    gamma: float
    """The discount of `value`, `optimal_value` and `gap`."""
    max_steps: int
    """The step cap of `expected_return`, `expected_length` and `success_rate`; 0 for none."""
    value: float | None
    """The expected discounted return, without the step cap."""
    optimal_value: float | None
    """The same, for the best policy."""
    gap: float | None
    """`optimal_value` − `value`."""
    optimal: bool
    """Whether the gap is 0 and the policy makes no mistake in any state that it can reach. It is
    false for a policy that may never end where the solution's does."""
    expected_return: float | None
    """The expected undiscounted return of one episode."""
    expected_length: float | None
    """The expected number of steps in one episode."""
    success_rate: float | None
    """The chance that an episode ends at a goal; `null` if the layout has none."""
    notes: list[str]
    """Why a number is `null`, or why a policy with no gap is not optimal."""


@dataclass(frozen=True, kw_only=True)
class Mistake(View):
    """A state whose action is worse than the best, or that lies in a loop that loses value."""

    state: int
    cell: tuple[int, int] | None
    """`[row, column]`; `null` without a grid."""
    name: str
    """The state in words, as the layout's `state_map` gives it."""
    action: int
    """The policy's action; of a stochastic policy, the one that costs it most."""
    best_actions: list[int]
    """The best actions. In a loop of actions that all tie for best, the one that leaves it."""
    cost: float | None
    """The value lost by following the policy for one step from here, and the best one after.
    `null` if it is not finite."""
    loss: float | None
    """The value lost by following the policy for ever from here. `null` if it is not finite."""
    reached: bool
    """Whether an episode can come to this state under the policy. If not, it costs nothing."""
    in_loop: bool
    """Whether the state lies in a loop that the policy never leaves."""


@dataclass(frozen=True, kw_only=True)
class Samples(View):
    """Episodes played by the policy, to compare with the exact statistics."""

    seed: int
    max_steps: int
    """The step cap that they were played under; 0 for none."""
    returns: FloatColumn
    """Each episode's undiscounted return."""
    lengths: IntColumn
    successes: BoolColumn | None
    """Whether each ended at a goal; `null` if the layout has none."""
    mean_return: float
    mean_length: float
    success_rate: float | None
    path: IntColumn
    """The states of the first episode, both ends included; its first million at the most."""
    visits: IntColumn
    """How often the first episode was in each state."""


@dataclass(frozen=True)
class Prediction(View):
    """How near some estimates are to a policy's true values."""

    error: float | None
    """√VE: the root mean square error, with each state weighted by its share of the steps."""
    constant_error: float | None
    """The same for the best constant or, with a horizon, the best constant for each step."""
    score: float | None
    """1 − `error` / `constant_error`, and at least 0, as an assignment would score them."""


@dataclass(frozen=True, kw_only=True)
class Report(PolicyView):
    """A policy, graded."""

    evaluation: Evaluation
    mistakes: list[Mistake]
    """Costliest first, and at most 1,000."""
    mistake_count: int
    """How many mistakes there are in all."""
    reached_mistakes: int
    """How many of them the policy can reach from the start. Only those lower its value."""
    best_return: float | None
    """The most that any policy can expect of one episode under the step cap."""
    sweeps: int | None
    """How many sweeps gave `values`; `null` if they come from the linear solve."""
    samples: Samples | None
    """Sampled episodes, if they were asked for."""
    prediction: Prediction | None = None
    """The grade of `values`, if they were given. They come back as `estimates`."""


@dataclass(frozen=True, kw_only=True)
class Transitions(View):
    """One entry for each outcome of each state and action. Equal outcomes are not merged."""

    state: IntColumn
    action: IntColumn
    probability: FloatColumn
    next_state: IntColumn
    reward: FloatColumn
    terminated: BoolColumn
    """No value follows an outcome that terminates."""


@dataclass(frozen=True, kw_only=True)
class Mdp(View):
    """The Markov decision process, as columns."""

    states: IntColumn
    """The numbers of the states that are not walls."""
    action_names: list[str]
    gamma: float
    start: FloatColumn
    """The probability of starting in each state, by state number (walls counted)."""
    goals: IntColumn
    """An episode is a success if it terminates in one of these states."""
    max_steps: int
    """An episode's step cap, or 0 for none."""
    transitions: Transitions


@dataclass(frozen=True, kw_only=True)
class DenseMdp(View):
    """The Markov decision process as arrays, indexed by position in `states`.

    `R + gamma * P @ V` gives the action values.
    """

    states: IntColumn
    """The numbers of the states that are not walls, and then those of any added states."""
    action_names: list[str]
    gamma: float
    start: FloatColumn
    """The probability of starting in each of `states`."""
    goals: IntColumn
    """The positions in `states` where an episode ends as a success."""
    max_steps: int
    """An episode's step cap, or 0 for none."""
    sink: int | None
    """The state added to take the episodes that end in a state that does not absorb. If only some
    of those are successes, the successes go to a second added state, after this one."""
    P: Annotated[Floats, described_as(list[list[list[float]]])]
    """`P[i][a][j]` is the chance that action `a` leads from `states[i]` to `states[j]`."""
    R: FloatRows
    """`R[i][a]` is the expected reward of action `a` in `states[i]`, or `null` if it is not
    available there."""
