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

_NUMBERS = ir.VectorType(ir.IntType(64), 8)
_ROW = ir.VectorType(ir.DoubleType(), 4)


def rank_eight(run: Any) -> None:
    """Set `_best_actions` in this lane and the next seven. There must be four actions."""
    raise NotImplementedError("only compiled runs act in vectors")


@type_callable(rank_eight)
def _type_rank_eight(_context: Any) -> Callable[[Any], Any]:
    return lambda run: types.none


@lower_builtin(rank_eight, RunType)
def _rank_eight(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    [kind], [run] = signature.args, arguments

    def lanes(name: str) -> Any:
        return cell_of(builder, run, columns_of(kind.code)[name].number, _NUMBERS)

    if kind.constants["_acts_in_vectors"]:
        tables, states = (builder.load(lanes(name), align=8) for name in ("q", "_state"))
        addresses = builder.add(tables, builder.mul(states, _NUMBERS([32] * 8)))
        values = _transposed(builder, [_row_at(builder, addresses, lane) for lane in range(8)])
        top = _larger(builder, _larger(builder, *values[:2]), _larger(builder, *values[2:]))
        best = _NUMBERS([0] * 8)
        for action, own in enumerate(values):
            with_action = builder.or_(best, _NUMBERS([1 << action] * 8))
            best = builder.select(builder.fcmp_ordered("==", own, top), with_action, best)
        builder.store(best, lanes("_best_actions"), align=8)
    return context.get_dummy_value()


def _row_at(builder: Any, addresses: Any, lane: int) -> Any:
    address = builder.extract_element(addresses, ir.IntType(32)(lane))
    return builder.load(builder.inttoptr(address, _ROW.as_pointer()), align=8)


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """Four vectors of eight values, from eight rows of four."""

    def shuffle(one: Any, other: Any, order: list[int]) -> Any:
        return builder.shuffle_vector(one, other, ir.VectorType(ir.IntType(32), len(order))(order))

    pairs = [shuffle(*rows[first : first + 2], [*range(8)]) for first in range(0, 8, 2)]
    halves = [shuffle(*pairs[first : first + 2], [*range(16)]) for first in (0, 2)]
    return [shuffle(*halves, [*range(action, 32, 4)]) for action in range(4)]


def _larger(builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", one, other), one, other)
