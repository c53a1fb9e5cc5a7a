"""Stepping through a table one action at a time, as a Gymnasium environment does."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlcore.refusal import Refusal, quoted
from rlcore.worlds.changes import must_restart
from rlcore.worlds.compiler import World
from rlcore.worlds.table import draw_outcome, draw_start


class Step(NamedTuple):
    observation: int
    reward: float
    terminated: bool
    truncated: bool
    probability: float


def action_number(action: int | str, names: list[str]) -> int:
    """The number of an action that is given by number or by name."""
    if isinstance(action, str):
        if action in names:
            return names.index(action)
    elif 0 <= action < len(names):
        return action
    listed = _first_few(names)
    detail = f"unknown action {quoted(action)}; use 0 to {len(names) - 1}, or a name: {listed}"
    raise Refusal("unknown_action", detail, "action")


def unavailable_action(mask: ArrayLike, state: int, action: int) -> Refusal:
    available = _first_few([str(each) for each in np.flatnonzero(mask)])
    detail = (
        f"action {action} is not available in state {state}; the available actions are "
        f"{available}, as `info.action_mask` shows"
    )
    return Refusal("unavailable_action", detail, "action")


def _first_few(names: list[str]) -> str:
    return ", ".join(names[:10]) + (", …" if len(names) > 10 else "")


def reset_required() -> Refusal:
    return Refusal("reset_required", "no episode is running; reset to start one, then step")


def noise_generator(seed: int | None) -> np.random.Generator:
    """The noise of rewards has its own generator, so that it does not change an episode's path."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[0]))


class Environment:
    """Each reset and each step draws one number from `default_rng(seed)`, as Gymnasium does.

    In a world with `reward_noise`, each also draws one from `noise_generator(seed)`.
    """

    __slots__ = (
        "_names", "_noise", "_noise_rng", "_rng", "_seed", "max_steps", "running", "state", "steps",
        "world",
    )  # fmt: skip

    def __init__(self, world: World, max_steps: int | None = None) -> None:
        world.layout.check_step_cap(max_steps)
        self.world, self._noise = world, world.layout.noise
        self.max_steps = world.layout.step_cap if max_steps is None else max_steps
        self.state = -1
        self.steps = 0
        self.running = False
        self._names = world.layout.actions
        self._rng = np.random.default_rng()
        self._seed: int | None = None
        self._noise_rng: np.random.Generator | None = None  # It is made when it is first needed.

    def reset(self, seed: int | None = None) -> int:
        """Start an episode. Without a seed, the stream of random numbers continues."""
        if seed is not None:
            self._rng = np.random.default_rng(seed)
            self._seed, self._noise_rng = seed, None
        self._move_to_a_start()
        if self._noise:
            self._draw_noise()  # This keeps it in step with a copy in a vector environment.
        self.steps = 0
        self.running = True
        return self.state

    def use_generator(self, generator: np.random.Generator) -> None:
        """Draw from this generator, until a reset gives a seed."""
        self._rng = generator
        if self._noise:
            self._noise_rng = noise_generator(int(generator.integers(2**53)))

    def _draw_noise(self) -> float:
        self._noise_rng = self._noise_rng or noise_generator(self._seed)
        return self._noise * self._noise_rng.standard_normal()

    def _move_to_a_start(self) -> None:
        table = self.world.table
        self.state = draw_start(table.starts, table.start_cumulative, self._rng.random())

    def step(self, action: int | str) -> Step:
        """Take an action. A refused action changes nothing, and uses no random number."""
        table, masks = self.world.table, self.world.action_masks
        action = action_number(action, self._names)
        row = self.state * table.n_actions + action
        if not self.running:
            raise reset_required()
        if masks is not None and not masks.item(row):
            raise unavailable_action(masks[self.state], self.state, action)
        outcome = draw_outcome(table.offsets, table.probability, row, self._rng.random())
        self.state = table.next_state.item(outcome)
        self.steps += 1
        terminated = table.terminated.item(outcome)
        truncated = self.steps == self.max_steps and self.world.truncates_at(self.max_steps) > 0
        self.running = not (terminated or truncated)
        reward, probability = table.reward.item(outcome), table.probability.item(outcome)
        if self._noise:
            reward += self._draw_noise()
        return Step(self.state, reward, terminated, truncated, probability)


class ChangingEnvironment(Environment):
    """An environment whose world is replaced after given numbers of steps.

    `total_steps` have been taken already. `changes` holds each later number of steps with the world
    that follows it, in order.
    """

    __slots__ = ("_changes", "_total_steps")

    def __init__(
        self,
        world: World,
        max_steps: int | None,
        changes: Iterable[tuple[int, World]],
        total_steps: int = 0,
    ) -> None:
        super().__init__(world, max_steps)
        self._changes = deque(changes)
        self._total_steps = total_steps

    def step(self, action: int | str) -> Step:
        step = super().step(action)
        self._total_steps += 1
        if self._changes and self._changes[0][0] == self._total_steps:
            _, self.world = self._changes.popleft()
            self._noise = self.world.layout.noise
            table = self.world.table
            if self.running and must_restart(table.offsets, table.n_actions, self.state):
                self._move_to_a_start()
                return step._replace(observation=self.state)
        return step
