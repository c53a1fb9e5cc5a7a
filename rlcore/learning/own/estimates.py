"""Refusing to grade a user's learner on a table that it never writes."""

import dis
from types import CodeType, FunctionType

from rlcore.arrays import Floats
from rlcore.learning.declared import hooks_of, is_users
from rlcore.learning.lockstep.errors import LearnerError
from rlcore.learning.own.methods import reachable_methods
from rlcore.learning.registry import Algorithm


def check_estimates_changed(algorithm: Algorithm, estimates: Floats) -> None:
    """Check the estimates with which some runs have ended.

    Neither sign is enough alone. A right learner leaves its table as it was until it finds a
    reward, and there are more ways to write to an array than reading the code can find.
    """
    if not algorithm.digest or algorithm.has_policy or estimates.min() != estimates.max():
        return
    code, [table, *_] = algorithm.code, algorithm.estimate_tables
    methods = reachable_methods(code, set(hooks_of(code)) - {"final_policy"}).values()
    if not any(_may_write(method, table) for method in methods):
        problem = (
            f"{code.__name__} never writes `self.{table}`, which is what gridlab grades; "
            "keep the estimates there"
        )
        if algorithm.has_q:
            problem += ", or define `final_policy`"
        update = (code.update if is_users(code.update) else code.end_episode).__code__
        raise LearnerError(update.co_filename, update.co_firstlineno, problem)


def _may_write(method: FunctionType, table: str) -> bool:
    """Whether it assigns to `self.table[…]`, or to a local name that may stand for the table."""
    if table not in method.__code__.co_names:
        return False
    if table == "weights" and "add" in method.__code__.co_names:  # A linear learner's method.
        return True
    attributes = _starts(method.__code__, "LOAD_ATTR")
    for place in _starts(method.__code__, "STORE_SUBSCR", "STORE_SLICE"):
        if table in attributes.get(place, ()) or (place not in attributes and is_users(method)):
            return True
    return any(table in names for names in _starts(method.__code__, "STORE_ATTR").values())


def _starts(code: CodeType, *operations: str) -> dict[object, set[str]]:
    """The names that these operations use, by where their expressions start in the source."""
    found: dict[object, set[str]] = {}
    for step in dis.get_instructions(code):
        if step.opname in operations and step.positions:
            place = step.positions.lineno, step.positions.col_offset
            found.setdefault(place, set()).add(step.argval)
    return found
