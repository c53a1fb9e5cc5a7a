"""What the loop keeps and does for each run, apart from the learner's own code.

Each run is two objects: the learner, and a `RunState`. They have separate names, so nothing that a
learner declares can disturb the loop.
"""

from typing import Annotated, Any

import numpy as np

from rlcore.algorithms.episode_planning import EpisodePlanner
from rlcore.algorithms.exploration import Exploring
from rlcore.algorithms.linear.agent import LinearAgent
from rlcore.algorithms.parts.agent import Agent
from rlcore.algorithms.parts.declarations import Index, Table
from rlcore.algorithms.parts.schedules import ByVisits
from rlcore.algorithms.parts.step_sizes import StepSizes
from rlcore.arrays import Floats, Ints
from rlcore.generator import Generator, comes_true, pick, used_if
from rlcore.kernel import index
from rlcore.kernel.fields import Cells
from rlcore.learning.declared import hooks_of
from rlcore.ranking import best_of, first_best, random_at_least

NO_ACTION = -1
WIDEST_ROW = 16  # The most actions for which `EpsilonGreedyState` has room.
_LOWEST = float(np.finfo(np.float64).min)  # Only an action that is not available is worth less.


class UnavailableAction(Exception):
    """`act` returned something other than an available action."""


class RunState(Generator):
    """The loop's own part of a run of any agent."""

    agent: Agent
    cells: Annotated[Floats, Cells()]  # All the numbers of the run, the learner's included.
    slot: Index  # Which of the group's runs this is.
    first_state: Index  # Where the run's world begins, in a table that holds several side by side.
    # Whether the group steps one run at a time. If the loop did not know that as it is compiled,
    # one long run would take 1.4 times as long.
    has_one_lane: bool
    restricted: bool  # Whether any state lacks an action.
    checks_actions: bool  # The world's table is read without bounds checks.
    counts_visits: bool

    running: bool  # Whether an episode is under way.
    placed: bool  # Whether the agent is in a state, and need not go to a start.
    state: Index
    action: Index
    next_action: int  # What `choose_next_action` chose, or `NO_ACTION`.
    outcome: Index  # The step's place in the table: first its row, and then its outcome.
    outcome_uniform: float  # The random number that chooses the outcome.
    place_in_row: Index  # Which outcome was drawn, if the rows have common thresholds.
    noise: float  # What is added to this step's reward, in a world with `reward_noise`.
    reward: float
    terminal: bool

    episode_return: float  # Of the episode so far.
    episode_regret: float
    optimal_steps: float
    total_return: float  # Of the finished episodes.
    total_regret: float
    final_episodes: float  # How many episodes the next three sums cover.
    final_return: float
    final_length: float
    final_successes: float
    logged_from: Index  # The number of the first episode in the log.
    episode_limit: int  # The run pauses when it has finished this many episodes.

    def start_run(self) -> None:
        self.agent.start_run()

    def look(self) -> None:
        """Called before each action is chosen."""

    def choose(self) -> int:
        """The action that `choose_next_action` has already chosen, or else one from `act`."""
        planned, self.next_action = self.next_action, NO_ACTION
        if planned == NO_ACTION:
            return self.checked(self.state, self.agent.act(self.state))
        return index(planned)

    def count_visit(self) -> None:
        """Called after each action is chosen, if `counts_visits`."""

    def read_ahead(self, r: float, s2: int, terminal: bool) -> None:
        """Called for every lane before any of them updates."""

    def before_update(self) -> None:
        """Called just before the learner's `update`."""

    def any_action(self, s: int, half: int) -> int:
        if self.restricted:
            return random_at_least(self.agent.available[s], True, half)
        return pick(half, self.agent.n_actions)

    def take_next(self, s: int, a: int) -> int:
        self.next_action = action = self.checked(s, a)
        return action

    def checked(self, s: int, a: int) -> int:
        if self.checks_actions and not (
            0 <= a < self.agent.n_actions and self.agent.available[s, a]
        ):
            raise UnavailableAction
        return index(a)


def _rows_if_counting(run: Any) -> int:
    by_visits = isinstance(getattr(run, "alpha", None), ByVisits)
    return int(run.n_states) if by_visits or getattr(run, "exploration", None) == "ucb" else 0


class CountingState(RunState):
    """For an agent with a step size, which may depend on the number of visits."""

    agent: StepSizes
    visits: Annotated[Floats, Table(_rows_if_counting, per_action=True)]
    by_action: bool  # If it is false, all the visits to a state count under action 0.
    alpha_power: float

    def count_visit(self) -> None:
        a = self.action if self.by_action else 0
        self.visits[self.state, a] += 1
        if self.alpha_power != 0:
            self.agent.alpha = self.alpha_by_visits(self.state, a)

    def alpha_by_visits(self, s: int, a: int) -> float:
        visits = max(self.visits[s, a], 1.0)
        return float(1 / (visits if self.alpha_power == 1 else np.power(visits, self.alpha_power)))


class GreedyState(RunState):
    """For an agent that acts from a Q-table. It notes the greedy actions, for convergence."""

    agent: Exploring  # Or any other agent with a table `q`.
    # The last episode, counted from 1, in which the action was greedy just before an update.
    last_greedy: Annotated[Ints, Table(per_action=True, dtype=np.int32)]

    def look(self) -> None:
        self.note_greedy(self.state)

    def note_greedy(self, s: int) -> None:
        self.last_greedy[s, first_best(self.agent.q[s])] = self.agent.episode + 1


class ExploringState(GreedyState, CountingState):
    """For an agent with both a Q-table and a step size."""

    agent: Exploring
    greedy: Index  # This and the next are for `EpsilonGreedyState`.
    row: Annotated[Floats, Cells(spare=True)]


class EpsilonGreedyState(ExploringState):
    """Chooses the actions that `Learner.epsilon_greedy` would, for many runs at once.

    `choose` reads only the run's own cells and has no branch, so the compiler turns a loop over the
    lanes into vector instructions. Without this class, a sweep takes 1.8 times as long.
    """

    def look(self) -> None:
        row, values = self.row, self.agent.q[self.state]
        for a in range(len(row)):
            row[a] = values[a]

    def choose(self) -> int:
        row, planned, self.next_action = self.row, self.next_action, NO_ACTION
        self.greedy, top = best_of(row)
        self.used = used_if(planned == NO_ACTION)
        explore = comes_true(self.agent.epsilon, index(self.bits >> np.uint64(32)))
        lowest = _LOWEST if self.restricted else -np.inf
        chosen = random_at_least(row, lowest if explore else top, index(self.bits))
        return chosen if planned == NO_ACTION else index(planned)

    def before_update(self) -> None:
        self.last_greedy[self.state, self.greedy] = self.agent.episode + 1


class LinearState(RunState):
    """For an agent with features. It reads what its update will need, to bring it into the cache.

    An update is too long for the processor to see beyond it, so each lane would wait for memory in
    turn. In this short phase they all wait together.
    """

    agent: LinearAgent
    last_read: float  # It is never used, but the compiler would drop a read that goes nowhere.

    def read_ahead(self, r: float, s2: int, terminal: bool) -> None:
        indices, values = self.agent.active(s2)
        total = r + terminal + indices[-1] + values[-1]
        for k in range(0, len(indices), 8):  # A cache line holds eight numbers.
            total += indices[k] + values[k]
        self.last_read = total


def state_class(code: type, acts_at_once: bool = False) -> type[RunState]:
    """The class that suits a learner."""
    state: type[RunState] = CountingState if issubclass(code, StepSizes) else RunState
    if issubclass(code, LinearAgent):
        state = LinearState
    if issubclass(code, Exploring):
        state = EpsilonGreedyState if acts_at_once else ExploringState
    elif issubclass(code, EpisodePlanner):
        state = GreedyState
    if "start_run" in hooks_of(code):
        return state
    return type(state.__name__, (state,), {"start_run": Agent.start_run})  # That does nothing.
