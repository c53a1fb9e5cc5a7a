"""The error that the core raises for input it will not take."""


class Refusal(ValueError):
    """Input that is refused. `detail` names the cause and the mend; `code` is stable."""

    def __init__(self, code: str, detail: str, field: str | None = None) -> None:
        super().__init__(code, detail, field)
        self.code = code
        self.detail = detail
        self.field = field

    def __str__(self) -> str:
        return self.detail


def quoted(value: object) -> str:
    """A user's value as a message shows it: in quotes if it is text, and never very long."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
