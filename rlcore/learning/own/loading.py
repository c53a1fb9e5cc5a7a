"""Loading a user's own learners, from a file or as classes."""

import hashlib
import inspect
import linecache
import re
import sys
import traceback
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from pydantic import ValidationError

from rlcore.algorithms import Agent, Table
from rlcore.algorithms.parts.produces import Produces
from rlcore.learning.declared import declarations, hooks_of, is_users
from rlcore.learning.lockstep.errors import LearnerError
from rlcore.learning.own.declarations import wrong_declarations
from rlcore.learning.own.ignored import ignored_overrides, misnamed_hooks, without_unread_parameters
from rlcore.learning.own.methods import (
    check_methods,
    compiled_in_values,
    names_assigned,
    outside_inputs,
)
from rlcore.learning.registry import (
    Algorithm,
    algorithm_of,
    built_in_algorithms,
    classes_in,
    validator,
)
from rlcore.statistics.outputs import estimates_by_output, improves_policy, output_names

# Users had learners of these names before they were built in. Theirs take the built-in one's place.
_NAMES_THAT_YIELD = {
    *("ucbvi", "psrl", "gradient_monte_carlo", "semi_gradient_td", "lstd", "tdc"),
    *("semi_gradient_sarsa", "true_online_sarsa_lambda", "semi_gradient_q_learning"),
    *("linear_reinforce", "linear_actor_critic"),
}
_NO_LEARNING = (Agent.update, Agent.end_episode)

_versions: dict[type, dict[str, type]] = {}  # By class, and then by its compiled-in values.


def load_learners(file: Path) -> list[Algorithm]:
    """Run a Python file, and give the learners that it defines.

    A class whose name starts with `_` is left out, so that it can serve as a base for the others.
    """
    try:
        source = file.read_bytes()
    except OSError as error:
        raise LearnerError(str(file), None, f"it cannot be read: {error.strerror}") from None
    return _learners_in(source, str(file))


@cache
def _learners_in(source: bytes, file: str) -> list[Algorithm]:
    module = ModuleType(f"gridlab_learners_{_digest([source])}")
    module.__file__, sys.modules[module.__name__] = file, module
    try:
        exec(compile(source, file, "exec"), vars(module))
    except SyntaxError as error:
        raise LearnerError(file, error.lineno, error.msg) from None
    except Exception as error:
        lines = [
            at.lineno for at in traceback.extract_tb(error.__traceback__) if at.filename == file
        ]
        raise LearnerError(file, lines[-1], f"{type(error).__name__}: {error}") from None
    classes = [each for each in classes_in(module) if issubclass(each, Agent)]
    for each in classes:
        _check_annotations(each)
    digest = _digest([source, *(part for each in classes for part in outside_inputs(each, file))])
    learners: dict[str, Algorithm] = {}
    for code in (each for each in classes if each.__name__[0] != "_"):
        learner = own_learner(code, digest)
        if (first := learners.setdefault(learner.name, learner)).code is not code:
            problem = f"{first.code.__name__} also has the name `{first.name}`; rename one class"
            raise _error(code, problem)
    if not learners:
        raise LearnerError(file, None, "it defines no subclass of `rlcore.algorithms.Learner`")
    return list(learners.values())


def _digest(texts: list[bytes]) -> str:
    """A short hash of the texts, which does not depend on their line endings."""
    lines = [line for text in texts for line in text.splitlines()]
    return hashlib.sha256(b"\n".join(lines)).hexdigest()[:16]


def with_present_values(code: type) -> type:
    """The class or, if a constant or a global that it reads has changed, a new subclass of it.

    numba compiles such values in, so a notebook would otherwise go on training with the old ones.
    """
    if not (issubclass(code, Agent) and is_users(code)):
        return code
    versions, values = _versions.setdefault(code, {}), compiled_in_values(code)
    if values not in versions:
        members = {"__module__": code.__module__, "__doc__": code.__doc__}
        versions[values] = type(code.__name__, (code,), members) if versions else code
    return versions[values]


def own_learner(code: Any, digest: str = "in-memory") -> Algorithm:
    """Check a user's class, and describe it."""
    if Agent not in code.__mro__:
        raise _error(code, f"{code.__name__} must be a subclass of `rlcore.algorithms.Learner`")
    _check_annotations(code)
    for name, problem in wrong_declarations(code):
        raise _error(code, f"`{name}` {problem}", (f"{name}:", f"{name} ="))
    algorithm = algorithm_of(code, digest)
    if built_in := built_in_algorithms().get(algorithm.name):
        if built_in.code is code:
            return built_in
        if algorithm.name not in _NAMES_THAT_YIELD:
            raise _error(code, f"`{algorithm.name}` is a built-in algorithm; rename the class")
    produces = algorithm.produces
    if produces.policy == "greedy" and not produces.action_values:
        raise _error(code, f"{code.__name__} needs a Q-table or `final_policy`; subclass `Learner`")
    if not improves_policy(produces) and code.final_policy is not Agent.final_policy:
        problem = f"{code.__name__} is graded on the policy that it follows; remove `final_policy`"
        raise _error(code, problem, "def final_policy(")
    if output_names(produces) and (code.update, code.end_episode) == _NO_LEARNING:
        raise _error(code, f"{code.__name__} has no method `update`, so it would learn nothing")
    for hook in hooks_of(code):
        wanted = list(inspect.signature(getattr(Agent, hook)).parameters)
        if not _takes(getattr(code, hook), wanted):
            raise _error(code, f"`{hook}` must take ({', '.join(wanted)})", f"def {hook}(")
    if code.__init__ is not object.__init__:
        raise _error(
            code, "`__init__` is never called; declare tables and variables by annotations"
        )
    check_methods(code)
    _check_estimates(code, produces)
    for name, default in algorithm.defaults.items():
        if default is None and produces.linear and not is_users(declarations(code)[name].owner):
            continue  # The job finds this default from the features.
        try:
            algorithm.defaults[name] = validator(code, name).validate_python(default)
        except ValidationError as error:
            problem = f"the default of `{name}` is not valid: {error.errors()[0]['msg']}"
            raise _error(code, problem, f"{name}:") from None
    for name, problem in [*ignored_overrides(code), *misnamed_hooks(code)]:
        raise _error(code, f"`{name}` {problem}", (f"def {name}(", f"{name}:"))
    # In `rho: float = 0.0`, a parameter gives the first value of what is really a variable.
    changing = [
        name
        for name, each in algorithm.parameters().items()
        if name in names_assigned(code) and each.base in (int, float, bool)
    ]
    variables = (*algorithm.variables, *changing)
    return without_unread_parameters(replace(algorithm, variables=variables))


def _takes(method: Any, wanted: list[str]) -> bool:
    """The arguments may have any names, but one with a usual name must be in its usual place."""
    try:
        given = inspect.signature(method).bind(*wanted).arguments
    except TypeError:
        return False
    return all(name == argument for name, argument in given.items() if name in wanted)


def _check_annotations(code: type) -> None:
    try:
        declarations(code)
    except (NameError, AttributeError, TypeError) as error:  # They may be evaluated only now.
        raise _error(code, f"an annotation is not valid: {error}") from None


def _check_estimates(code: Any, produces: Produces) -> None:
    """gridlab reads the tables of the estimates, so they must have the usual form."""
    for output, estimates in estimates_by_output(produces).items():
        name, per_action = estimates.table, output == "q"
        table = declarations(code)[name].marker(Table) if name in declarations(code) else None
        form = table and (table.sizes, np.dtype(table.dtype))
        usual = form == (("states", "actions")[: 1 + per_action], np.dtype(np.float64))
        if not (usual or produces.linear):
            wanted = "PerAction" if per_action else "PerState"
            raise _error(code, f"`{name}` must be a `{wanted}` table", f"{name}:")


def _error(code: Any, problem: str, text: str | tuple[str, ...] = "class ") -> LearnerError:
    """An error at the line that starts with this text, in the class or in one of its bases."""
    lines = [line for owner in code.__mro__ if is_users(owner) for line in _source_lines(owner)]
    for file, number, _ in [line for line in lines if line[2].strip().startswith(text)] or lines:
        return LearnerError(file, number, problem)
    return LearnerError(code.__name__, None, problem)


def _source_lines(code: type) -> list[tuple[str, int, str]]:
    """The file, number and text of each line. In a notebook, only a method knows its file."""
    for method in filter(inspect.isfunction, vars(code).values()):
        file, line = method.__code__.co_filename, method.__code__.co_firstlineno
        lines = linecache.getlines(file, method.__globals__)
        for first in range(min(line, len(lines)) - 1, -1, -1):
            if re.match(rf"\s*class {code.__name__}\b", lines[first]):
                block = inspect.getblock(lines[first:])
                return [(file, first + 1 + i, text) for i, text in enumerate(block)]
    try:
        block, first = inspect.getsourcelines(code)
    except (OSError, TypeError):
        return []
    return [(inspect.getfile(code), first + i, text) for i, text in enumerate(block)]
