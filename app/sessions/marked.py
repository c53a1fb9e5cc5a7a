"""A live session on a `regret` assignment, where every step counts towards the mark.

The enrolment's gain always says how the student would do if they stopped now, and the random policy
took over. So an episode that is left unfinished, or lost in a crash, needs no further accounting.
"""

import time
from dataclasses import dataclass

from app.assignments.kinds.regret import Losses, losses_of
from app.assignments.numbering import actions_by_state, secret_start
from app.sessions.hidden import Hidden
from app.sessions.views import (
    HiddenInfo,
    ResetResponse,
    RoundInfo,
    RoundMaskedInfo,
    StepResponse,
)
from rlcore.arrays import Ints
from rlcore.refusal import Refusal
from rlcore.worlds.compiler import World, compile_layout
from rlcore.worlds.environment import Environment, reset_required
from rlcore.worlds.layout import Layout


@dataclass(frozen=True)
class Round:
    """One of a student's worlds, with what each choice in it loses."""

    index: int
    world: World
    losses: Losses
    world_actions: Ints  # (base states, actions)


def round_in(layout: Layout, world_number: int, key: bytes, index: int) -> Round:
    world = compile_layout(layout, world_number)
    actions = actions_by_state(key, index, layout.base_states, world.table.n_actions)
    return Round(index, world, losses_of(world), actions)


class Marked(Hidden):
    round: Round | None = None
    _episode = -1  # The number that the running episode has, or will have at its first step.

    @property
    def needs_round(self) -> bool:
        """Whether `enter` must be given the round in force, before the next reset."""
        return self.round is None or self.round.index != self.enrolment.round

    def enter(self, round: Round) -> None:
        self.abandon()
        self.round, self.world_actions = round, round.world_actions
        self.environment = Environment(round.world, self.environment.max_steps)

    def abandon(self) -> None:
        """Give up the running episode, if there is one."""
        if self.enrolment.playing is self:
            self.enrolment.playing = None

    def reset(self, seed: int | None) -> ResetResponse:
        """The start depends on the episode's number and on no seed, so nobody can choose it."""
        self.enrolment.assignment.check_open(self.person)
        self.abandon()
        self._episode = self.enrolment.next_episode
        start = secret_start(self.enrolment.key, self.environment.world.table, self._episode)
        self.start_episode(None, start)
        return ResetResponse(self.numbering.states.item(start), self.own_info(start))

    def step(self, action: int | str) -> StepResponse:
        self._check_step()
        assert self.round is not None
        enrolment, losses, t = self.enrolment, self.round.losses, self.environment.steps
        row, chosen = t * losses.stride + self.environment.state, self.world_action(action)
        step = self.advance(chosen)
        has_ended = step.terminated or step.truncated
        before = losses.of_random.item(row) if t else losses.from_start
        next_row = (t + 1) * losses.stride + step.observation
        after = 0.0 if has_ended else losses.of_random.item(next_row)
        if t == 0:
            enrolment.count(enrolment.assignment.episode_length or 1)
        enrolment.add_gain(before - losses.regrets.item(row, chosen) - after)
        enrolment.playing = None if has_ended else self
        return self.own_response(step)

    def _check_step(self) -> None:
        enrolment, environment = self.enrolment, self.environment
        enrolment.assignment.check_open(self.person)
        enrolment.check_deadline(time.time())
        if environment.running and enrolment.playing is self:
            return
        enrolment.check_budget()
        if not environment.running:
            raise reset_required()
        if environment.steps or self._episode != enrolment.next_episode:
            detail = "another of your sessions has begun an episode, and only one can run at a time"
            raise Refusal("reset_required", f"{detail}; reset to start the next")

    def own_info(self, state: int) -> HiddenInfo:
        assert self.round is not None
        if self.environment.world.action_masks is None:
            return RoundInfo(self.environment.steps, self.round.index)
        return RoundMaskedInfo(self.environment.steps, self.round.index, self.own_mask(state))
