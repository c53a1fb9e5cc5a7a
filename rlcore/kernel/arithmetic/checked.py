"""Python's arithmetic for compiled code, where an `int` has 64 bits and nothing else is checked.

Each function gives the answer that Python gives, or raises an error. The exception is division by
zero, which gives numpy's answer.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rlcore.kernel import bare

_LEAST, _MOST = -(2**63), 2**63 - 1
_EXACT = 2**53  # A float holds every whole number up to this one.
_SAFE_PRODUCT = 9.2e18  # This is below 2⁶³ by more than the rounding of a product of floats.
_MOST_DIGITS = 22  # A float holds every power of 10 up to this one.

_TOO_LARGE = "this whole number does not fit in 64 bits; use a float, such as `2.0` for `2`"
_INEXACT = "this whole number is too large to become a float exactly; use `float()` to round it"
NEGATIVE_POWER = "a negative power needs a float as its base, such as `2.0` for `2`"
_NEGATIVE_SHIFT = "negative shift count"
_DIGITS = f"`round` takes from -{_MOST_DIGITS} to {_MOST_DIGITS} digits"
NOT_REAL = "a fractional power of a negative number is not a real number"


@bare
def signed(a: Any) -> Any:
    if a > np.uint64(_MOST):
        raise OverflowError(_TOO_LARGE)
    return np.int64(a)


@bare
def add(a: int, b: int) -> int:
    if a > _MOST - b if b > 0 else a < _LEAST - b:
        raise OverflowError(_TOO_LARGE)
    return a + b


@bare
def subtract(a: int, b: int) -> int:
    if a < _LEAST + b if b > 0 else a > _MOST + b:
        raise OverflowError(_TOO_LARGE)
    return a - b


@bare
def negate(a: int) -> int:
    return subtract(0, a)


@bare
def absolute(a: int) -> int:
    return negate(a) if a < 0 else a


@bare
def multiply(a: int, b: int) -> int:
    if abs(float(a) * float(b)) > _SAFE_PRODUCT:
        raise OverflowError(_TOO_LARGE)
    return a * b


@bare
def exact_float(a: int) -> float:
    if not -_EXACT <= a <= _EXACT and truncate(float(a)) != a:
        raise OverflowError(_INEXACT)
    return float(a)


@bare
def divide(a: int, b: int) -> float:
    return exact_float(a) / exact_float(b)


@bare
def floor_divide(a: int, b: int) -> int:
    return negate(a) if b == -1 else a // b


@bare
def divide_with_remainder(a: int, b: int) -> tuple[int, int]:
    return floor_divide(a, b), a % b


@bare
def shift_left(a: int, b: int) -> int:
    if b < 0:
        raise ValueError(_NEGATIVE_SHIFT)
    shifted = a << min(b, 63)
    if a != 0 and (b > 63 or shifted >> b != a):
        raise OverflowError(_TOO_LARGE)
    return shifted


@bare
def shift_right(a: int, b: int) -> int:
    if b < 0:
        raise ValueError(_NEGATIVE_SHIFT)
    return a >> min(b, 63)


@bare
def whole_power(a: int, b: int) -> int:
    """numba must know a result's type in advance, so this one cannot become a float."""
    if b < 0:
        raise ValueError(NEGATIVE_POWER)
    result = a if b & 1 else 1
    while b > 1:
        a, b = multiply(a, a), b >> 1
        result = multiply(result, a) if b & 1 else result
    return result


@bare
def real_power(a: float, b: float) -> float:
    if b == 0.5 and a > 0:
        return math.sqrt(a)
    result = math.pow(float(a), float(b))
    if not math.isfinite(result) and math.isfinite(a) and math.isfinite(b) and a != 0:
        if math.isnan(result):
            raise ValueError(NOT_REAL)
        raise OverflowError("this power is too large for a float")
    return result


@bare
def whole_power_as_float(a: int, b: int) -> float:
    return real_power(a, b) if b < 0 else exact_float(whole_power(a, b))


@bare
def math_power(a: float, b: float) -> float:
    if a == 0 and -math.inf < b < 0:
        raise ValueError("`math.pow` has no negative power of 0")
    return real_power(a, b)


@bare
def truncate(x: float) -> int:
    if not math.isfinite(x):
        raise ValueError("NaN and infinity cannot become whole numbers")
    if not -(2.0**63) <= x < 2.0**63:
        raise OverflowError(_TOO_LARGE)
    return int(x)


@bare
def round_whole(a: int, digits: int) -> int:
    return a if digits >= 0 else multiply(*_nearest_multiple(a, whole_power(10, negate(digits))))


@bare
def round_real(x: float, digits: int) -> float:
    """Python rounds the exact value of `x`, so 0.15 goes down although 0.15 × 10 gives 1.5."""
    if not -_MOST_DIGITS <= digits <= _MOST_DIGITS:
        raise ValueError(_DIGITS)
    scale = math.pow(10.0, float(abs(digits)))
    scaled = x * scale if digits >= 0 else x / scale
    if not abs(scaled) < _EXACT:  # `x` has no such digits to lose.
        return x
    nearest: float = np.rint(scaled)
    if abs(scaled - nearest) == 0.5:  # The scaling may have rounded a near tie to this exact one.
        error = _excess(x, scale, scaled) if digits >= 0 else -_excess(scaled, scale, x)
        nearest = scaled + math.copysign(0.5, error) if error else nearest
    return math.copysign(nearest / scale if digits >= 0 else nearest * scale, x)


@bare
def _nearest_multiple(a: int, step: int) -> tuple[int, int]:
    count, rest = divmod(a, step)
    return count + (2 * rest + count % 2 > step), step


@bare
def _excess(a: float, b: float, near: float) -> float:
    """a × b − near, with no rounding of the product (Dekker's method)."""
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    return a_high * b_high - near + a_high * b_low + a_low * b_high + a_low * b_low


@bare
def _halves(x: float) -> tuple[float, float]:
    """Two numbers of 26 bits whose sum is `x`."""
    spread = x * (2**27 + 1)
    high = spread - (spread - x)
    return high, x - high


def exact_comparison(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """A comparison of an `int` with a `float` that does not round the `int`."""

    def compared(a: Any, b: Any) -> Any:
        if float(a) == float(b) and abs(float(a)) >= _EXACT:
            return compare(truncate(a), truncate(b))
        return compare(float(a), float(b))

    return compared


def with_domain_check(function: Callable[[float], float]) -> Callable[[float], float]:
    """A function of `math` that raises where Python's does. Compiled, it would give NaN or ±∞."""
    problem = f"`math.{function.__name__}` has no finite result for this number"

    def checked(x: float) -> float:
        result = function(float(x))
        if not math.isnan(x) if math.isnan(result) else math.isinf(result) and math.isfinite(x):
            raise ValueError(problem)
        return result

    return checked
