"""Stepping many copies of a world at once, as Gymnasium's `SyncVectorEnv` does."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.kernel import kernel
from rlcore.refusal import Refusal
from rlcore.worlds.changes import must_restart
from rlcore.worlds.compiler import World
from rlcore.worlds.environment import (
    action_number,
    noise_generator,
    reset_required,
    unavailable_action,
)
from rlcore.worlds.table import TransitionTable, draw_outcome, draw_start

_CHUNK = 128  # How many random numbers are drawn from each generator at a time.
_BYTES_EACH = 8 * _CHUNK + 1200  # The memory of one seeded copy, including its generator.
_NO_NOISE = np.empty(0)


class _Draws:
    """One stream of random numbers for each copy. Unseeded copies share one generator."""

    def __init__(self, num_envs: int, fillers: list[Callable[..., object]]) -> None:
        self._fillers = fillers
        self._chunk = np.empty((num_envs, _CHUNK))
        self._refill()

    def draw(self) -> Floats:
        """(copies,) each copy's next random number."""
        if self._used == _CHUNK:
            self._refill()
        self._used += 1
        return self._chunk[:, self._used - 1].copy()

    def _refill(self) -> None:
        parts = self._chunk.reshape(len(self._fillers), -1)
        for fill, part in zip(self._fillers, parts, strict=True):
            fill(out=part)
        self._used = 0


class RandomNumbers(NamedTuple):
    """Copy `i` draws the numbers of a single environment whose seed is `seed + i`."""

    uniforms: _Draws
    normals: _Draws | None  # `None` if no reward is noisy.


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
        world.layout.check_step_cap(max_steps)
        self.world = world
        self._changes = deque(changes)
        self._is_noisy = any(each.layout.noise for _, each in [(0, world), *self._changes])
        self.num_envs = num_envs
        self.max_steps = world.layout.step_cap if max_steps is None else max_steps
        self.totals = np.zeros(4)  # Steps, finished episodes, successes and the sum of returns.
        kinds = (np.int32, np.float64, np.bool_, np.bool_, np.float64, np.int64, np.float64)
        self.latest = Steps._make(np.zeros(num_envs, kind) for kind in kinds)
        self._random: RandomNumbers | None = None

    @property
    def running(self) -> bool:
        return self._random is not None

    @property
    def nbytes(self) -> int:
        return self.num_envs * _BYTES_EACH * (1 + self._is_noisy)

    def random_numbers(self, seed: int | None) -> RandomNumbers:
        """New streams for `reset`. Seeding many is slow, so any thread may call this."""
        count = self.num_envs
        seeds = [None] if seed is None else range(seed, seed + count)
        uniforms = _Draws(count, [np.random.default_rng(each).random for each in seeds])
        if not self._is_noisy:
            return RandomNumbers(uniforms, None)
        normals = _Draws(count, [noise_generator(each).standard_normal for each in seeds])
        return RandomNumbers(uniforms, normals)

    def reset(self, random: RandomNumbers | None = None) -> Steps:
        """Start an episode in every copy. Without new random numbers, the old streams continue."""
        self._random = random or self._random or self.random_numbers(None)
        self.latest.truncated[:] = True
        return self.step([0] * self.num_envs)

    def step(self, actions: Sequence[int | str]) -> Steps:
        numbers = self._numbers(actions)
        if self._random is None:
            raise reset_required()
        self._check_available(numbers)
        uniforms, normals = self._random
        noise = _NO_NOISE
        if normals is not None and (deviation := self.world.layout.noise):
            noise = deviation * normals.draw()
        table, cap = self.world.table, self.world.truncates_at(self.max_steps)
        _step_all(table, cap, numbers, uniforms.draw(), noise, self.latest, self.totals)
        while self._changes and self.totals[0] >= self._changes[0][0] * self.num_envs:
            _, self.world = self._changes.popleft()
            self._leave_walls(uniforms.draw())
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
    noise: Floats,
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
        if len(noise):
            rewards[i] += noise[i]
        probability[i] = table.probability[outcome]
        steps[i] += 1
        returns[i] += rewards[i]
        terminated[i], truncated[i] = table.terminated[outcome], steps[i] == max_steps
        totals[0] += 1
        if terminated[i] or truncated[i]:
            totals[1] += 1
            totals[2] += terminated[i] and table.goal[states[i]]
            totals[3] += returns[i]
