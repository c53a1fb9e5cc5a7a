"""The tables of a learner that a job's `keep` stores."""

from collections.abc import Collection
from typing import Any

from pydantic import TypeAdapter, ValidationError

from rlcore.learning.registry import Algorithm
from rlcore.refusal import Refusal, quoted
from rlcore.spec import Many, Name

_NAMES = TypeAdapter[list[str]](Many[Name])


def stored_name(table: str) -> str:
    """The name of the array that holds a kept table, with a row for each run."""
    return f"table_{table}"


def checked_keep(keep: Any, algorithms: Collection[Algorithm]) -> list[str]:
    """The names in `keep`. If one of the job's learners has such a parameter, it is that one's."""
    if any("keep" in algorithm.defaults for algorithm in algorithms):
        return []
    try:
        names = _NAMES.validate_python(keep or [])
    except ValidationError:
        raise Refusal("invalid_field", "`keep` must be a list of tables' names", "keep") from None
    tables = dict.fromkeys(table for algorithm in algorithms for table in algorithm.tables)
    for name in names:
        if name not in tables:
            owners = " or ".join(algorithm.name for algorithm in algorithms)
            advice = f"choose from {', '.join(tables)}" if tables else "remove `keep`"
            detail = f"{owners} has no table of numbers named {quoted(name)}; {advice}"
            raise Refusal("unused_parameter", detail, "keep")
    return names
