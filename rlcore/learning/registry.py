"""The algorithms that a job can name: the built-in ones, and a user's own."""

import importlib
import inspect
import pkgutil
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from types import ModuleType
from typing import Any, Literal

import numpy as np
from pydantic import ConfigDict, TypeAdapter
from pydantic_core import to_jsonable_python

import rlcore.algorithms
from rlcore.algorithms.parts.agent import Agent
from rlcore.algorithms.parts.declarations import OnlyWith, Table
from rlcore.algorithms.parts.produces import Estimates, PolicySource, Produces
from rlcore.learning.declared import Declared, declarations
from rlcore.statistics.outputs import estimates_by_output

Kind = Literal["learner", "prediction", "baseline", "planner"]
# The API's word for an algorithm, by the policy that it produces. It lists them in this order.
_KINDS: dict[PolicySource, Kind] = {
    "greedy": "learner",
    "own": "learner",
    "given": "prediction",
    "random": "baseline",
    "planned": "planner",
}
DEFAULT_ALGORITHM = "q_learning"


@dataclass(frozen=True)
class Algorithm:
    """What a job needs to know of an algorithm. Results can be read without its `code`."""

    name: str
    produces: Produces
    defaults: dict[str, Any]  # By parameter.
    only_with: dict[str, OnlyWith]  # For the parameters that depend on another.
    variables: tuple[str, ...]  # Its public numeric variables.
    digest: str | None  # Of the source of a user's learner.
    code: Any  # The class, or `None` if only the stored description is known.
    tables: tuple[str, ...] = ()  # Its public tables of numbers, which a job may keep.

    @property
    def kind(self) -> Kind:
        return _KINDS[self.produces.policy]

    @property
    def planner(self) -> bool:
        """Whether it iterates on the known table. Any other algorithm takes steps in the world."""
        return self.produces.policy == "planned"

    @property
    def has_q(self) -> bool:
        return self.produces.action_values is not None

    @property
    def has_policy(self) -> bool:
        """Whether it has a method `final_policy`."""
        return self.produces.policy == "own"

    @property
    def estimate_tables(self) -> list[str]:
        """The names of the tables that its estimates come from."""
        return sorted({each.table for each in estimates_by_output(self.produces).values()})

    def parameters(self) -> dict[str, Declared]:
        return {name: declarations(self.code)[name] for name in self.defaults}

    def uses(self, parameter: str, settings: Mapping[str, Any]) -> bool:
        condition = self.only_with.get(parameter)
        if condition and settings.get(condition.parameter) != condition.value:
            return False
        return parameter in self.defaults

    def to_stored(self) -> dict[str, Any]:
        """JSON from which `from_stored` makes it again, without its code."""
        fields = vars(self) | {"code": None}
        stored: dict[str, Any] = to_jsonable_python(fields, fallback=lambda _function: None)
        return stored

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Algorithm":
        if "produces" not in stored:
            stored = stored | _as_declared(stored)
        return _stored_form().validate_python(stored)


@cache
def _stored_form() -> TypeAdapter[Algorithm]:
    return TypeAdapter(Algorithm)


def _as_declared(stored: dict[str, Any]) -> dict[str, Any]:
    """The fields that take the place of the flags with which gridlab 0.2.0 described a learner."""
    produces = {
        "learner": Produces("greedy", Estimates("q") if stored["has_q"] else None),
        "prediction": Produces("given", state_values=Estimates("v"), metrics=("errors",)),
        "baseline": Produces("random"),
    }[stored["kind"]]
    return {
        "produces": replace(produces, policy="own") if stored["has_policy"] else produces,
        "variables": ["updates"] if stored["counts_updates"] else [],
    }


Algorithms = Mapping[str, Algorithm]


def name_of(code: type) -> str:
    """The class's name in snake case: `NStepTD` is `n_step_td`, and `TD0` is `td_0`."""
    return re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]|\d)", "_", code.__name__).lower()


def algorithm_of(code: Any, digest: str | None = None) -> Algorithm:
    parameters = {name: each for name, each in declarations(code).items() if each.is_parameter}
    conditions = {name: each.marker(OnlyWith) for name, each in parameters.items()}
    return Algorithm(
        name=name_of(code),
        produces=_produces(code),
        defaults={name: each.default for name, each in parameters.items()},
        only_with={name: condition for name, condition in conditions.items() if condition},
        variables=tuple(
            name
            for name, each in declarations(code).items()
            if each.base in (int, float, bool) and not each.marker(Table)
            if not (each.is_parameter or each.owner is Agent or name.startswith("_"))
        ),
        digest=digest,
        code=code,
        tables=tuple(
            name
            for name, each in declarations(code).items()
            if (table := each.marker(Table)) and np.dtype(table.dtype).kind in "biuf"
            if not name.startswith("_")
        ),
    )


def _produces(code: Any) -> Produces:
    """What the class declares, completed by the tables and the hooks that it has."""
    # A user's learner may use the name `produces` for something else.
    values = (vars(owner).get("produces") for owner in code.__mro__)
    produces = next(each for each in values if isinstance(each, Produces))
    if not issubclass(code, Agent):
        return produces
    if produces == Agent.produces and "q" not in declarations(code):
        produces = replace(produces, action_values=None)
    if produces.policy == "greedy" and code.final_policy is not Agent.final_policy:
        produces = replace(produces, policy="own")
    return produces


def classes_in(module: ModuleType) -> list[type]:
    """The classes that a module defines, in their order."""
    members = vars(module).values()
    return [
        each for each in members if inspect.isclass(each) and each.__module__ == module.__name__
    ]


@cache
def built_in_algorithms() -> Algorithms:
    """Every class in `rlcore/algorithms` that has a title. The default one comes first."""
    modules = [
        importlib.import_module(module.name)
        for module in pkgutil.walk_packages(rlcore.algorithms.__path__, "rlcore.algorithms.")
    ]
    found = [
        algorithm_of(c) for module in modules for c in classes_in(module) if "title" in vars(c)
    ]

    kinds = list(_KINDS.values())

    def place(algorithm: Algorithm) -> tuple[bool, int, tuple[int, ...]]:
        section = getattr(algorithm.code, "section", ())
        return algorithm.name != DEFAULT_ALGORITHM, kinds.index(algorithm.kind), section

    return {algorithm.name: algorithm for algorithm in sorted(found, key=place)}


def with_built_ins(own: Iterable[Algorithm]) -> Algorithms:
    return {**built_in_algorithms(), **{algorithm.name: algorithm for algorithm in own}}


@cache
def validator(code: type, parameter: str) -> TypeAdapter[Any]:
    """Checks a value against the parameter's annotation in this class."""
    annotation = declarations(code)[parameter].validated
    return TypeAdapter(annotation, config=ConfigDict(allow_inf_nan=False))
