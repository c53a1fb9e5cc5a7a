"""The algorithms as the API describes them, with enough about each parameter to build a form."""

import inspect
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from rlcore.learning.registry import Algorithm, Algorithms, Kind, validator
from rlcore.learning.spec import JobParameters, job_parameters, metrics_of, value_type
from rlcore.view import View


@dataclass(frozen=True)
class Condition(View):
    parameter: str
    value: Any
    default_value: Any
    """The default of the parameter that has this condition, when the condition holds."""


@dataclass(frozen=True)
class ParameterView(View):
    name: str
    description: str
    default_value: Any
    """`null` if there is no default, or if the default settings do not use the parameter."""
    schema: dict[str, Any]
    """The JSON schema of a value, with no references."""
    only_with: Condition | None = None
    """The value that another parameter must have for this one to be used."""


@dataclass(frozen=True)
class AlgorithmView(View):
    name: str
    title: str
    description: str
    kind: Kind
    parameters: list[ParameterView]
    metrics: list[str]
    """The `metrics` that a job may ask of it."""
    tables: list[str]
    """The tables that a job may `keep`."""
    is_linear: bool
    """Whether it sees states only through `features`."""
    has_q: bool
    """Whether its results include a Q-table."""
    digest: str | None
    """A digest of the source of a user's own learner; `null` for a built-in algorithm."""


def describe_algorithms(algorithms: Algorithms) -> list[AlgorithmView]:
    shared = {
        name: ParameterView(
            name, field.description or "", field.default, _schema(TypeAdapter(value_type(field)))
        )
        for name, field in JobParameters.model_fields.items()
    }
    return [
        AlgorithmView(
            name=algorithm.name,
            title=vars(algorithm.code).get("title", algorithm.code.__name__),
            description=" ".join(
                inspect.cleandoc(algorithm.code.__doc__ or "").split("\n\n")[0].split()
            ),
            kind=algorithm.kind,
            parameters=[shared[name] for name in job_parameters(algorithm)]
            + [_parameter(algorithm, name) for name in algorithm.defaults],
            metrics=metrics_of(algorithm),
            tables=list(algorithm.tables),
            is_linear=algorithm.produces.linear,
            has_q=algorithm.has_q,
            digest=algorithm.digest,
        )
        for algorithm in algorithms.values()
    ]


def _parameter(algorithm: Algorithm, name: str) -> ParameterView:
    default = to_jsonable_python(algorithm.defaults[name])
    condition = algorithm.only_with.get(name)
    return ParameterView(
        name=name,
        description=algorithm.parameters()[name].description or f"A parameter of {algorithm.name}.",
        default_value=default if algorithm.uses(name, algorithm.defaults) else None,
        schema=_schema(validator(algorithm.code, name)),
        only_with=Condition(condition.parameter, condition.value, default) if condition else None,
    )


def _schema(adapter: TypeAdapter[Any]) -> dict[str, Any]:
    """A value that may be an object refers to the object's schema. Put that in its place."""
    schema = adapter.json_schema()
    definitions = schema.pop("$defs", {})
    for place, form in enumerate(schema.get("anyOf", [])):
        if "$ref" in form:
            schema["anyOf"][place] = definitions[form["$ref"].rpartition("/")[2]]
    return schema
