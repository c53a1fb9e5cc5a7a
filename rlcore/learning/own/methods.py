"""Reading a user's methods for the mistakes that would give a wrong result with no error."""

import dis
import inspect
import random
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from rlcore.algorithms import Agent, Table
from rlcore.algorithms.parts.schedules import Schedule
from rlcore.learning.declared import declarations, hooks_of, is_users
from rlcore.learning.lockstep.errors import LearnerError
from rlcore.learning.variants import Variant


def check_methods(code: type) -> None:
    # The loop relies on these, so a learner may only read them.
    kept = {name for name, each in declarations(code).items() if each.owner is Agent} - {"gamma"}
    tables = {name for name, each in declarations(code).items() if each.marker(Table)}
    for name, method in _methods_that_run(code).items():
        if not isinstance(method, FunctionType):
            problem = f"`{name}` must be an ordinary method that takes `self`; remove its decorator"
            raise _error(_function_of(method), None, problem)
        if method.__code__.co_kwonlyargcount:
            raise _error(method, None, f"numba cannot compile the `*` in `{name}`; remove it")
        for step in _assignments(method):
            if step.argval in kept:
                problem = f"`self.{step.argval}` is kept by gridlab, so you can only read it"
                raise _error(method, step, problem)
        for step in _overwritten_while_held(method):
            if step.argval in tables:
                problem = (
                    f"this overwrites `self.{step.argval}` in place, but its old numbers are still "
                    f"needed; keep them with `self.{step.argval}.copy()`"
                )
                raise _error(method, step, problem)
        for step, value in _outside_values(method):
            if _is_another_generator(value):
                problem = (
                    "the seed does not fix these random numbers; "
                    "use `self.random()` or `self.random_below(n)`"
                )
                raise _error(method, step, problem)


def check_schedules(variant: Variant) -> None:
    """Refuse a schedule for a parameter that the learner also sets, as the two would conflict."""
    for method in _methods_that_run(variant.algorithm.code).values():
        for step in _assignments(method):
            if isinstance(variant.settings.get(name := step.argval), Schedule):
                problem = (
                    f"`self.{name}` follows a schedule, so the learner cannot also set it; "
                    f"make it a number, in the job or with `{name} = 1.0` in the class"
                )
                raise _error(method, step, problem)


def names_assigned(code: type) -> set[str]:
    return {step.argval for each in _methods_that_run(code).values() for step in _assignments(each)}


def compiled_in_values(code: type) -> str:
    """A text that changes whenever something that numba compiles in as a constant changes."""
    members = (each for owner in code.__mro__ if is_users(owner) for each in vars(owner).items())
    # From Python 3.14, merely reading a class's annotations adds a `__` member to it.
    values = [(name, value) for name, value in members if not name.startswith("__")]
    outside = [v for method in _methods_that_run(code).values() for _, v in _outside_values(method)]
    return repr([values, [v.tobytes() if isinstance(v, np.ndarray) else v for v in outside]])


def outside_inputs(code: type, file: str) -> Iterator[bytes]:
    """What a learner may take from beyond its file: the source of its bases, and global numbers."""
    for owner in code.__mro__:
        if is_users(owner) and inspect.getfile(owner) != file:
            yield Path(inspect.getfile(owner)).read_bytes()
    for method in _methods_that_run(code).values():
        for _, value in _outside_values(method):
            if isinstance(value, int | float | tuple | np.number | np.ndarray):
                yield repr(value.tolist() if hasattr(value, "tolist") else value).encode()


def reachable_methods(code: type, hooks: Iterable[str] = ()) -> dict[str, Any]:
    """The hooks, and every method that they can reach, whoever wrote it."""
    found, seen, waiting = {}, set(), set(hooks or hooks_of(code))
    while waiting:
        seen.add(name := waiting.pop())
        member = inspect.getattr_static(code, name, None)
        if isinstance(_function_of(member), FunctionType):
            waiting |= names_read(member) - seen
            found[name] = member
    return dict(sorted(found.items()))


def names_read(member: Any) -> set[str]:
    """The attributes that a method reads or calls, of `self` or of anything else."""
    steps = _instructions(_function_of(member).__code__)
    return {step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD")}


def _methods_that_run(code: type) -> dict[str, Any]:
    """The user's methods that the loop can reach. The others may do anything."""
    reached = reachable_methods(code).items()
    return {name: member for name, member in reached if is_users(_function_of(member))}


def _function_of(member: Any) -> Any:
    return getattr(member, "fget", getattr(member, "__func__", member))


@cache
def _instructions(code: CodeType) -> list[dis.Instruction]:
    """The bytecode of a function, and of the comprehensions and functions inside it."""
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return [*dis.get_instructions(code), *(step for each in inner for step in _instructions(each))]


def _assignments(method: FunctionType) -> list[dis.Instruction]:
    return [step for step in _instructions(method.__code__) if step.opname == "STORE_ATTR"]


def _overwritten_while_held(method: FunctionType) -> Iterator[dis.Instruction]:
    """Each `self.x = …` in a swap, or between `old = self.x` and a use of `old`.

    Python would leave the old array as it was, but a run's table has one fixed place in memory.
    """
    steps = list(dis.get_instructions(method))
    held: dict[str, str] = {}  # The attribute that each local name stands for.
    overwritten: dict[str, dis.Instruction] = {}  # The assignment, by such a name.
    for i, (before, step) in enumerate(pairwise(steps), 1):
        # From Python 3.13, one instruction may name two locals.
        names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
        if step.opname.startswith("STORE_FAST"):
            held.pop(names[0], None)
            overwritten.pop(names[0], None)
            if before.opname == "LOAD_ATTR":
                held[names[0]] = before.argval
        elif step.opname.startswith("LOAD_FAST"):
            yield from (overwritten[name] for name in names if name in overwritten)
        elif step.opname == "STORE_ATTR" and before.opname != "SWAP":  # That would be `+=`.
            overwritten |= {name: step for name, each in held.items() if each == step.argval}
            if steps[i - 2].opname == "SWAP" and steps[i - 3].argval == step.argval:
                yield step


def _outside_values(method: Any) -> Iterator[tuple[dis.Instruction, Any]]:
    """The globals and enclosing variables that a method reads, and what it takes from modules."""
    if not isinstance(method, FunctionType):
        return  # `check_methods` refuses it.
    cells = zip(method.__code__.co_freevars, method.__closure__ or (), strict=True)
    outside = method.__globals__ | {name: cell.cell_contents for name, cell in cells}
    for step, following in pairwise(_instructions(method.__code__)):
        if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF") and step.argval in outside:
            yield step, (value := outside[step.argval])
            if isinstance(value, ModuleType) and isinstance(following.argval, str):
                yield step, getattr(value, following.argval, None)


def _is_another_generator(value: Any) -> bool:
    generators = (random.Random, np.random.RandomState, np.random.Generator)
    is_module = value is random or value is np.random
    return is_module or isinstance(getattr(value, "__self__", value), generators)


def _error(method: Any, step: dis.Instruction | None, problem: str) -> LearnerError:
    line = step.positions.lineno if step and step.positions else method.__code__.co_firstlineno
    return LearnerError(method.__code__.co_filename, line, problem)
