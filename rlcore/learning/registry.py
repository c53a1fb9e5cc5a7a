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

from pydantic import ConfigDict, TypeAdapter
from pydantic_core import to_jsonable_python

import rlcore.algorithms
from rlcore.algorithms.parts.agent import Agent
from rlcore.algorithms.parts.declarations import OnlyWith
from rlcore.learning.declared import Declared, declarations

Kind = Literal["learner", "prediction", "baseline", "planner"]
KINDS: tuple[Kind, ...] = ("learner", "prediction", "baseline", "planner")
_KIND_OF: dict[str, Kind] = {"given": "prediction", "random": "baseline", "planned": "planner"}
DEFAULT_ALGORITHM = "q_learning"


@dataclass(frozen=True)
class Algorithm:
    """What a job needs to know of an algorithm. Results can be read without its `code`."""

    name: str
    kind: Kind
    defaults: dict[str, Any]  # By parameter.
    only_with: dict[str, OnlyWith]  # For the parameters that depend on another.
    has_q: bool
    has_policy: bool  # Whether it ends with a policy of its own, and not with the greedy one.
    counts_updates: bool  # Whether it has a variable `updates`.
    digest: str | None  # Of the source of a user's learner.
    code: Any  # The class, or `None` if only the stored description is known.

    def parameters(self) -> dict[str, Declared]:
        return {name: declarations(self.code)[name] for name in self.defaults}

    def uses(self, parameter: str, settings: Mapping[str, Any]) -> bool:
        condition = self.only_with.get(parameter)
        if condition and settings.get(condition.parameter) != condition.value:
            return False
        return parameter in self.defaults

    def without_code(self) -> "Algorithm":
        return replace(self, code=None)

    def to_stored(self) -> dict[str, Any]:
        """JSON from which `from_stored` makes it again, without its code."""
        stored: dict[str, Any] = to_jsonable_python(vars(self.without_code()))
        return stored

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Algorithm":
        only_with = {name: OnlyWith(**each) for name, each in stored["only_with"].items()}
        return replace(cls(**stored), only_with=only_with)


Algorithms = Mapping[str, Algorithm]


def name_of(code: type) -> str:
    """The class's name in snake case: `NStepTD` is `n_step_td`, and `TD0` is `td_0`."""
    return re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]|\d)", "_", code.__name__).lower()


def algorithm_of(code: Any, digest: str | None = None) -> Algorithm:
    parameters = {name: each for name, each in declarations(code).items() if each.is_parameter}
    conditions = {name: each.marker(OnlyWith) for name, each in parameters.items()}
    counter = declarations(code).get("updates")
    kind = _KIND_OF.get(code.produces.policy, "learner")
    return Algorithm(
        name=name_of(code),
        kind=kind,
        defaults={name: each.default for name, each in parameters.items()},
        only_with={name: condition for name, condition in conditions.items() if condition},
        has_q=kind == "planner" or "q" in declarations(code),
        has_policy=getattr(code, "final_policy", Agent.final_policy) is not Agent.final_policy,
        counts_updates=counter is not None and counter.base is int and not counter.is_parameter,
        digest=digest,
        code=code,
    )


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
        importlib.import_module(f"rlcore.algorithms.{module.name}")
        for module in pkgutil.iter_modules(rlcore.algorithms.__path__)
    ]
    found = [
        algorithm_of(c) for module in modules for c in classes_in(module) if "title" in vars(c)
    ]

    def place(algorithm: Algorithm) -> tuple[bool, int, tuple[int, ...]]:
        section = getattr(algorithm.code, "section", ())
        return algorithm.name != DEFAULT_ALGORITHM, KINDS.index(algorithm.kind), section

    return {algorithm.name: algorithm for algorithm in sorted(found, key=place)}


def with_built_ins(own: Iterable[Algorithm]) -> Algorithms:
    return {**built_in_algorithms(), **{algorithm.name: algorithm for algorithm in own}}


@cache
def validator(code: type, parameter: str) -> TypeAdapter[Any]:
    """Checks a value against the parameter's annotation in this class."""
    annotation = declarations(code)[parameter].validated
    return TypeAdapter(annotation, config=ConfigDict(allow_inf_nan=False))
