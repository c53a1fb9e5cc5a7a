"""Telling a user where their own learner went wrong."""

from rlcore.kernel.users_methods import BAD_ACTION, CompileError
from rlcore.learning.declared import is_users
from rlcore.learning.lockstep.run_state import UnavailableAction
from rlcore.refusal import Refusal


class LearnerError(Refusal):
    """A mistake in a user's learner, with its file and line."""

    def __init__(self, file: str, line: int | None, problem: str) -> None:
        place = f"{file}, line {line}" if line else file
        super().__init__("bad_learner", f"{place}: {problem}", "algorithm")
        self.args = (file, line, problem)


def explained(code: type, line: int, error: Exception) -> LearnerError:
    """Explain an error from compiling the learner, or from running it up to its line `line`."""
    if isinstance(error, CompileError):
        return LearnerError(*error.args)
    methods = [each for owner in code.__mro__ for each in vars(owner).values()]
    codes = [each.__code__ for each in methods if hasattr(each, "__code__") and is_users(each)]
    holding = [each for each in codes if line in {number for *_, number in each.co_lines()}]
    problem = f"{type(error).__name__}: {error}"
    if isinstance(error, IndexError):
        problem = "an index is out of range"
    elif isinstance(error, UnavailableAction):
        problem = BAD_ACTION
    return LearnerError(holding[0].co_filename if holding else code.__name__, line, problem)
