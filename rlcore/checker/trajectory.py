"""A log as arrays, and what the order of its rows says about the agent's path."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np

from rlcore.arrays import Bools, Floats, Longs
from rlcore.checker.log import ActionName, AlphaByVisits, StateName, UpdateLog

UNKNOWN = -1  # Stands for an action that the log does not show.


@dataclass(frozen=True)
class Trajectory:
    """Each array has one entry for each update. States and actions are positions in the lists."""

    states: list[StateName]
    actions: list[ActionName]  # Only those that the log takes, in ascending order.
    state: Longs
    action: Longs
    reward: Floats
    next_state: Longs
    stated_action: Longs  # The log's own `next_action`, or UNKNOWN.
    terminated: Bools
    truncated: Bools
    may_be_terminal: Bools  # Only `done` is given, and the agent acts in that state elsewhere.
    alpha: Floats
    epsilon: Floats
    has_own_rates: Bools  # The row gives its own α or ε, which may be rounded as `q` is.
    q: Floats

    @classmethod
    def of(cls, log: UpdateLog) -> Self:
        rows = log.transitions
        states: dict[StateName, int] = {}
        state = np.array([states.setdefault(row.state, len(states)) for row in rows])
        acted_in = len(states)
        next_state = np.array([states.setdefault(row.next_state, len(states)) for row in rows])
        actions = {name: position for position, name in enumerate(sorted(log.actions_taken()))}
        stated = [UNKNOWN if r.next_action is None else actions.get(r.next_action) for r in rows]
        only_done = np.array([r.done and r.terminated is None and not r.truncated for r in rows])
        may_be_terminal = only_done & (next_state < acted_in)
        terminated = np.array([bool(r.terminated) for r in rows]) | (only_done & ~may_be_terminal)
        return cls(
            states=list(states),
            actions=list(actions),
            state=state,
            action=np.array([actions[row.action] for row in rows]),
            reward=np.array([row.reward for row in rows]),
            next_state=next_state,
            stated_action=np.array([UNKNOWN if action is None else action for action in stated]),
            terminated=terminated,
            truncated=np.array([r.truncated or r.done for r in rows])
            & (~terminated | np.array([r.truncated for r in rows])),
            may_be_terminal=may_be_terminal,
            alpha=_step_sizes(log),
            epsilon=np.array(
                [log.epsilon if r.epsilon is None else r.epsilon for r in rows], float
            ),
            has_own_rates=np.array([r.alpha is not None or r.epsilon is not None for r in rows]),
            q=np.array([row.q for row in rows]),
        )

    @property
    def ends(self) -> Bools:
        """Whether an episode ends with this update."""
        return self.terminated | self.truncated

    def jumps(self) -> Longs:
        """The updates that do not start where the last one ended, although no episode ended."""
        return 1 + np.flatnonzero(~self.ends[:-1] & (self.state[1:] != self.next_state[:-1]))

    def following_actions(self) -> Longs:
        """The action that the agent took after each update, or UNKNOWN.

        A log may jump, because it comes from a replay buffer or does not mark its step cap. A row
        that starts in a state which the log jumps to may then follow the last row only by chance.
        """
        jumped_to = np.isin(self.state[1:], self.state[self.jumps()])
        return np.append(np.where(self.ends[:-1] | jumped_to, UNKNOWN, self.action[1:]), UNKNOWN)

    def updates_in_a_stale_state(self) -> Longs:
        """The jumps, if the state never changes within an episode although the agent moves.

        A replay buffer also jumps, but to many states. At its start it may repeat one move, so
        the agent must be seen to reach two different states.
        """
        stays = self.ends[:-1] | (self.state[1:] == self.state[:-1])
        reached = np.unique(self.next_state[self.next_state != self.state])
        return self.jumps() if stays.all() and len(reached) > 1 else np.empty(0, np.int64)

    def updates_with_an_action_not_taken(self) -> Longs:
        """The updates whose `next_action` differs from the action of the next row."""
        taken = self.following_actions()
        both_known = (taken != UNKNOWN) & (self.stated_action != UNKNOWN)
        return np.flatnonzero(both_known & (taken != self.stated_action))


def _step_sizes(log: UpdateLog) -> Floats:
    visits = Counter[tuple[StateName, ActionName]]()
    sizes = []
    for row in log.transitions:
        alpha = log.alpha
        if isinstance(alpha, AlphaByVisits):
            visits[row.state, row.action] += 1
            alpha = visits[row.state, row.action] ** -alpha.power
        sizes.append(alpha if row.alpha is None else row.alpha)
    return np.array(sizes, np.float64)
