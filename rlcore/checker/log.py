"""The spec of a student's log of updates."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from rlcore.refusal import Refusal
from rlcore.spec import MAX_SEED, Integral, Number, Reward, Scalar, Several, Share, Spec
from rlcore.worlds.outcomes import MAX_ACTIONS

State = Annotated[int, Field(strict=True, ge=0, le=MAX_SEED), Integral]
Action = Annotated[int, Field(strict=True, ge=0, le=MAX_ACTIONS), Integral]
LoggedFlag = Annotated[bool, Scalar]  # Many programs print a flag as 0 or 1.


class Transition(Spec):
    """One step, and the value that the student's code stored after it."""

    state: State
    action: Action
    reward: Reward
    next_state: State
    terminated: LoggedFlag = False
    truncated: LoggedFlag = False
    next_action: Action | None = None
    """The action chosen in `next_state`. By default, that of the episode's next transition."""
    q: Number
    """Q(state, action) after the update."""


class UpdateLog(Spec):
    """Every update that a learner made, in order, from its first."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "algorithm": "q_learning",
                    "alpha": 0.5,
                    "gamma": 0.9,
                    "n_actions": 4,
                    "transitions": [
                        {
                            "state": 1,
                            "action": 3,
                            "reward": 1,
                            "next_state": 2,
                            "q": 0.5,
                            "terminated": True,
                        },
                        {"state": 0, "action": 3, "reward": 0, "next_state": 1, "q": 0.25},
                    ],
                }
            ]
        }
    )

    algorithm: Annotated[Literal["q_learning", "sarsa"], Scalar] = "q_learning"
    alpha: Share
    gamma: Share
    initial_q: Reward = 0.0
    """The value of every entry before the first update."""
    n_actions: Annotated[int, Field(strict=True, ge=1, le=MAX_ACTIONS), Integral] | None = None
    """The width of the Q-table. Needed only if the log does not take every action."""
    decimals: Annotated[int, Field(strict=True, ge=0, le=20), Integral] | None = None
    """What `q` was rounded to. By default, as many as the log shows, and at least 2."""
    transitions: Annotated[list[Transition], Field(min_length=1), Several]

    def actions_taken(self) -> set[int]:
        chosen = {step.next_action for step in self.transitions if not step.terminated}
        return {step.action for step in self.transitions} | {a for a in chosen if a is not None}

    def next_actions(self) -> list[int | None]:
        """The action that follows each transition, where the log tells it."""
        actions = [step.next_action for step in self.transitions]
        for index, following in enumerate(self.transitions[1:]):
            step = self.transitions[index]
            goes_on = not (step.terminated or step.truncated) and step.next_state == following.state
            if actions[index] is None and goes_on:
                actions[index] = following.action
        return actions

    @model_validator(mode="after")
    def _check_the_number_of_actions(self) -> Self:
        if self.n_actions is not None and (taken := len(self.actions_taken())) > self.n_actions:
            detail = f"the log takes {taken} different actions, so `n_actions` is at least {taken}"
            raise Refusal("bad_log", detail, "n_actions")
        return self
