"""The algorithms that a job can name, and the parameters that each one uses."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter

from rlcore.learning.spec import AlgorithmName, Parameters, value_type
from rlcore.view import View

Kind = Literal["learner", "planner", "baseline"]


class Entry(NamedTuple):
    title: str
    description: str
    kind: Kind = "learner"
    extras: tuple[str, ...] = ()  # The parameters that it has beyond those of its kind.

    @property
    def parameters(self) -> tuple[str, ...]:
        return (*_SHARED[self.kind], *self.extras)


_SHARED: dict[Kind, tuple[str, ...]] = {
    "learner": (
        "episodes",
        "gamma",
        "max_steps",
        "alpha",
        "epsilon",
        "initial_q",
        "snapshot_every",
    ),
    "planner": ("gamma", "max_steps", "max_iterations", "snapshot_every"),
    "baseline": ("episodes", "gamma", "max_steps"),
}

ALGORITHMS: dict[AlgorithmName, Entry] = {
    "q_learning": Entry("Q-learning", "Learns from the best next action, whichever it takes."),
    "sarsa": Entry("SARSA", "Learns from the next action that it takes, exploring included."),
    "expected_sarsa": Entry(
        "Expected SARSA", "Learns from the next actions, weighted by their chance of being taken."
    ),
    "double_q_learning": Entry(
        "Double Q-learning", "Lets one table choose and another value, to avoid overestimating."
    ),
    "monte_carlo": Entry(
        "Monte Carlo control",
        "Learns from whole returns, when each episode ends.",
        extras=("visits", "sample_average"),
    ),
    "n_step_sarsa": Entry(
        "n-step SARSA", "Adds up n rewards before it bootstraps.", extras=("n_steps",)
    ),
    "sarsa_lambda": Entry(
        "SARSA(λ)",
        "Passes each SARSA error back along eligibility traces.",
        extras=("trace_decay", "traces"),
    ),
    "q_lambda": Entry(
        "Watkins's Q(λ)",
        "Passes each Q-learning error back along traces, which exploring cuts.",
        extras=("trace_decay", "traces"),
    ),
    "dyna_q": Entry(
        "Dyna-Q",
        "Follows each Q-learning update with more from a learned model.",
        extras=("planning_steps",),
    ),
    "random": Entry("Random", "Takes every action equally often, and learns nothing.", "baseline"),
    "value_iteration": Entry(
        "Value iteration",
        "Backs up every state from the known table, starting from zero, until values settle.",
        "planner",
        ("theta",),
    ),
    "policy_iteration": Entry(
        "Policy iteration",
        "Evaluates a policy exactly and improves it, until it stays the same.",
        "planner",
    ),
}


@dataclass(frozen=True)
class Parameter(View):
    name: str
    description: str
    default_value: Any
    """`null` where the description says what happens without a value."""
    schema: dict[str, Any]
    """The JSON schema of a value, with no references."""


@dataclass(frozen=True)
class Algorithm(View):
    name: str
    title: str
    description: str
    kind: Kind
    parameters: list[Parameter]


@cache
def describe_algorithms() -> list[Algorithm]:
    """Every algorithm, with enough about its parameters to build a form."""
    defaults = Parameters().model_dump(mode="json")
    described = {
        name: Parameter(name, field.description or "", defaults[name], _schema(value_type(field)))
        for name, field in Parameters.model_fields.items()
    }
    return [
        Algorithm(
            name,
            entry.title,
            entry.description,
            entry.kind,
            [described[parameter] for parameter in entry.parameters],
        )
        for name, entry in ALGORITHMS.items()
    ]


def _schema(annotation: Any) -> dict[str, Any]:
    schema = TypeAdapter(annotation).json_schema()
    for schedule in schema.pop("$defs", {}).values():  # Only a rate has one: its second form.
        schema["anyOf"][1] = schedule
    return schema
