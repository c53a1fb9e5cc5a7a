"""Sessions, and their answers to reset and step, as the API shows them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from app.http.listing import Page
from rlcore.arrays import Longs
from rlcore.view import BoolColumn, FloatColumn, IntColumn, View, described_as


@dataclass
class Info(View):
    cell: tuple[int, int] | None
    """`[row, column]`, or `null` on a layout given as a table."""
    steps: int
    """In this episode so far."""
    prob: float
    """The probability of the outcome that happened; 1 after a reset."""


@dataclass
class ResetResponse(View):
    observation: int
    info: Info


@dataclass
class StepResponse(View):
    observation: int
    reward: float
    terminated: bool
    truncated: bool
    info: Info


@dataclass
class VectorInfo(View):
    steps: Annotated[Longs, described_as(list[int])]
    prob: FloatColumn


@dataclass
class VectorResetResponse(View):
    observations: IntColumn
    info: VectorInfo | None


@dataclass
class VectorStepResponse(View):
    observations: IntColumn
    rewards: FloatColumn
    terminated: BoolColumn
    truncated: BoolColumn
    info: VectorInfo | None


@dataclass(frozen=True)
class ObservationSpace(View):
    n: int


@dataclass(frozen=True)
class ActionSpace(View):
    n: int
    names: list[str]


@dataclass(frozen=True, kw_only=True)
class SessionSummary(View):
    id: str
    name: str | None
    layout: str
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
    successes: int
    mean_return: float | None
    steps: int
    """In all."""


@dataclass(frozen=True, kw_only=True)
class SessionView(SessionSummary):
    observation_space: ObservationSpace
    action_space: ActionSpace
    path: list[int]
    """The states of this episode so far: its last 1,000 at the most."""


@dataclass(frozen=True, kw_only=True)
class SessionList(Page):
    items: list[SessionSummary]
