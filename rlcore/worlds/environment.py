"""Stepping through a table one action at a time, by Gymnasium's contract."""

from typing import NamedTuple

import numpy as np

from rlcore.refusal import Refusal, quoted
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
    listed = ", ".join(names[:10]) + (", …" if len(names) > 10 else "")
    detail = f"unknown action {quoted(action)}; use 0 to {len(names) - 1}, or a name: {listed}"
    raise Refusal("unknown_action", detail, "action")


def reset_required() -> Refusal:
    return Refusal("reset_required", "no episode is under way; reset to start one, then step")


class Environment:
    """Each reset and each step draws one uniform from `default_rng(seed)`, as Gymnasium does."""

    __slots__ = ("_names", "_rng", "max_steps", "running", "state", "steps", "world")

    def __init__(self, world: World, max_steps: int | None = None) -> None:
        self.world = world
        self.max_steps = world.layout.step_cap if max_steps is None else max_steps
        self.state = -1
        self.steps = 0
        self.running = False
        self._names = world.layout.actions
        self._rng = np.random.default_rng()

    def reset(self, seed: int | None = None) -> int:
        """Start an episode. Without a seed, the stream of random numbers goes on."""
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        table = self.world.table
        self.state = draw_start(table.starts, table.start_cumulative, self._rng.random())
        self.steps = 0
        self.running = True
        return self.state

    def step(self, action: int | str) -> Step:
        table = self.world.table
        row = self.state * table.n_actions + action_number(action, self._names)
        if not self.running:
            raise reset_required()
        outcome = draw_outcome(table.offsets, table.probability, row, self._rng.random())
        self.state = table.next_state.item(outcome)
        self.steps += 1
        terminated = table.terminated.item(outcome)
        truncated = self.steps == self.max_steps
        self.running = not (terminated or truncated)
        reward, probability = table.reward.item(outcome), table.probability.item(outcome)
        return Step(self.state, reward, terminated, truncated, probability)
