"""The base of everything that the server answers, and of what it keeps."""

import reprlib
from collections.abc import Callable
from datetime import datetime
from os import PathLike
from pathlib import Path
from types import UnionType
from typing import TYPE_CHECKING, Any, Literal, Self, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from gridlab.connection import Connection, Fields, encode, path_of
from gridlab.errors import Error

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
File = str | PathLike[str]
Format = Literal["png", "svg"]

_DTYPES = {Floats: np.float64, Ints: np.int64, Bools: np.bool_}
_short = reprlib.Repr()
_short.maxstring = _short.maxother = 400


class Answer:
    """A JSON object whose fields are attributes, of the types that the subclass declares.

    In an array of floats, `null` is NaN. `json` holds the object as it came.
    """

    _declared: dict[str, Any]

    def __init_subclass__(cls) -> None:
        cls._declared = {name: kind for name, kind in get_type_hints(cls).items() if name[0] != "_"}

    def __init__(self, json: dict[str, Any]) -> None:
        self._take(json)

    def _take(self, json: dict[str, Any]) -> None:
        self.json = json
        for name, value in json.items():
            setattr(self, name, _converted(value, self._declared.get(name)))

    def __repr__(self) -> str:
        fields = ((name, getattr(self, name)) for name in self.json)
        shown = (f"{name}={_brief(value)}" for name, value in fields if value is not None)
        return f"{type(self).__name__}({', '.join(shown)})"


def _brief(value: object) -> str:
    return f"array{value.shape}" if isinstance(value, np.ndarray) else _short.repr(value)


def _converted(value: Any, kind: Any) -> Any:
    if value is None:
        return None
    if isinstance(kind, UnionType):  # Always `Something | None`.
        kind = get_args(kind)[0]
    if kind in _DTYPES:
        return np.array(value, _DTYPES[kind])
    if get_origin(kind) is list:
        (each,) = get_args(kind)
        return [_converted(item, each) for item in value]
    if kind is datetime:
        return datetime.fromisoformat(value)
    return kind(value) if isinstance(kind, type) and issubclass(kind, Answer) else value


class Picture:
    """A figure that the server drew. A notebook shows it."""

    def __init__(self, content: bytes, format: Format) -> None:
        self.content = content
        self.format = format

    def save(self, file: File) -> None:
        if Path(file).suffix.lower() != f".{self.format}":
            raise Error(f"this picture is {self.format}; name the file so, or ask for that format")
        Path(file).write_bytes(self.content)

    def _repr_png_(self) -> bytes | None:
        return self.content if self.format == "png" else None

    def _repr_svg_(self) -> str | None:
        return self.content.decode() if self.format == "svg" else None

    def __repr__(self) -> str:
        return f"Picture({self.format}, {len(self.content):,} bytes)"


class Drawable(Answer):
    """An answer that the server can also give in other formats, at its path with a suffix."""

    _read_as: Callable[..., bytes]

    @classmethod
    def fetch(
        cls, connection: Connection, path: str, body: Fields | None = None, /, **query: Any
    ) -> Self:
        # Encoded once, so that the picture is of this Q-table even if learning goes on in it.
        method, sent = ("GET", None) if body is None else ("POST", encode(body))
        answer = cls(connection.json(method, path, sent, **query))
        answer._read_as = lambda format, **more: connection.read(
            method, f"{path}.{format}", sent, **query | more
        )
        return answer

    def picture(self, format: Format = "png", **options: Any) -> Picture:
        """A policy takes `heat="estimates"`, and a curve `column="lengths"` or `"successes"`."""
        return Picture(self._read_as(format, **options), format)

    def save(self, file: File, **options: Any) -> None:
        """Write a `.png`, `.svg` or `.csv` file or, of a policy, a `.txt` file."""
        if not (format := Path(file).suffix[1:].lower()):
            raise Error(f"{file} has no suffix to tell its format; add .png, .svg or .csv")
        Path(file).write_bytes(self._read_as(format, **options))


class Record(Answer):
    """Something that the server keeps. An item of a list fetches its other fields on first use."""

    _collection: str

    id: str
    created_at: datetime

    def __init__(self, connection: Connection, json: dict[str, Any]) -> None:
        super().__init__(json)
        self._connection = connection
        self._path = path_of(self._collection, self.id)

    @classmethod
    def get(cls, connection: Connection, id: str) -> Self:
        return cls(connection, connection.json("GET", path_of(cls._collection, id)))

    @classmethod
    def create(cls, connection: Connection, fields: Fields, **query: Any) -> Self:
        return cls(connection, connection.json("POST", f"/{cls._collection}", fields, **query))

    @classmethod
    def listed(cls, connection: Connection, limit: int | None, **query: Any) -> list[Self]:
        items = connection.items(f"/{cls._collection}", limit, **query)
        return [cls(connection, item) for item in items]

    def refresh(self) -> Self:
        """Read the fields again."""
        self._take(self._connection.json("GET", self._path))
        return self

    def delete(self) -> None:
        self._connection.read("DELETE", self._path)

    def export(self, name: str, file: File | None = None, **query: Any) -> Path:
        """Download a file such as `episodes.csv`, by default under that name."""
        target = Path(name if file is None else file)
        if target.is_dir():
            target /= name
        with self._connection.stream("GET", f"{self._path}/{name}", query=query) as response:
            written = target.open("wb")
            try:
                with written:
                    written.writelines(response.iter_bytes())
            except BaseException:
                if target.is_file() and not target.is_symlink():
                    target.unlink()  # Half a CSV file would pass for a whole one.
                raise
        return target

    def _read(self, name: str, **query: Any) -> bytes:
        return self._connection.read("GET", f"{self._path}/{name}", **query)

    def _json(self, name: str, **query: Any) -> Any:
        return self._connection.json("GET", f"{self._path}/{name}", **query)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name in self._declared and "_path" in vars(self):
                self.refresh()
            return object.__getattribute__(self, name)
