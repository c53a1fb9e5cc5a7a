"""Sessions, and their responses to reset and step, as the API shows them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from app.http.listing import Page
from app.layouts.views import ActionSpace, ObservationSpace
from rlcore.arrays import Longs
from rlcore.view import BoolColumn, FloatColumn, IntColumn, View, described_as


@dataclass
class Info(View):
    cell: tuple[int, int] | None
    """`[row, column]`, or `null` on a table that has no cell for this state."""
    steps: int
    """The number of steps in this episode so far."""
    prob: float
    """The probability of the outcome that happened; 1 after a reset."""


@dataclass
class MaskedInfo(Info):
    """`info` on a layout whose actions differ by state."""

    action_mask: Annotated[NDArray[np.int8], described_as(list[int])]
    """1 for each action that is available in the new state, and 0 for the others."""


@dataclass
class HiddenInfo(View):
    """`info` on an assignment, whose world is hidden."""

    steps: int


@dataclass
class HiddenMaskedInfo(HiddenInfo):
    action_mask: Annotated[NDArray[np.int8], described_as(list[int])]


@dataclass
class RoundInfo(HiddenInfo):
    """`info` on a `regret` assignment."""

    round: int
    """Which of the assignment's worlds is in force, from 0. A new round is a new problem."""


@dataclass
class RoundMaskedInfo(RoundInfo):
    action_mask: Annotated[NDArray[np.int8], described_as(list[int])]


AnyInfo = MaskedInfo | Info | RoundMaskedInfo | RoundInfo | HiddenMaskedInfo | HiddenInfo


@dataclass
class ResetResponse(View):
    observation: int
    info: AnyInfo


@dataclass
class StepResponse(View):
    observation: int
    reward: float
    terminated: bool
    truncated: bool
    info: AnyInfo


@dataclass
class VectorInfo(View):
    steps: Annotated[Longs, described_as(list[int])]
    prob: FloatColumn


@dataclass
class MaskedVectorInfo(VectorInfo):
    """`info` on a layout whose actions differ by state. It is sent even if not asked for."""

    action_mask: Annotated[NDArray[np.int8], described_as(list[list[int]])]


@dataclass
class VectorResetResponse(View):
    observations: IntColumn
    info: MaskedVectorInfo | VectorInfo | None


@dataclass
class VectorStepResponse(View):
    observations: IntColumn
    rewards: FloatColumn
    terminated: BoolColumn
    truncated: BoolColumn
    info: MaskedVectorInfo | VectorInfo | None


@dataclass(frozen=True)
class ChangeView(View):
    after_steps: int
    layout: str


@dataclass(frozen=True, kw_only=True)
class SessionSummary(View):
    id: str
    name: str | None
    layout: str | None
    """`null` while an assignment hides it. So are `successes` and `current_layout`."""
    world: int | str | None
    """Which world of a family, or else `null`. From 2⁵³ on, it is a string of digits."""
    assignment: str | None
    owner: str
    created_at: datetime
    max_steps: int
    num_envs: int | None
    """`null` unless it is a vector session."""
    reset_required: bool
    observation: int | None
    """Where the agent is, or where its last episode ended. `null` in a vector session."""
    episode_steps: int | None
    episode_return: float | None
    episodes: int
    """Finished episodes. `successes` and `mean_return` are over these."""
    successes: int | None
    mean_return: float | None
    steps: int
    """The number of steps in all episodes."""


@dataclass(frozen=True, kw_only=True)
class SessionView(SessionSummary):
    observation_space: ObservationSpace
    action_space: ActionSpace
    changes: list[ChangeView]
    current_layout: str | None
    """The layout in force. It differs from `layout` once one of `changes` has happened."""
    path: list[int]
    """The states of this episode so far, or the last 1,000 of them."""


@dataclass(frozen=True, kw_only=True)
class SessionList(Page):
    items: list[SessionSummary]
