"""Numbers as people read them, in sentences and in figures."""

import math


def number(value: float, digits: int = 3) -> str:
    """The value to so many significant digits. Below a million, no whole digit is dropped."""
    if not math.isfinite(value):
        return "?" if math.isnan(value) else "∞" if value > 0 else "−∞"
    if 10 ** (digits - 1) <= abs(value) < max(1e6, 10**digits):
        text = f"{value:,.0f}"
    else:
        mantissa, _, exponent = f"{value + 0.0:,.{digits}g}".partition("e")
        text = f"{mantissa}e{int(exponent)}" if exponent else mantissa
    return text.replace("-", "−")


def signed(value: float) -> str:
    return f"+{number(value)}" if value > 0 else number(value)


def counted(amount: int, noun: str) -> str:
    """Such as "1 run" or "2,000 runs"."""
    return f"{amount:,} {noun}{'s' * (amount != 1)}"
