"""A stored layout."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from gridlab.connection import Connection, encode, path_of
from gridlab.errors import Error, Refused
from gridlab.observations import Observation, Rows, dense_rows
from gridlab.records import Record
from gridlab.responses import Format, Picture, Response, shown
from gridlab.tables import sendable_table


class Layout(Record):
    """Printing it shows its grid. The fields that do not apply to it are `None`.

    Of a family it shows one `world`. If you chose that, every call that takes the layout uses it.
    """

    _collection = "layouts"
    _chosen_world: int | str | None = None

    def __repr__(self) -> str:
        return f"Layout({self.id!r}, name={self.name!r}, n_states={self.n_states})"

    def _repr_png_(self) -> bytes | None:
        return shown(self.picture)

    def __str__(self) -> str:
        return "\n".join(self.grid) if self.grid else repr(self)

    @classmethod
    def get(cls, connection: Connection, id: str, world: int | str | None = None) -> Self:
        layout = cls(connection, connection.json("GET", path_of("layouts", id), world=world))
        layout._chosen_world = world
        return layout

    def refresh(self) -> Self:
        self._take(self._connection.json("GET", self._path, world=self._chosen_world))
        self._is_partial = False
        return self

    def spec(self) -> dict[str, Any]:
        """The fields that it was given, which `add_layout` takes too."""
        return dict(self._json("spec"))

    def coordinates(self) -> dict[str, NDArray[Any]]:
        """For each name, a number for each state."""
        named = self._json("coordinates")["coordinates"]
        return {name: np.array(values) for name, values in named.items()}

    def observations(self, observation: Observation = "features") -> Rows:
        """(states, features) its own `features`, other ones, or its scaled `coordinates`."""
        body = {"observation": observation}
        given = self._connection.json("POST", f"{self._path}/observations", body)
        return dense_rows(**given)

    def similarity(
        self, features: Mapping[str, Any] | None = None, state: int | None = None
    ) -> Response:
        """Which states look alike with these features, and how an update at `state` spreads."""
        path, body = f"{self._path}/features", {"features": features, "state": state}
        return Response(self._connection.json("POST", path, body, world=world_for(self)))

    def share(self, shared: bool = True) -> Self:
        """For the teacher: let students read this layout, or make it private again."""
        self._take(self._connection.json("PUT", f"{self._path}/shared", {"shared": shared}))
        return self

    def mdp(self) -> Response:
        """Every transition, as columns."""
        return Response(self._json("mdp", world=world_for(self)))

    def dense_mdp(self) -> Response:
        """The arrays `P` and `R`, such that `R + gamma * P @ V` gives the action values.

        `R` is -inf for an action that is not available.
        """
        mdp = Response(self._json("mdp/dense", world=world_for(self)))
        mdp.R[np.isnan(mdp.R)] = -np.inf
        return mdp

    def picture(self, format: Format = "png") -> Picture:
        return Picture(self._read(f"render.{format}", world=world_for(self)), format)


class HasSpec(Protocol):
    """A `Layout` of the client's, or of the core's."""

    def spec(self) -> dict[str, Any]: ...


AnyLayout = str | HasSpec | Sequence[str] | Mapping[str, Any]  # An id, a layout, rows or fields.


def layout_id(connection: Connection, layout: AnyLayout) -> str:
    """A layout that this server does not have yet is stored, once for each client."""
    if isinstance(layout, str):
        return layout
    if isinstance(layout, Layout) and (
        layout._connection.private is connection.private or layout.owner is None
    ):
        return layout.id  # It is on this server, or it is built in.
    if hasattr(layout, "spec"):
        layout = layout.spec()
    elif not isinstance(layout, Iterable):
        raise Error(f"{layout!r} is not a layout; give an id, a `Layout`, rows or a dict of fields")
    fields = sendable_table(dict(layout)) if isinstance(layout, Mapping) else {"grid": layout}
    body = encode({"name": "Unnamed world", **fields})  # A figure's title would be its id.
    known, digest = connection.stored_layouts, hashlib.sha256(body).digest()
    if digest in known:
        with suppress(Refused):  # It has been deleted since.
            return Layout.get(connection, known[digest]).id
    known[digest] = connection.json("POST", "/layouts", body)["id"]
    return known[digest]


def world_for(layout: object, world: int | str | None = None) -> Any:
    """The world that was asked for, or else the one that was chosen for a `Layout`."""
    if world is None and isinstance(layout, Layout):
        world = layout._chosen_world
    return int(world) if isinstance(world, str) and world.isdecimal() else world
