"""The base of the things that the server stores: layouts, jobs and sessions."""

from io import BytesIO
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gridlab.connection import Connection, Fields, path_of
from gridlab.responses import File, Response

EPISODES_PER_PAGE = 1_000_000


class Record(Response):
    """An item of a list has only some of its fields. It fetches the others when they are used."""

    _collection: str
    _is_partial = False

    def __init__(self, connection: Connection, json: dict[str, Any]) -> None:
        super().__init__(json)
        self.id: str = json["id"]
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
        records = [
            cls(connection, each)
            for each in connection.items(f"/{cls._collection}", limit, **query)
        ]
        for record in records:
            record._is_partial = True
        return records

    def __getattr__(self, name: str) -> Any:
        if self._is_partial and not name.startswith("_") and name not in self.json:
            self.refresh()
        return super().__getattr__(name)

    def refresh(self) -> Self:
        """Read the fields again."""
        self._take(self._connection.json("GET", self._path))
        self._is_partial = False
        return self

    def delete(self) -> None:
        self._connection.read("DELETE", self._path)

    def export(self, name: str, file: File | None = None, **query: Any) -> Path:
        """Download a file such as `episodes.csv`. By default, it is saved under that name."""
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
                    target.unlink()  # Half of a CSV file would look like a complete one.
                raise
        return target

    def _read(self, name: str, **query: Any) -> bytes:
        return self._connection.read("GET", f"{self._path}/{name}", **query)

    def _json(self, name: str, **query: Any) -> Any:
        return self._connection.json("GET", f"{self._path}/{name}", **query)

    def _array(self, name: str, **query: Any) -> NDArray[Any]:
        return np.asarray(np.load(BytesIO(self._read(name, **query))))

    def _episodes(self, **query: Any) -> Response:
        """Every episode that had finished when the first page was read."""
        size = EPISODES_PER_PAGE
        whole = self._json("episodes", limit=size, **query)
        columns = [name for name, value in whole.items() if isinstance(value, list)]
        for offset in range(size, whole["total"], size):
            limit = min(size, whole["total"] - offset)
            page = self._json("episodes", offset=offset, limit=limit, **query)
            for name in columns:
                whole[name] += page[name]
        return Response(whole)
