"""What every command that calls a server shares: its options, its output and its errors."""

import inspect
import json
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

import gridlab

if TYPE_CHECKING:
    from gridlab.client import Client

_SHARED_OPTIONS = {
    "url": (str | None, None, "The server. By default GRIDLAB_URL, or http://localhost:8000."),
    "token": (str | None, None, "For a lab. By default GRIDLAB_TOKEN."),
    "json": (bool, False, "Print JSON, for scripts."),
}
# Escapes, line breaks, and the marks that reverse the text after them.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069]")


class Styled(str):
    """A line whose escape codes come from gridlab, and may reach the terminal."""


def inert(text: str) -> str:
    """The text with its control characters escaped, so that a terminal only displays it."""
    if isinstance(text, Styled) or text.isprintable():
        return text
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)


def columns() -> int:
    return shutil.get_terminal_size().columns


def table(rows: Iterable[Sequence[str]], heading: bool = False, prose: bool = False) -> list[str]:
    """Rows as lines in aligned columns. With `prose`, the last column is cut to fit."""
    from rich.cells import cell_len, set_cell_size

    cells = [[inert(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(set_cell_size, row, widths)).rstrip() for row in cells]
    if prose and sys.stdout.isatty():
        room = max(columns() - 1, sum(width + 2 for width in widths[:-1]) + 1)
        lines = [
            line if cell_len(line) <= room else f"{set_cell_size(line, room - 1)}…"
            for line in lines
        ]
    return [Styled(typer.style(lines[0], bold=True)), *lines[1:]] if heading else lines


@dataclass(frozen=True)
class Terminal:
    client: "Client"
    json: bool

    def printed_json(self, response: Any) -> bool:
        """Print the response if `--json` was given, and return whether it was."""
        if self.json:
            typer.echo(json.dumps(response))
        return self.json

    def say(self, *lines: str) -> None:
        typer.echo("\n".join(map(inert, lines)))


def with_terminal(function: Callable[..., None]) -> Callable[..., None]:
    """Make a command that takes the shared options, and passes them on as a `Terminal`."""

    @wraps(function)
    def run(url: str | None, token: str | None, json: bool, **options: Any) -> None:
        try:
            with gridlab.Client(url, token) as client:
                function(Terminal(client, json), **options)
        except gridlab.Error as error:
            _fail(_as_options(error.detail, options))
        except OSError as error:
            if error.filename is None:
                raise  # typer ends quietly on a closed pipe.
            _fail(f"{error.filename}: {error.strerror}")
        except KeyboardInterrupt as interrupt:
            _fail("; ".join(getattr(interrupt, "__notes__", ["interrupted"])), 130)

    parameters = list(inspect.signature(function).parameters.values())[1:]
    for name, (kind, default, help) in _SHARED_OPTIONS.items():
        option = Annotated[kind, typer.Option(f"--{name}", help=help)]  # type: ignore[valid-type]
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(name, keyword, default=default, annotation=option))
    vars(run)["__signature__"] = inspect.Signature(parameters)
    return run


def _as_options(detail: str, options: Iterable[str]) -> str:
    """The server advises a query, such as `start=0,0`. The command takes `--start=0,0`."""
    for name in options:
        detail = detail.replace(f"`{name}=", f"`--{name}=")
        detail = detail.replace(f"give `{name}`", f"give `--{name.replace('_', '-')}`")
    return detail


def _fail(detail: str, status: int = 1) -> NoReturn:
    typer.echo(f"gridlab: {inert(detail)}", err=True)
    raise typer.Exit(status)
