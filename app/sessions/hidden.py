"""A live session on an assignment. The agent sees only its own numbers for states and actions."""

import numpy as np
from numpy.typing import NDArray

from app.assignments.numbering import Numbering, secret_start
from app.assignments.state import Enrolment
from app.person import Person
from app.sessions.agents.recording import Recording
from app.sessions.live import Single, Totals
from app.sessions.views import HiddenInfo, HiddenMaskedInfo, ResetResponse, StepResponse
from rlcore.arrays import Ints
from rlcore.worlds.environment import Environment, Step, action_number, unavailable_action


class Hidden(Single):
    """Inside, it is an ordinary session, so the teacher sees its work in the world's numbering.

    Its responses are built from the renumbered state alone, and its errors from the student's own
    numbers. Whatever else an ordinary response holds cannot reach the student.
    """

    __slots__ = ("_names", "enrolment", "numbering", "person", "world_actions")

    def __init__(
        self,
        person: Person,
        enrolment: Enrolment,
        numbering: Numbering,
        environment: Environment,
        saved: Totals,
        recording: Recording | None,
    ) -> None:
        super().__init__(enrolment.person_id, environment, saved, recording)
        self.person, self.enrolment, self.numbering = person, enrolment, numbering
        # The world's action for each of the student's. A state's row is its number modulo the rows.
        self.world_actions: Ints = np.argsort(numbering.actions).astype(np.int32)[None]
        self._names = [str(action) for action in range(len(numbering.actions))]

    def reset(self, seed: int | None) -> ResetResponse:
        """A seed fixes only the start. Otherwise two actions could be tried on the same noise."""
        self.enrolment.assignment.check_open(self.person)
        key, table = self.enrolment.key, self.environment.world.table
        state = self.start_episode(None, None if seed is None else secret_start(key, table, seed))
        return ResetResponse(self.numbering.states.item(state), self.own_info(state))

    def step(self, action: int | str) -> StepResponse:
        self.enrolment.assignment.check_open(self.person)
        self.enrolment.check_budget()
        step = self.advance(self.world_action(action))
        self.enrolment.count(1)
        return self.own_response(step)

    def world_action(self, action: int | str) -> int:
        """The world's number for a student's action, if it is available in the present state."""
        own_action, state = action_number(action, self._names), self.environment.state
        if self.environment.world.action_masks is not None and self.environment.running:
            mask = self.own_mask(state)
            if not mask[own_action]:
                raise unavailable_action(mask, self.numbering.states[state], own_action)
        return self.world_actions.item(state % len(self.world_actions), own_action)

    def own_response(self, step: Step) -> StepResponse:
        state, reward, terminated, truncated, _ = step
        own_state = self.numbering.states.item(state)
        return StepResponse(own_state, reward, terminated, truncated, self.own_info(state))

    def own_info(self, state: int) -> HiddenInfo:
        if self.environment.world.action_masks is None:
            return HiddenInfo(self.environment.steps)
        return HiddenMaskedInfo(self.environment.steps, self.own_mask(state))

    def own_mask(self, state: int) -> NDArray[np.int8]:
        masks = self.environment.world.action_masks
        assert masks is not None
        mask: NDArray[np.int8] = masks[state, self.world_actions[state % len(self.world_actions)]]
        return mask
