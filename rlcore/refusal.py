"""The error that the core raises for invalid input."""

import json
import unicodedata


class Refusal(ValueError):
    """Invalid input. `detail` names the cause and the fix, and programs may rely on `code`."""

    def __init__(self, code: str, detail: str, field: str | None = None) -> None:
        super().__init__(code, detail, field)
        self.code = code
        self.detail = detail
        self.field = field

    def __str__(self) -> str:
        return self.detail


class UnknownSymbols(Refusal):
    """A map has symbols with no meaning. `symbols` lists those that a legend can define."""

    def __init__(self, detail: str, symbols: list[str]) -> None:
        super().__init__("unknown_symbol", detail, "legend")
        self.args = (detail, symbols)  # pickle passes these to `__init__`.
        self.symbols = symbols


def _escaped(symbol: str) -> str:
    """A control character as its code. A special space, such as Excel's, is shown as it is."""
    return symbol if unicodedata.category(symbol) == "Zs" else ascii(symbol)[1:-1]


def quoted(value: object) -> str:
    """A user's value as a message shows it: text in quotes, other values as in JSON, never long."""
    if isinstance(value, str):
        visible = (each if each.isprintable() else _escaped(each) for each in value[:60])
        text = f"'{''.join(visible)}'"
    elif isinstance(value, bool | list | dict | None):
        text = json.dumps(value, ensure_ascii=False, skipkeys=True, default=str)
    else:
        text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
