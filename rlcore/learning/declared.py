"""Reading an algorithm's parameters, variables and tables from the annotations of its class."""

import ast
import inspect
import sys
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal, TypeVar, get_args, get_origin

from pydantic import BeforeValidator, Field, Strict

from rlcore.algorithms.parts.declarations import Fact
from rlcore.algorithms.parts.schedules import MayFollowSchedule
from rlcore.spec import Integral, Scalar

Marker = TypeVar("Marker")


def is_users(class_or_method: Any) -> bool:
    """Whether a user wrote it, and not gridlab."""
    module = class_or_method.__module__ or ""
    return class_or_method is not object and not module.startswith("rlcore.")


def hooks_of(code: Any) -> list[str]:
    """The methods that the loop calls.

    A user's learner that calls `start_run` itself, or has a variable of that name, keeps the name.
    """
    hooks = ["start_episode", "act", "update", "end_episode", "final_policy"]
    members = (each for owner in code.__mro__ if is_users(owner) for each in vars(owner).values())
    is_called = any(
        "start_run" in each.__code__.co_names and each.__name__ != "start_run"
        for each in members
        if inspect.isfunction(each)
    )
    is_method = inspect.isfunction(code.start_run) and "start_run" not in declarations(code)
    return ["start_run", *hooks] if is_method and not is_called else hooks


@dataclass(frozen=True)
class Declared:
    """One annotated name."""

    name: str
    owner: Any  # The class that declares it.
    annotation: Any
    is_parameter: bool = False
    default: Any = None
    description: str = ""

    @cached_property
    def base(self) -> Any:
        """The annotation without its markers."""
        return get_args(self.annotation)[0] if self.markers else self.annotation

    @cached_property
    def markers(self) -> tuple[Any, ...]:
        return getattr(self.annotation, "__metadata__", ())

    @cached_property
    def choices(self) -> tuple[Any, ...]:
        """The values of a `Literal`."""
        return get_args(self.base) if get_origin(self.base) is Literal else ()

    def marker(self, kind: type[Marker]) -> Marker | None:
        return next((each for each in self.markers if isinstance(each, kind)), None)

    @cached_property
    def validated(self) -> Any:
        """The type that checks a parameter's value, as clients send it."""
        if MayFollowSchedule in self.markers or self.marker(BeforeValidator) is not None:
            return self.annotation
        readers = {
            float: (Strict(), Scalar),
            bool: (Strict(), Scalar),
            int: (Strict(), Integral),
        }.get(self.base, (Scalar,) if self.choices else ())
        if self.annotation is int:
            readers = (Field(ge=-(2**53), le=2**53), *readers)
        return Annotated[self.annotation, *readers] if readers else self.annotation


@cache
def declarations(algorithm: type) -> dict[str, Declared]:
    """Everything that a class and its bases declare. A subclass may change a default."""
    found: dict[str, Declared] = {}
    for owner in reversed(algorithm.__mro__):
        own = vars(owner)
        for name, annotation in inspect.get_annotations(owner, eval_str=True).items():
            inherited = found.get(name)
            origin: object = get_origin(annotation)
            if origin is ClassVar:
                continue
            if (
                inherited
                and inherited.is_parameter
                and name in own
                and annotation is inherited.base
            ):
                continue  # Only the default is new.
            description = _descriptions(owner).get(name, inherited.description if inherited else "")
            found[name] = Declared(name, owner, annotation, name in own, None, description)
        for name in own.keys() & found.keys():
            if Fact in found[name].markers:
                del found[name]  # The class has a constant or a method of this name.
                continue
            found[name] = replace(found[name], is_parameter=True, default=own[name])
    return found


@cache
def _descriptions(owner: type) -> dict[str, str]:
    """The docstrings that follow a class's annotations, if its source can be found."""
    return {
        statement.target.id: " ".join(following.value.value.split())
        for node in _statements(sys.modules.get(owner.__module__))
        if isinstance(node, ast.ClassDef) and node.name == owner.__name__
        for statement, following in pairwise(node.body)
        if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name)
        if isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant)
        if isinstance(following.value.value, str)
    }


@cache
def _statements(module: Any) -> list[ast.stmt]:
    try:
        return ast.parse(inspect.getsource(module)).body
    except (OSError, TypeError):  # A notebook has no source file.
        return []
