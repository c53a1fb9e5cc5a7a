"""Finding what a user's learner inherits or overrides, but would ignore without a word."""

import inspect
from collections.abc import Iterator
from dataclasses import replace
from types import FunctionType
from typing import Any

from rlcore.learning.declared import declarations, is_users
from rlcore.learning.lockstep.columns import columns_of
from rlcore.learning.own.methods import names_read, reachable_methods
from rlcore.learning.registry import Algorithm

# A learner from before these were added may use their names in any way.
_NEW_METHODS = {"start_run", "random_normal", "random_gamma"}


def without_unread_parameters(algorithm: Algorithm) -> Algorithm:
    """Leave out the inherited parameters that no method reads, so that a job cannot set them.

    With its own `act`, a learner usually has no use for `epsilon` or `exploration`.
    """
    code, columns = algorithm.code, columns_of(algorithm.code)
    read = {name for method in reachable_methods(code).values() for name in names_read(method)}
    for table in columns.tables.values():
        read.update(*map(_parameters_in, [table.start, *table.sizes]))
    defaults = {
        name: algorithm.defaults[name]
        for name, each in algorithm.parameters().items()
        if name in read or name not in columns.fields or is_users(each.owner)
    }
    only_with = {
        name: condition
        for name, condition in algorithm.only_with.items()
        if name in defaults and condition.parameter in defaults
    }
    return replace(algorithm, defaults=defaults, only_with=only_with)


def _parameters_in(size_or_start: Any) -> set[str]:
    if isinstance(size_or_start, FunctionType):
        return names_read(size_or_start)
    return {size_or_start} if isinstance(size_or_start, str) else set()


def ignored_overrides(code: Any) -> Iterator[tuple[str, str]]:
    """Each name of a gridlab method that the class uses to no effect, and what is wrong."""
    members = [
        each for owner in code.__mro__ if not is_users(owner) for each in vars(owner).items()
    ]
    reached = reachable_methods(code)
    inherited = {name: each for name, each in reached.items() if not is_users(each)}
    read_by_gridlab = {name for method in inherited.values() for name in names_read(method)}
    methods = {name for name, member in members if inspect.isfunction(member)}
    for name in sorted(methods - _NEW_METHODS):
        if name.startswith("__"):  # Python 3.14 gives one to every class with annotations.
            continue
        if name in declarations(code):
            if name in read_by_gridlab:
                yield name, "is a method that this learner needs; choose another name"
        elif (name, inspect.getattr_static(code, name)) in members:
            continue
        elif name == "greedy_action" and "final_policy" in inherited:
            yield (
                name,
                (
                    "does not choose the policy that is graded; "
                    "rename it, and call it from your own `act` and `final_policy`"
                ),
            )
        elif name == "step_size" and (name not in reached or "alpha" in read_by_gridlab):
            yield name, "does not set `alpha`; call it from your own `update`"
        elif name not in reached:
            yield name, "is never called by this learner; call it from a hook, or remove it"
