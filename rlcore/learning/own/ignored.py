"""Finding what a user's learner inherits or overrides, but would ignore without a word."""

import inspect
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from types import FunctionType
from typing import Any

from rlcore.learning.declared import declarations, hooks_of, is_users
from rlcore.learning.lockstep.columns import columns_of
from rlcore.learning.own.methods import names_read, reachable_methods
from rlcore.learning.registry import Algorithm
from rlcore.learning.variants import Variant
from rlcore.refusal import Refusal

# A learner from before these were added may use their names in any way.
_NEW_METHODS = {"start_run", "random_normal", "random_gamma"}
# What other libraries call the hooks.
_OTHER_NAMES = {
    **dict.fromkeys(("choose_action", "select_action", "get_action"), "act"),
    **dict.fromkeys(("episode_start", "begin_episode"), "start_episode"),
    "episode_end": "end_episode",
}


def without_unread_parameters(algorithm: Algorithm) -> Algorithm:
    """Leave out the inherited parameters that no method reads, so that a job cannot set them.

    With its own `act`, a learner usually has no use for `epsilon` or `exploration`.
    """
    unread = _unread(algorithm.code)
    defaults = {
        name: algorithm.defaults[name]
        for name, each in algorithm.parameters().items()
        if name not in unread or is_users(each.owner)
    }
    only_with = {
        name: condition
        for name, condition in algorithm.only_with.items()
        if name in defaults and condition.parameter in defaults
    }
    return replace(algorithm, defaults=defaults, only_with=only_with)


def check_settings_are_read(variant: Variant) -> None:
    """Refuse a new value for a learner's own parameter, if no method reads it."""
    algorithm = variant.algorithm
    for name in sorted(_unread(algorithm.code) & variant.settings.keys()):
        if variant.settings[name] != algorithm.defaults[name]:
            detail = f"`{name}` has no effect, as no method of {algorithm.name} reads `self.{name}`"
            raise Refusal("bad_learner", detail, name)


def _unread(code: type) -> set[str]:
    """The names of a run's values that no method reads, and that no table depends on."""
    columns = columns_of(code)
    read = {name for method in reachable_methods(code).values() for name in names_read(method)}
    for table in columns.tables.values():
        read.update(*map(_parameters_in, [table.start, *table.sizes]))
    return columns.fields.keys() - read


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


def misnamed_hooks(code: Any) -> Iterator[tuple[str, str]]:
    """Each method that is never called and looks like a missing hook, and what is wrong."""
    hooks = {hook: hook for hook in hooks_of(code)} | _OTHER_NAMES
    reached = reachable_methods(code)
    for name, method in inspect.getmembers_static(code, inspect.isfunction):
        if is_users(method) and name not in reached:
            for close in get_close_matches(name, hooks, n=1, cutoff=0.85):
                if not is_users(getattr(code, hooks[close])):
                    yield name, f"is never called; rename it to `{hooks[close]}`, or remove it"
