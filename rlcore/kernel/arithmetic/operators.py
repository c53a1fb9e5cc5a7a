"""The functions that stand in for Python's operators, and for its functions of numbers.

Each has two sides. In plain Python it turns numpy's numbers into Python's, and then does the usual
thing. Compiled, it widens its numbers to 64 bits, and then uses a function of `checked`. Arrays
and all other values keep their own rules.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload, register_jitable

from rlcore.kernel import INLINED
from rlcore.kernel.arithmetic import checked
from rlcore.kernel.arithmetic.checked import truncate

Function = Callable[..., Any]
# The function to compile, by the kinds of its arguments: "i" for an int and "f" for a float. "b"
# is for a bool that must not become an int, and "I" for an array of whole numbers.
Versions = dict[str, Function]

_NUMBERS = (int, float, np.bool_, np.integer, np.floating)
_INVERTED_BOOL = "`~` turns a bool into -1 or -2; use `not`"
_DOES_NOT_FIT = "this number does not fit the type of the table's entries"


def _compiled_as(function: Function) -> Callable[[Function], Any]:
    """Register a function that chooses, from the types of the arguments, what numba compiles."""
    options: Any = INLINED
    register: Callable[[Function], Any] = overload(function, jit_options=options, strict=False)
    return register


def _widened(number: Any) -> Any:
    return number.item() if isinstance(number, np.generic) else number


@_compiled_as(_widened)
def _compile_widened(number: Any) -> Function:
    if number == types.uint64:
        return checked.signed
    is_float = isinstance(number, types.Float)
    return (lambda number: np.float64(number)) if is_float else (lambda number: np.int64(number))


def _kind(numba_type: Any) -> str:
    if isinstance(numba_type, types.Array) and isinstance(numba_type.dtype, types.Integer):
        return "I"
    kinds = {types.Boolean: "b", types.Integer: "i", types.Float: "f"}
    return next((kind for base, kind in kinds.items() if isinstance(numba_type, base)), "?")


def _stand_in(usual: Function, versions: Versions, plain: Function | None = None) -> Function:
    """`usual` serves wherever `versions` has no entry. `plain` replaces it for Python's numbers."""

    def stand_in(*arguments: Any, **named: Any) -> Any:
        if named or not all(isinstance(each, _NUMBERS) for each in arguments):
            return usual(*arguments, **named)
        try:
            return (plain or usual)(*map(_widened, arguments))
        except ZeroDivisionError:
            return usual(
                *(np.float64(n) if isinstance(n, float) else np.int64(n) for n in arguments)
            )

    stand_in.__name__ = stand_in.__qualname__ = usual.__name__

    @_compiled_as(stand_in)
    def choose(*arguments: Any) -> Function:
        kinds = "".join(map(_kind, arguments))
        narrow = {types.unliteral(each) for each in arguments} - {types.int64, types.float64}
        if narrow and set(kinds) <= set("bif") and not ("b" in kinds and kinds in versions):
            if len(kinds) == 1:
                return lambda a: stand_in(_widened(a))
            if len(kinds) == 2:
                return lambda a, b: stand_in(_widened(a), _widened(b))
        if kinds in versions:
            return versions[kinds]
        if len(kinds) == 2:
            return lambda a, b: usual(a, b)
        return (lambda a: usual(a)) if len(kinds) == 1 else (lambda *all: usual(*all))

    return stand_in


def _with_a_float(version: Function) -> Versions:
    return dict.fromkeys(("if", "fi", "ff"), version)


def _plain_power(a: Any, b: Any, *modulus: int) -> Any:
    if b == 0.5 and a > 0:  # As in compiled code. Python's power can differ in the last bit.
        return math.sqrt(a)
    if a == 0 and b < 0:
        return np.float64(a) ** b
    if isinstance(result := pow(a, b, *modulus), complex):
        raise ValueError(checked.NOT_REAL)
    return result


def _power(usual: Function, whole: Function = checked.whole_power) -> Function:
    def of_arrays(a: Any, b: Any) -> Any:
        if (np.asarray(b).ravel() < 0).sum():  # numba 0.62 cannot compile `any` here.
            raise ValueError(checked.NEGATIVE_POWER)
        return usual(a, b)

    versions = {"ii": whole} | _with_a_float(checked.real_power)
    return _stand_in(usual, versions | dict.fromkeys(("Ii", "iI", "II"), of_arrays), _plain_power)


def _bitwise(usual: Function) -> Function:
    return _stand_in(usual, {"bb": lambda a, b: usual(a, b)})


def _comparison(usual: Function) -> Function:
    return _stand_in(usual, dict.fromkeys(("if", "fi"), checked.exact_comparison(usual)))


def _invert(a: Any) -> Any:
    """numpy and Python disagree about `~True`, and compiled code cannot tell whose bool it has."""
    if isinstance(a, bool):
        raise TypeError(_INVERTED_BOOL)
    return ~a


def _invert_bool(a: bool) -> int:
    if a >= 0:  # It always is, but numba needs a `return` to learn the result's type.
        raise TypeError(_INVERTED_BOOL)
    return 0


def _to_whole(usual: Function, rounded: Function, more: Versions | None = None) -> Function:
    return _stand_in(usual, {"i": lambda a: a, "f": lambda x: truncate(rounded(x))} | (more or {}))


def check_entry(value: Any, table: Any) -> None:
    """Refuse to store a number that a table of whole numbers would wrap around."""
    if isinstance(table, np.ndarray) and table.dtype.kind in "iu" and isinstance(value, _NUMBERS):
        limits = np.iinfo(table.dtype)
        if not limits.min <= int(value) <= limits.max:
            raise OverflowError(_DOES_NOT_FIT)


@_compiled_as(check_entry)
def _compile_check_entry(value: Any, table: Any) -> Function:
    if _kind(table) != "I" or _kind(value) not in "if" or value == table.dtype:
        return lambda value, table: None
    least, most = table.dtype.minval, min(table.dtype.maxval, 2**63 - 1)

    def check(value: Any, table: Any) -> None:
        if not least <= _int(value) <= most:
            raise OverflowError(_DOES_NOT_FIT)

    return check


_WHOLE_VERSIONS = {
    "add": checked.add,
    "sub": checked.subtract,
    "mul": checked.multiply,
    "truediv": checked.divide,
    "floordiv": checked.floor_divide,
    "mod": lambda a, b: a % b,
    "lshift": checked.shift_left,
    "rshift": checked.shift_right,
}
_MAY_FAIL = "sqrt exp expm1 log log2 log10 log1p sin cos tan asin acos sinh cosh acosh atanh gamma"

# The stand-ins, by the functions that they stand in for.
STAND_INS: dict[Any, Function] = {}
for _prefix in ("", "i"):  # `operator.iadd` is `+=`, which changes an array in place.
    for _name, _version in _WHOLE_VERSIONS.items():
        _usual = getattr(operator, _prefix + _name)
        STAND_INS[_usual] = _stand_in(_usual, {"ii": _version})
for _usual in (getattr(operator, name) for name in ("and_", "or_", "xor", "iand", "ior", "ixor")):
    STAND_INS[_usual] = _bitwise(_usual)
for _usual in (operator.lt, operator.le, operator.eq, operator.ne, operator.gt, operator.ge):
    STAND_INS[_usual] = _comparison(_usual)
for _usual in (getattr(math, name) for name in _MAY_FAIL.split()):
    STAND_INS[_usual] = _stand_in(_usual, dict.fromkeys("if", checked.with_domain_check(_usual)))

_add, _int = STAND_INS[operator.add], _to_whole(int, np.trunc)


@register_jitable(**INLINED)
def _sum(items: Any, start: Any = 0) -> Any:
    total = start
    for item in items:
        total = _add(total, item)
    return total


for _usual in (operator.pow, operator.ipow, pow):
    STAND_INS[_usual] = _power(_usual)
STAND_INS |= {
    operator.neg: _stand_in(operator.neg, {"i": checked.negate}),
    operator.invert: _stand_in(operator.invert, {"b": _invert_bool}, _invert),
    abs: _stand_in(abs, {"i": checked.absolute}),
    divmod: _stand_in(divmod, {"ii": checked.divide_with_remainder}),
    min: _stand_in(min, {"ff": lambda a, b: b if b < a else a}),
    max: _stand_in(max, {"ff": lambda a, b: b if b > a else a}),
    sum: _sum,
    int: _int,
    round: _to_whole(round, np.rint, {"ii": checked.round_whole, "fi": checked.round_real}),
    math.floor: _to_whole(math.floor, np.floor),
    math.ceil: _to_whole(math.ceil, np.ceil),
    math.trunc: _to_whole(math.trunc, np.trunc),
    math.pow: _stand_in(math.pow, dict.fromkeys(("ii", "if", "fi", "ff"), checked.math_power)),
}
# For `a ** -b`, whose result is nearly always a fraction.
negative_power = _power(operator.pow, checked.whole_power_as_float)
