"""Sessions while they are in memory.

Only the event loop touches one, and never across an `await`, so clients that step the same session
at once cannot corrupt it.
"""

import time
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from app.sessions.agents.recording import Recording
from app.sessions.specs import VectorStepSpec
from app.sessions.views import (
    Info,
    MaskedInfo,
    MaskedVectorInfo,
    ResetResponse,
    StepResponse,
    VectorInfo,
    VectorResetResponse,
    VectorStepResponse,
)
from rlcore.checker.tally import RESET, TERMINATED, TRUNCATED
from rlcore.worlds.environment import Environment, Step, action_number
from rlcore.worlds.vector import RandomNumbers, VectorEnvironment

_PATH_LENGTH = 1000
_RECORDED_ENVS = 16  # Recording every environment of a large vector session would slow it down.


class Totals(NamedTuple):
    steps: int
    episodes: int
    successes: int
    return_sum: float


class Single:
    __slots__ = (
        "_return_sum", "_steps", "_successes", "environment", "episode_return", "episodes",
        "owner", "path", "recording", "saved", "touched", "unsaved", "visits",
    )  # fmt: skip

    def __init__(
        self, owner: str, environment: Environment, saved: Totals, recording: Recording | None
    ) -> None:
        self.owner = owner
        self.recording = recording
        self.environment = environment
        self.saved = saved
        self.touched = time.monotonic()
        self.unsaved: list[tuple[float, int, bool]] = []  # Finished episodes, as in `EPISODE`.
        self.episode_return = 0.0
        self.path = deque[int](maxlen=_PATH_LENGTH)
        self.visits: dict[int, int] = {}
        self._steps, self.episodes, self._successes, self._return_sum = saved

    @property
    def totals(self) -> Totals:
        return Totals(self._steps, self.episodes, self._successes, self._return_sum)

    def reset(self, seed: int | None) -> ResetResponse:
        state = self.start_episode(seed)
        return ResetResponse(state, self._info(state, 1.0))

    def step(self, action: int | str) -> StepResponse:
        state, reward, terminated, truncated, probability = self.advance(action)
        return StepResponse(state, reward, terminated, truncated, self._info(state, probability))

    def start_episode(self, seed: int | None, start: int | None = None) -> int:
        """An episode that was still running is not recorded, because it never finished."""
        state = self.environment.reset(seed)
        if start is not None:
            state = self.environment.state = start
        self.episode_return = 0.0
        self.path.clear()
        self.visits = {}
        if self.recording is not None:
            self.recording.events.append(RESET)
        self._arrive(state)
        return state

    def advance(self, action: int | str) -> Step:
        """Take a step, and record it."""
        environment, recording = self.environment, self.recording
        last_state = environment.state
        state, reward, terminated, truncated, _ = step = environment.step(action)
        if recording is not None:
            world = environment.world
            if isinstance(action, str):
                action = action_number(action, world.layout.actions)
            recording.events.append(last_state * world.table.n_actions + action)
            if terminated or truncated:
                recording.events.append(TERMINATED if terminated else TRUNCATED)
            if world is not recording.world:
                recording.continue_in(world)
        self._steps += 1
        self.episode_return += reward
        if terminated or truncated:
            success = terminated and environment.world.table.goal.item(state)
            self.unsaved.append((self.episode_return, environment.steps, success))
            self.episodes += 1
            self._successes += success
            self._return_sum += self.episode_return
        self._arrive(state)
        return step

    def _arrive(self, state: int) -> None:
        self.path.append(state)
        self.visits[state] = self.visits.get(state, 0) + 1

    def _info(self, state: int, probability: float) -> Info:
        world, steps = self.environment.world, self.environment.steps
        if world.action_masks is None:
            return Info(world.cell(state), steps, probability)
        return MaskedInfo(world.cell(state), steps, probability, world.action_masks[state])


class Vector:
    def __init__(
        self, owner: str, environment: VectorEnvironment, saved: Totals, recording: Recording | None
    ) -> None:
        self.owner = owner
        self.recording = recording
        self.environment = environment
        self.saved = saved
        self.touched = time.monotonic()
        environment.totals[:] = saved

    @property
    def totals(self) -> Totals:
        steps, episodes, successes, return_sum = self.environment.totals.tolist()
        return Totals(int(steps), int(episodes), int(successes), return_sum)

    def reset(self, random: RandomNumbers | None, info: bool) -> VectorResetResponse:
        latest = self.environment.reset(random)
        return VectorResetResponse(latest.observations, self._info(info))

    def step(self, spec: VectorStepSpec) -> VectorStepResponse:
        before = [column[:_RECORDED_ENVS].tolist() for column in self.environment.latest[:4]]
        latest = self.environment.step(spec.actions)
        if self.recording is not None:
            self._record(self.recording, before, spec.actions)
        return VectorStepResponse(*latest[:4], self._info(spec.info))

    def _record(
        self, recording: Recording, before: list[list[Any]], actions: Sequence[int | str]
    ) -> None:
        """The first environments' steps go into one stream, so no episode's regret is known."""
        world, events = self.environment.world, recording.events
        n_actions, terminates = world.table.n_actions, self.environment.latest.terminated
        steps = zip(*before, actions, terminates[:_RECORDED_ENVS].tolist(), strict=False)
        for state, _, was_terminated, was_truncated, action, terminated in steps:
            if not (was_terminated or was_truncated):  # Otherwise this step was a reset.
                if isinstance(action, str):
                    action = action_number(action, world.layout.actions)
                events.append(state * n_actions + action)
                if terminated:
                    events.append(TERMINATED)
        if world is not recording.world:
            recording.continue_in(world)

    def _info(self, wanted: bool) -> VectorInfo | None:
        latest, masks = self.environment.latest, self.environment.world.action_masks
        if masks is not None:
            return MaskedVectorInfo(latest.steps, latest.probability, masks[latest.observations])
        return VectorInfo(latest.steps, latest.probability) if wanted else None
