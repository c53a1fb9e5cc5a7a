"""A live session on an assignment. The agent sees only its own numbers for states and actions."""

import numpy as np

from app.assignments.numbering import Numbering, mixed_seed
from app.assignments.state import Enrolment
from app.person import Person
from app.sessions.agents.recording import Recording
from app.sessions.live import Single, Totals
from app.sessions.views import HiddenInfo, HiddenMaskedInfo, ResetResponse, StepResponse
from rlcore.worlds.environment import Environment, action_number, unavailable_action


class Hidden(Single):
    """Inside, it is an ordinary session, so the teacher sees its work in the world's numbering.

    Its responses are built from the renumbered state alone, and its errors from the student's own
    numbers. Whatever else an ordinary response holds cannot reach the student.
    """

    __slots__ = ("_names", "_person", "_world_actions", "enrolment", "numbering")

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
        self._person, self.enrolment, self.numbering = person, enrolment, numbering
        self._world_actions: list[int] = np.argsort(numbering.actions).tolist()
        self._names = [str(action) for action in range(len(numbering.actions))]

    def reset(self, seed: int | None) -> ResetResponse:
        self.enrolment.assignment.check_open(self._person)
        state = self.start_episode(None if seed is None else mixed_seed(self.enrolment.key, seed))
        return ResetResponse(self.numbering.states.item(state), self._own_info(state))

    def step(self, action: int | str) -> StepResponse:
        self.enrolment.check_step(self._person)
        own_action, environment = action_number(action, self._names), self.environment
        if (masks := environment.world.action_masks) is not None and environment.running:
            mask = masks[environment.state, self._world_actions]
            if not mask[own_action]:
                raise unavailable_action(mask, self.numbering.states[environment.state], own_action)
        state, reward, terminated, truncated, _ = self.advance(self._world_actions[own_action])
        self.enrolment.count_step()
        own_state = self.numbering.states.item(state)
        return StepResponse(own_state, reward, terminated, truncated, self._own_info(state))

    def _own_info(self, state: int) -> HiddenInfo:
        masks, steps = self.environment.world.action_masks, self.environment.steps
        if masks is None:
            return HiddenInfo(steps)
        return HiddenMaskedInfo(steps, masks[state, self._world_actions])
