"""The server's responses as Python objects: fields are attributes, and columns are arrays."""

import reprlib
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from gridlab.connection import Connection, Fields, encode
from gridlab.errors import Error

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
File = str | PathLike[str]
Format = Literal["png", "svg"]

# These fields stay as JSON gives them: plain dicts, and lists that are not columns.
_PLAIN = {
    "spec",
    "params",
    "tiles",
    "family",
    "features",
    "cell",
    "cells",
    "best_actions",
    "wrong_states",
    "wind",
    "goals",
}
# An empty list does not show what it would hold. These fields are arrays even when empty.
_ARRAYS = {
    **dict.fromkeys(["path", "episodes", "steps", "lengths"], np.int64),
    **dict.fromkeys(["returns", "gaps", "mean", "low", "high"], np.float64),
    "successes": np.bool_,
}
_short = reprlib.Repr()
_short.maxstring = _short.maxother = 400


class Response:
    """A JSON object whose fields are attributes. The server's `/docs` says what each one means.

    A list of numbers is a numpy array, in which `null` is NaN. `json` holds the original object.
    """

    def __init__(self, json: dict[str, Any]) -> None:
        self._take(json)

    def _take(self, json: dict[str, Any]) -> None:
        self.json = json
        self._fields = {name: _converted(name, value) for name, value in json.items()}

    def __getattr__(self, name: str) -> Any:
        fields = vars(self).get("_fields", {})
        if name not in fields:
            raise AttributeError(f"there is no field {name!r}; there are {', '.join(fields)}")
        return fields[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def __repr__(self) -> str:
        fields = self._fields.items()
        shown = (f"{name}={_brief(value)}" for name, value in fields if value is not None)
        return f"{type(self).__name__}({', '.join(shown)})"


def _brief(value: object) -> str:
    return f"array{value.shape}" if isinstance(value, np.ndarray) else _short.repr(value)


def _converted(name: str, value: Any) -> Any:
    if name in _PLAIN:
        return value
    if isinstance(value, dict):
        return Response(value)
    if isinstance(value, str) and name.endswith("_at"):
        return datetime.fromisoformat(value)
    if not isinstance(value, list):
        return value
    if not value:
        return np.array([], _ARRAYS[name]) if name in _ARRAYS else value
    if isinstance(value[0], dict):
        return list(map(Response, value))
    if not isinstance(value[0], str):
        with suppress(ValueError, TypeError):  # The rows differ in length, or hold other things.
            array = np.array(value)
            return array if array.dtype.kind in "bif" else array.astype(np.float64)
    return value


class Verdict(Response):
    """Whether a log of updates is right. Printing it shows its message."""

    def __str__(self) -> str:
        return str(self.message)


class Picture:
    """A figure that the server drew. A notebook shows it."""

    def __init__(self, content: bytes, format: Format) -> None:
        self.content = content
        self.format = format

    def save(self, file: File) -> None:
        if Path(file).suffix.lower() != f".{self.format}":
            detail = f"this picture is {self.format}; end the file's name with .{self.format}"
            raise Error(f"{detail}, or ask for another format")
        Path(file).write_bytes(self.content)

    def _repr_png_(self) -> bytes | None:
        return self.content if self.format == "png" else None

    def _repr_svg_(self) -> str | None:
        return self.content.decode() if self.format == "svg" else None

    def __repr__(self) -> str:
        return f"Picture({self.format}, {len(self.content):,} bytes)"


def shown(draw: Callable[[], Picture]) -> bytes | None:
    """The picture for a notebook. If there can be none, the notebook shows the text form."""
    try:
        return draw().content
    except Error:
        return None


class Drawable(Response):
    """A response that the server can also give as a figure or as a file."""

    def __init__(self, json: dict[str, Any], read_as: Callable[..., bytes]) -> None:
        super().__init__(json)
        self._read_as = read_as

    @classmethod
    def fetch(
        cls, connection: Connection, path: str, body: Fields | bytes | None = None, /, **query: Any
    ) -> Self:
        # The body is encoded once, so a later picture shows this Q-table even if it has changed.
        sent = body if isinstance(body, bytes | None) else encode(body)
        method = "GET" if sent is None else "POST"

        def read_as(format: str, **more: Any) -> bytes:
            return connection.read(method, f"{path}.{format}", sent, **query | more)

        return cls(connection.json(method, path, sent, **query), read_as)

    def picture(self, format: Format = "png", **options: Any) -> Picture:
        """`options` are the figure's query fields, such as `heat`, `column`, `ymin` and `log`."""
        return Picture(self._read_as(format, **options), format)

    def _repr_png_(self) -> bytes | None:
        return shown(self.picture)

    def save(self, file: File, **options: Any) -> None:
        """Write a `.png`, `.svg` or `.csv` file. A policy can also be written as `.txt`."""
        if not (format := Path(file).suffix[1:].lower()):
            raise Error(
                f"the name {file} does not say which format to write; add .png, .svg or .csv"
            )
        Path(file).write_bytes(self._read_as(format, **options))


class Policy(Drawable):
    """A policy and its exact values. Printing it shows its arrows, or else its `text`."""

    def __str__(self) -> str:
        return "\n".join(self.arrows) or self.text().rstrip()

    def text(self) -> str:
        """The policy as text, with every action that ties or that has a probability."""
        return self._read_as("txt").decode()
