"""Sessions, stepped over their sockets."""

from collections.abc import Mapping, Sequence
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from gridlab.connection import encode
from gridlab.errors import Refused, Unreachable
from gridlab.policy_bodies import policy_request
from gridlab.records import Record
from gridlab.responses import (
    Bools,
    Drawable,
    File,
    Floats,
    Format,
    Ints,
    Picture,
    Policy,
    Response,
    shown,
)
from gridlab.sockets import Socket

Info = dict[str, Any]

_LARGEST_JSON_INTEGER = 2**53 - 1


class Diagnosis(Drawable):
    """What a session's steps show. It prints as sentences, and its picture shows the visits."""

    def __str__(self) -> str:
        lines = [finding.message for finding in self.findings] or ["There is no finding."]
        if self.optimal_action_share is not None:
            summary = (
                f"In {self.steps:,} steps the agent tried {self.coverage:.0%} of the reachable "
                f"state-action pairs. Lately, {self.optimal_action_share:.0%} of its actions were "
                "optimal."
            )
            lines.insert(0, summary)
        return "\n".join([*lines, *self.notes])


class _Stepped(Record):
    """Only `refresh` updates its fields. Stepping does not."""

    _socket: Socket | None = None

    def close(self) -> None:
        """Close the socket. The session stays on the server."""
        if self._socket is not None:
            self._socket.close()

    def delete(self) -> None:
        self.close()
        super().delete()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def snapshot(
        self,
        q: ArrayLike | Mapping[Any, Any] | None = None,
        *,
        file: File | None = None,
        form: str | None = None,
        **fields: Any,
    ) -> Policy:
        """Grade your agent as it is now, and keep it. The arguments are those of `evaluate`."""
        body, query = policy_request({"q": q, **fields}, file, form)
        graded = self._connection.json("POST", f"{self._path}/snapshots", body, **query)
        return Policy(
            graded, lambda format, **more: self._read(f"policy.{format}", at=graded["at"], **more)
        )

    def snapshots(self) -> Response:
        """The `episodes` after which there is a snapshot, and the `gaps` of those snapshots."""
        return Response(self._json("snapshots"))

    def policy(self, at: int | None = None) -> Policy:
        """A snapshot's policy, with its exact evaluation. By default, the latest snapshot's."""
        return Policy.fetch(self._connection, f"{self._path}/policy", at=at)

    def q(self, at: int | None = None) -> Floats:
        """A snapshot's (states, actions) Q-table."""
        return self._array("q.npy", at=at)

    def diagnosis(self) -> Diagnosis:
        """Where the agent has been, how well it chooses, and what seems to be wrong with it."""
        return Diagnosis.fetch(self._connection, f"{self._path}/diagnosis")

    def _ask(self, message: dict[str, Any]) -> Any:
        """Only a reset replaces a lost socket, because the last step may not have been taken."""
        if self._socket is None or (not self._socket.open and "reset" in message):
            self._socket = self._connect()
        elif not self._socket.open:
            raise Unreachable("the session's socket is closed; reset to start a new episode")
        return self._socket.ask(encode(message))

    def _connect(self) -> Socket:
        try:
            return Socket(self._connection, f"{self._path}/ws")
        except Refused as refusal:
            if refusal.code != "not_found":
                raise
        self.refresh()  # If the session exists, a proxy turned the handshake into a plain request.
        raise Unreachable(
            f"a proxy on the way to {self._connection.url} does not pass WebSockets on; "
            "let it forward the Upgrade header, or add the server to NO_PROXY"
        )


class Session(_Stepped):
    """One environment. `reset` and `step` work as in Gymnasium."""

    _collection = "sessions"

    def reset(self, seed: int | None = None) -> tuple[int, Info]:
        got = self._ask({"reset": {"seed": _exact(seed)}})
        return got["observation"], _single_info(got["info"])

    def step(self, action: SupportsIndex | str) -> tuple[int, float, bool, bool, Info]:
        """Return the observation, reward, terminated, truncated and info."""
        got = self._ask({"action": action})
        info = _single_info(got["info"])
        return got["observation"], got["reward"], got["terminated"], got["truncated"], info

    def render(self, visits: bool = False) -> str:
        """The grid with `@` for the agent, or this episode's visit counts."""
        return self._read("render", visits=visits).decode()

    def picture(self, format: Format = "png", visits: bool = False) -> Picture:
        return Picture(self._read(f"render.{format}", visits=visits), format)

    def _repr_png_(self) -> bytes | None:
        return shown(self.picture)

    def history(self) -> Response:
        """All the finished episodes."""
        return self._episodes()

    def curve(self, points: int | None = None, window: int | None = None) -> Drawable:
        return Drawable.fetch(self._connection, f"{self._path}/curve", points=points, window=window)


class VectorSession(_Stepped):
    """Many environments. `reset` and `step` work as in Gymnasium's `SyncVectorEnv`."""

    _collection = "vector-sessions"

    def reset(self, seed: int | None = None, info: bool = False) -> tuple[Ints, Info]:
        """Environment `i` is seeded with `seed + i`."""
        got = self._ask({"reset": {"seed": _exact(seed), "info": info}})
        return _column(got["observations"], np.int64), vector_info(got["info"])

    def step(
        self, actions: ArrayLike | Sequence[str], info: bool = False
    ) -> tuple[Ints, Floats, Bools, Bools, Info]:
        """An environment whose episode has ended is reset instead, and ignores its action."""
        got = self._ask({"actions": actions, "info": info})
        return (
            _column(got["observations"], np.int64),
            _column(got["rewards"], np.float64),
            _flags(got["terminated"]),
            _flags(got["truncated"]),
            vector_info(got["info"]),
        )

    def __exit__(self, *_: object) -> None:
        """Delete the session, which uses memory on the server and stores no episodes."""
        self.delete()


def _column(values: list[Any], dtype: type[np.generic]) -> Any:
    return np.fromiter(values, dtype, len(values))


def _flags(values: list[bool]) -> Bools:
    return np.frombuffer(bytearray(values), np.bool_)  # This is far quicker than np.array.


def _exact(seed: int | None) -> int | str | None:
    """JSON cannot carry a very large whole number exactly, so such a seed is sent as text."""
    return (
        str(seed) if isinstance(seed, int | np.integer) and seed > _LARGEST_JSON_INTEGER else seed
    )


def _single_info(info: Info) -> Info:
    """Gymnasium's `sample(mask=...)` needs an action mask to be an array of int8."""
    if (mask := info.pop("action_mask", None)) is not None:
        info["action_mask"] = np.array(mask, np.int8)
    return info


def vector_info(info: Info | None) -> Info:
    """Gymnasium pairs each column with a mask of the environments that have it."""
    columns = {
        name: np.array(column, np.int8 if name == "action_mask" else None)
        for name, column in (info or {}).items()
        if column is not None
    }
    return columns | {f"_{name}": np.ones(len(each), np.bool_) for name, each in columns.items()}
