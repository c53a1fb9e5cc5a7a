"""Finding the best of four actions in eight lanes at once.

Each lane's row of Q-values is read as a whole. The rows are then transposed, so that one vector
holds the same action's value in all eight lanes, and three comparisons find all the maxima.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

from rlcore.learning.lockstep.columns import columns_of
from rlcore.learning.lockstep.compiled_runs import RunType, cell_of

_NUMBER = ir.IntType(64)
_NUMBERS = ir.VectorType(_NUMBER, 8)
_ROW = ir.VectorType(ir.DoubleType(), 4)


def rank_eight(run: Any) -> None:
    """Set `_best_actions` in this lane and the next seven. It exists only in compiled code."""
    raise NotImplementedError


@type_callable(rank_eight)
def _type_rank_eight(_context: Any) -> Callable[[Any], Any]:
    return lambda run: types.none


@lower_builtin(rank_eight, RunType)  # type: ignore[untyped-decorator]
def _rank_eight(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    [kind], [run] = signature.args, arguments

    def cell(name: str, holds: Any, lane: int = 0) -> Any:
        first = cell_of(builder, run, columns_of(kind.code)[name].number, holds)
        return builder.gep(first, [_NUMBER(lane)])

    def row(lane: int) -> Any:
        table = builder.load(cell("q", _ROW.as_pointer(), lane))
        return builder.load(
            builder.gep(table, [builder.load(cell("_state", _NUMBER, lane))]), align=8
        )

    if kind.constants["_acts_from_sets"]:
        values = _transposed(builder, [row(lane) for lane in range(8)])
        top = _larger(builder, _larger(builder, *values[:2]), _larger(builder, *values[2:]))
        best = _NUMBERS([0] * 8)
        for action, own in enumerate(values):
            with_action = builder.or_(best, _NUMBERS([1 << action] * 8))
            best = builder.select(builder.fcmp_ordered("==", own, top), with_action, best)
        builder.store(best, cell("_best_actions", _NUMBERS), align=8)
    return context.get_dummy_value()


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """Four vectors of eight values, from eight rows of four."""

    def shuffle(one: Any, other: Any, order: list[int]) -> Any:
        return builder.shuffle_vector(one, other, ir.VectorType(ir.IntType(32), len(order))(order))

    def interleaved(one: Any, other: Any, odd: int) -> Any:
        return shuffle(one, other, [odd + place for place in (0, 8, 2, 10, 4, 12, 6, 14)])

    # These are the orders for which processors have their quickest instructions.
    a, b, c, d = (shuffle(rows[lane], rows[lane + 2], [*range(8)]) for lane in (0, 1, 4, 5))
    halves = [(interleaved(a, b, odd), interleaved(c, d, odd)) for odd in (0, 1)]
    order = (0, 1, 4, 5, 8, 9, 12, 13)
    return [shuffle(*half, [skip + place for place in order]) for skip in (0, 2) for half in halves]


def _larger(builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", one, other), one, other)
