"""Choosing how to compile the loop for a learner and a world."""

from functools import cache
from types import FunctionType
from typing import Any

from rlcore.algorithms import Learner
from rlcore.arrays import Floats, Records
from rlcore.kernel import bare_kernel
from rlcore.kernel.arithmetic.rewriting import with_python_arithmetic
from rlcore.kernel.lanes import CompiledLanes, LaneType, Member, inlined_method
from rlcore.kernel.users_methods import traced_method
from rlcore.learning.declared import is_users
from rlcore.learning.lockstep.columns import AGENT, LOOP, RUN_STATE, columns_of
from rlcore.learning.lockstep.loop import run_to_stops
from rlcore.learning.lockstep.run_state import WIDEST_ROW, state_class

Constants = tuple[tuple[str, int], ...]

_USUALLY_ZERO = ("loop.counts_visits", "exploration")  # Exploration 0 is ε-greedy.
_ACTING = ("act", "epsilon_greedy", "random_halves")


def compiled_runs(code: type, lanes: Floats, first_run: Records, long_job: bool) -> CompiledLanes:
    """The lanes of a group, given the variables of its first run."""
    return CompiledLanes(_lane_type(code, _constants(code, first_run, long_job)), lanes)


def _constants(code: type, run: Any, long_job: bool) -> Constants:
    """The variables whose values are compiled in. Without them, a sweep takes 2.4 times as long.

    ε-greedy has such a loop if every state has four actions. For any other world, compiling one
    is worth the time only in a long job.
    """
    usual = [name for name in _USUALLY_ZERO if name in columns_of(code).fields]
    n_actions, restricted = run["n_actions"], run["loop.restricted"]
    fits = (n_actions == 4 and not restricted) or (long_job and n_actions <= WIDEST_ROW)
    names = ["loop.checks_actions"]
    if fits and not any(run[name] for name in usual):
        names += ["n_actions", "loop.restricted", "loop.has_one_lane", *usual]
    return tuple((name, int(run[name])) for name in names)


@cache
def _lane_type(code: type, constants: Constants) -> LaneType:
    values, columns = dict(constants), columns_of(code)
    acts_as_usual = all(getattr(code, name, None) is getattr(Learner, name) for name in _ACTING)
    # A user's table may favour an action that is not available, so their choice must be checked.
    must_check = is_users(code) and values.get("loop.restricted")
    at_once = acts_as_usual and values.get("loop.has_one_lane") == 0 and not must_check
    loops = {name.removeprefix(LOOP): value for name, value in constants if name.startswith(LOOP)}
    members = (
        Member(
            state_class(code, at_once),
            columns.of_object(RUN_STATE),
            loops,
        ),
        Member(code, columns.of_object(AGENT), values),
    )
    name = f"{code.__name__}{id(code) if is_users(code) else ''}"
    label = "_".join([name, *map(str, values.values())])
    return LaneType(
        label, members, _method_of_a_users_learner if is_users(code) else inlined_method
    )


def _method_of_a_users_learner(method: Any) -> Any:
    """A user's learner runs with bounds checks, in the methods that it inherits too."""
    if is_users(method):
        return traced_method(with_python_arithmetic(method))
    return inlined_method(method, checked=True)


@cache
def compiled_loop(kind: LaneType) -> Any:
    """The loop for one type of lane. Only those of built-in learners are cached on disk."""
    code = kind.members[AGENT].code
    own = FunctionType(run_to_stops.__code__, run_to_stops.__globals__)
    own.__qualname__ = f"{own.__name__}.{kind.label}"
    vars(own)["also_depends_on"] = [__name__, code.__module__]
    return bare_kernel(own, cache=not is_users(code))
