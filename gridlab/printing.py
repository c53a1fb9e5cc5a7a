"""Printing arrows and Greek letters where the output's encoding has none, as on Windows pipes."""

import codecs
import io
import sys

_PLAIN = dict(zip("↑↓←→↖↗↙↘−·", "^v<>7913-.", strict=True))  # Diagonals are as on a keypad.
_PLAIN |= {"α": "alpha", "γ": "gamma", "ε": "epsilon", "λ": "lambda", "θ": "theta", "∞": "inf"}


def _in_plain_letters(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    missing = error.object[error.start : error.end]
    return "".join(_PLAIN.get(each) or ascii(each)[1:-1] for each in missing), error.end


def allow_any_encoding() -> None:
    """Change only what `print` does with a character at which it would otherwise fail."""
    output = sys.stdout
    if (
        isinstance(output, io.TextIOWrapper)
        and not output.encoding.lower().startswith("utf")
        and output.errors in ("strict", "surrogateescape")
    ):
        codecs.register_error("gridlab", _in_plain_letters)
        output.reconfigure(errors="gridlab")
