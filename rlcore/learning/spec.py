"""The job spec: what to run on a layout, how many times, and which parameters to sweep."""

from types import GenericAlias, NoneType
from typing import Annotated, Any, Literal, get_args

from pydantic import ConfigDict, Field, create_model
from pydantic.fields import FieldInfo

from rlcore.learning.schedules import Exploration, Schedule, StepSize
from rlcore.spec import Flag, Integral, Name, Reward, Scalar, Seed, Several, Share, Spec
from rlcore.view import described_as
from rlcore.worlds.layout import GRID_NUMBERS, Layout

AlgorithmName = Literal[
    "q_learning",
    "sarsa",
    "expected_sarsa",
    "double_q_learning",
    "monte_carlo",
    "n_step_sarsa",
    "sarsa_lambda",
    "q_lambda",
    "dyna_q",
    "random",
    "value_iteration",
    "policy_iteration",
]

Count = Annotated[int, Field(strict=True, ge=1, le=2**31 - 1), Integral]


class Parameters(Spec):
    """What may differ between the variants of a job."""

    algorithm: Annotated[AlgorithmName, Scalar] = "q_learning"
    """A learner, a planner, or the `random` baseline."""
    episodes: Count = 500
    """Episodes in each run."""
    gamma: Share | None = None
    """The discount γ. By default, the layout's."""
    max_steps: Count | None = None
    """An episode's step cap, in training and in evaluation. By default the layout's, or 10,000."""
    alpha: StepSize = 0.1
    """The step size α: a number, or a schedule."""
    epsilon: Exploration = Schedule(start=1.0, end=0.05, fraction=0.8)
    """The chance ε of a random action: a number, or a schedule."""
    initial_q: Reward = 0.0
    """The value that every action starts with."""
    visits: Annotated[Literal["first", "every"], Scalar] = "first"
    """Whether only an episode's first visit to a state and action counts, or every one."""
    sample_average: Flag = False
    """Average all the returns seen, in place of stepping by `alpha`."""
    n_steps: Annotated[int, Field(strict=True, ge=1, le=1000), Integral] = 4
    """How many rewards an update adds up before it bootstraps."""
    trace_decay: Share = 0.9
    """λ: an eligibility trace fades by γλ at each step."""
    traces: Annotated[Literal["replacing", "accumulating"], Scalar] = "replacing"
    """Whether a visit sets its trace to 1, or adds 1 to it."""
    planning_steps: Annotated[int, Field(strict=True, ge=0, le=100_000), Integral] = 5
    """Updates from the learned model after each real step."""
    theta: Annotated[float, Field(strict=True, gt=0), Scalar] = 1e-10
    """Stop when a sweep's largest change is under this."""
    max_iterations: Count = 100_000
    """Stop after this many iterations, converged or not."""
    snapshot_every: Count | None = None
    """Episodes, or iterations, between snapshots. By default they are log-spaced."""


def value_type(field: FieldInfo) -> Any:
    """A field's type with its bounds, and without the `None` that stands for "not given"."""
    options = get_args(field.annotation)
    return options[0] if NoneType in options else field.rebuild_annotation()


def _sweep_model() -> type[Spec]:
    fields = Parameters.model_fields | {name: Layout.model_fields[name] for name in GRID_NUMBERS}
    lists: dict[str, Any] = {}
    for name, field in fields.items():
        values: Any = GenericAlias(list, (value_type(field),))
        optional = Annotated[values, Field(min_length=1), Several] | None
        lists[name] = (optional, Field(None, description=field.description))
    doc = "The values to try, for any of the job's parameters and the layout's numbers."
    return create_model("Sweep", __base__=Spec, __module__=__name__, __doc__=doc, **lists)


Sweep = _sweep_model()


class JobSpec(Parameters):
    """An experiment: one variant for each combination in `sweep`, and `runs` runs of each."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"layout": "obstacles-5x5"},
                {
                    "layout": "cliff-walking",
                    "episodes": 2000,
                    "seed": 0,
                    "runs": 100,
                    "epsilon": {"start": 0.3, "end": 0.05},
                    "sweep": {"algorithm": ["q_learning", "sarsa"], "alpha": [0.1, 0.5]},
                },
                {"layout": "slippery-5x5", "algorithm": "value_iteration"},
            ]
        }
    )

    layout: Name
    """The id of the layout to train on."""
    name: Name | None = None
    """A label of your own."""
    seed: Seed | None = None
    """Run i uses `seed + i`. A job without a seed is given one."""
    runs: Count = 1
    """Independent runs of each variant. A planner runs once."""
    sweep: Annotated[Spec, described_as(Sweep)] = Sweep()
    """Lists of values, such as `{"alpha": [0.1, 0.5], "slip": [0, 0.2]}`."""
