"""The job spec: what to run on a layout, how many times, and which parameters to sweep."""

from functools import cache
from types import GenericAlias, NoneType
from typing import Annotated, Any, Literal, get_args

from pydantic import ConfigDict, Field, TypeAdapter, WrapValidator, create_model
from pydantic.fields import FieldInfo

from rlcore.learning.declared import is_users
from rlcore.learning.layout_numbers import LAYOUT_NUMBERS
from rlcore.learning.registry import (
    DEFAULT_ALGORITHM,
    Algorithm,
    Algorithms,
    built_in_algorithms,
)
from rlcore.spec import Integral, Many, Name, Scalar, Seed, Several, Share, Spec
from rlcore.statistics.curves import Curve
from rlcore.statistics.metrics import METRICS, OPTIONAL_METRICS
from rlcore.statistics.outputs import output_names
from rlcore.worlds.changes import Changes
from rlcore.worlds.families.kinds import WorldNumber
from rlcore.worlds.layout import GRID_NUMBERS

Count = Annotated[int, Field(strict=True, ge=1, le=2**31 - 1), Integral]
_TAKEN_NAMES = {
    *Curve.__dataclass_fields__,
    *("bands", "variant", "params", "label", "run", "seed", "world", "complete"),
    *("results", "snapshots", "q", "values", "probabilities", "actions"),
}


class JobParameters(Spec):
    """The parameters that belong to the job, and not to one algorithm. All can be swept."""

    episodes: Count = 500
    """Episodes in each run."""
    total_steps: Count | None = None
    """Instead of `episodes`: each run stops after exactly this many steps."""
    gamma: Share | None = None
    """The discount γ. By default, the layout's."""
    max_steps: Count | None = None
    """An episode's step cap, in training and in evaluation. By default the layout's, or 10,000."""
    snapshot_every: Count | None = None
    """Episodes, steps or iterations between snapshots. By default, the gaps between them grow."""


_JOB_PARAMETERS = tuple(JobParameters.model_fields)


def job_parameters(algorithm: Algorithm) -> list[str]:
    """The `JobParameters` that an algorithm uses."""
    unused = ["episodes", "total_steps"] if algorithm.planner else []
    if not output_names(algorithm.produces):
        unused.append("snapshot_every")
    return [name for name in _JOB_PARAMETERS if name not in unused]


def metrics_of(algorithm: Algorithm) -> list[str]:
    """The metrics that a job may ask of an algorithm. A user's variables are among them."""
    return [
        name
        for name in ([] if algorithm.planner else OPTIONAL_METRICS)
        if METRICS[name].applies(algorithm.produces)
        if METRICS[name].variable in (None, *algorithm.variables)
    ] + [name for name in algorithm.variables if algorithm.digest and is_free_name(name)]


def is_free_name(variable: str) -> bool:
    """Whether a variable's curve can have its name, in a response and among the stored arrays."""
    return variable not in _TAKEN_NAMES and not variable.startswith(("snapshot_", "table_"))


class Experiment(JobParameters):
    """The fields of a job that do not depend on which algorithms there are."""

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
    """Independent runs of each variant. A planner runs once on each world."""
    world: WorldNumber | None = None
    """The one world of a family that all the runs have. By default, run i has world `seed + i`."""
    changes: Changes = Field([])
    """Other layouts that take over during each run. The learner is not told."""
    metrics: list[str] = Field([])  # `job_spec` gives this and `sweep` their full types.
    keep: Many[Name] = Field([])
    """Tables of the learner to store, at each run's end and at the first run's snapshots."""
    sweep: Spec | list[Spec] = Spec()


RESERVED_NAMES = {*Experiment.model_fields, *GRID_NUMBERS, "algorithm", "budget", "compiled"}
RESERVED_NAMES -= {"keep", "world"}  # A user's learner that declares one of these keeps it.


def value_type(field: FieldInfo) -> Any:
    """A field's type with its bounds, and without the `None` that stands for "not given"."""
    options = get_args(field.annotation)
    return options[0] if NoneType in options else field.rebuild_annotation()


def job_spec(algorithms: Algorithms) -> type[Experiment]:
    """The spec of a job that may name any of these algorithms, with all their parameters."""
    own = [each for each in algorithms.values() if each.digest]
    variables = tuple(dict.fromkeys(name for each in own for name in each.variables))
    return _job_spec(tuple((each.name, _own_parameters(each)) for each in own), variables)


def _own_parameters(algorithm: Algorithm) -> tuple[str, ...]:
    """The parameters that a user's learner does not inherit. Without its code, all may be."""
    if algorithm.code is None:
        return tuple(algorithm.defaults)
    return tuple(name for name, each in algorithm.parameters().items() if is_users(each.owner))


@cache
def _job_spec(
    own: tuple[tuple[str, tuple[str, ...]], ...], variables: tuple[str, ...]
) -> type[Experiment]:
    names: Any = (*built_in_algorithms(), *(name for name, _ in own))
    about = "A learner, a planner, or the `random` baseline."
    fields: dict[str, tuple[Any, Any, str]] = {
        "algorithm": (Annotated[Literal[names], Scalar], DEFAULT_ALGORITHM, about)
    }
    for algorithm in built_in_algorithms().values():
        for name, each in algorithm.parameters().items():
            fields.setdefault(name, (each.validated, each.default, each.description))
    for name in (name for _, parameters in own for name in parameters):
        fields[name] = (Any, None, "")  # Each class checks these itself, when the job is planned.

    shared = JobParameters.model_fields | LAYOUT_NUMBERS
    swept = {name: (value_type(field), field.description or "") for name, field in shared.items()}
    swept |= {name: (kind, about) for name, (kind, _, about) in fields.items()}
    sweep = create_model(
        "Sweep",
        __base__=Spec,
        __doc__="The values to try, for any of the job's parameters and the layout's numbers.",
        **{name: _list_of(*each) for name, each in swept.items()},
    )
    about = (
        'Lists of values, such as `{"alpha": [0.1, 0.5], "slip": [0, 0.2]}`. '
        "Or a list of such sweeps, whose variants follow one another."
    )
    fields["sweep"] = (_one_or_a_list(sweep), sweep(), about)
    metric: Any = Literal[*OPTIONAL_METRICS, *variables]
    about = "More curves: exact measures, or your learner's variables. Prediction has `errors`."
    fields["metrics"] = (Many[Annotated[metric, Scalar]], [], about)
    return create_model(
        "JobSpec",
        __base__=Experiment,
        __doc__="An experiment: a variant for each combination in `sweep`, and `runs` of each.",
        **{name: _field(*each) for name, each in fields.items()},
    )


def _one_or_a_list(sweep: Any) -> Any:
    """An error describes only the form that the user gave. R writes `[]` for no sweep."""
    sweeps = TypeAdapter[Any](Annotated[list[sweep], Field(fail_fast=True, max_length=10_000)])

    def check(value: Any, _as_any_form: Any) -> Any:
        is_list = isinstance(value, list | tuple) and value
        return sweeps.validate_python(value) if is_list else sweep.model_validate(value)

    return Annotated[sweep | list[sweep], WrapValidator(check)]


def _field(annotation: Any, default: Any, description: str) -> Any:
    return annotation, Field(default, description=description)


def _list_of(annotation: Any, description: str) -> Any:
    values: Any = GenericAlias(list, (annotation,))
    return _field(Annotated[values, Field(min_length=1), Several] | None, None, description)
