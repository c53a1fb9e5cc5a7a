"""Stepping many copies of a world at once, as Gymnasium's `SyncVectorEnv` does."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.kernel import kernel
from rlcore.refusal import Refusal
from rlcore.worlds.changes import must_restart
from rlcore.worlds.compiler import World
from rlcore.worlds.environment import action_number, reset_required, unavailable_action
from rlcore.worlds.table import TransitionTable, draw_outcome, draw_start

_CHUNK = 128  # How many random numbers are drawn from each generator at a time.
BYTES_EACH = 8 * _CHUNK + 1200  # The memory of one seeded copy, including its generator.


class Uniforms:
    """Copy `i` draws from `default_rng(seed + i)`. Each reset and each step takes one number."""

    def __init__(self, num_envs: int, seed: int | None = None) -> None:
        seeds = [None] if seed is None else range(seed, seed + num_envs)
        self._rngs = [np.random.default_rng(each) for each in seeds]  # Unseeded copies share one.
        self._chunk = np.empty((num_envs, _CHUNK))
        self._refill()

    def draw(self) -> Floats:
        """(copies,) each copy's next random number, uniform in [0, 1)."""
        if self._used == _CHUNK:
            self._refill()
        self._used += 1
        return self._chunk[:, self._used - 1].copy()

    def _refill(self) -> None:
        for rng, part in zip(self._rngs, self._chunk.reshape(len(self._rngs), -1), strict=True):
            rng.random(out=part)
        self._used = 0


class Steps(NamedTuple):
    """The latest step of every copy. The next step overwrites these arrays."""

    observations: Ints
    rewards: Floats
    terminated: Bools
    truncated: Bools
    probability: Floats
    steps: Longs  # `steps` and `returns` cover each copy's current episode.
    returns: Floats


class VectorEnvironment:
    """Many copies of a world. After a copy's episode ends, its next step only resets it.

    `changes` holds each number of steps with the world that follows it, in order. A change happens
    to all copies at once, when their mean number of steps reaches that number.
    """

    def __init__(
        self,
        world: World,
        num_envs: int,
        max_steps: int | None = None,
        changes: Iterable[tuple[int, World]] = (),
    ) -> None:
        self.world = world
        self._changes = deque(changes)
        self.num_envs = num_envs
        self.max_steps = world.layout.step_cap if max_steps is None else max_steps
        self.totals = np.zeros(4)  # Steps, finished episodes, successes and the sum of returns.
        kinds = (np.int32, np.float64, np.bool_, np.bool_, np.float64, np.int64, np.float64)
        self.latest = Steps._make(np.zeros(num_envs, kind) for kind in kinds)
        self._uniforms: Uniforms | None = None

    @property
    def running(self) -> bool:
        return self._uniforms is not None

    def reset(self, uniforms: Uniforms | None = None) -> Steps:
        """Start an episode in every copy. Without new uniforms, the old streams continue."""
        self._uniforms = uniforms or self._uniforms or Uniforms(self.num_envs)
        self.latest.truncated[:] = True
        return self.step([0] * self.num_envs)

    def step(self, actions: Sequence[int | str]) -> Steps:
        numbers = self._numbers(actions)
        if self._uniforms is None:
            raise reset_required()
        self._check_available(numbers)
        uniforms = self._uniforms.draw()
        _step_all(self.world.table, self.max_steps, numbers, uniforms, self.latest, self.totals)
        while self._changes and self.totals[0] >= self._changes[0][0] * self.num_envs:
            _, self.world = self._changes.popleft()
            self._leave_walls(self._uniforms.draw())
        return self.latest

    def _leave_walls(self, uniforms: Floats) -> None:
        table, states = self.world.table, self.latest.observations
        running = ~(self.latest.terminated | self.latest.truncated)
        for copy in np.flatnonzero(running & must_restart(table.offsets, table.n_actions, states)):
            states[copy] = draw_start(table.starts, table.start_cumulative, uniforms[copy])

    def _check_available(self, actions: Longs) -> None:
        if (masks := self.world.action_masks) is None:
            return
        states, latest = self.latest.observations, self.latest
        allowed = masks[states, actions] | latest.terminated | latest.truncated
        if not allowed.all():
            copy = int(allowed.argmin())
            refusal = unavailable_action(masks[states[copy]], states[copy], actions[copy])
            raise Refusal(refusal.code, f"environment {copy}: {refusal.detail}", "actions")

    def _numbers(self, actions: Sequence[int | str]) -> Longs:
        if len(actions) != self.num_envs:
            detail = f"there are {len(actions)} actions; give one for each of {self.num_envs} envs"
            raise Refusal("invalid_field", detail, "actions")
        names = self.world.layout.actions
        numbered = {action: action_number(action, names) for action in set(actions)}
        return np.fromiter(map(numbered.__getitem__, actions), np.int64, len(actions))


@kernel
def _step_all(
    table: TransitionTable,
    max_steps: int,
    actions: Longs,
    uniforms: Floats,
    latest: Steps,
    totals: Floats,
) -> None:
    states, rewards, terminated, truncated, probability, steps, returns = latest
    for i in range(len(states)):
        if terminated[i] or truncated[i]:
            states[i] = draw_start(table.starts, table.start_cumulative, uniforms[i])
            rewards[i], probability[i], steps[i], returns[i] = 0.0, 1.0, 0, 0.0
            terminated[i] = truncated[i] = False
            continue
        row = states[i] * table.n_actions + actions[i]
        outcome = draw_outcome(table.offsets, table.probability, row, uniforms[i])
        states[i], rewards[i] = table.next_state[outcome], table.reward[outcome]
        probability[i] = table.probability[outcome]
        steps[i] += 1
        returns[i] += rewards[i]
        terminated[i], truncated[i] = table.terminated[outcome], steps[i] == max_steps
        totals[0] += 1
        if terminated[i] or truncated[i]:
            totals[1] += 1
            totals[2] += terminated[i] and table.goal[states[i]]
            totals[3] += returns[i]
