"""Sessions, stepped over their sockets."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from gridlab.answers import Answer, Bools, Floats, Format, Ints, Picture, Record
from gridlab.connection import encode
from gridlab.episodes import all_pages
from gridlab.errors import Refused, Unreachable
from gridlab.results import Curve, Episodes
from gridlab.sockets import Socket

Info = dict[str, Any]


class ObservationSpace(Answer):
    n: int


class ActionSpace(Answer):
    n: int
    names: list[str]


class _Stepped(Record):
    """Its fields are as of the last `refresh`: stepping does not change them."""

    _socket: Socket | None = None

    layout: str
    owner: str
    max_steps: int
    num_envs: int | None
    reset_required: bool
    observation: int | None
    episode_steps: int | None
    episode_return: float | None
    episodes: int
    successes: int
    mean_return: float | None
    steps: int
    observation_space: ObservationSpace
    action_space: ActionSpace
    path: Ints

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

    def _ask(self, message: dict[str, Any]) -> Any:
        """Only a reset replaces a lost socket: nobody knows whether the last step was taken."""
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
        self.refresh()  # If the session is there, the handshake came to it as a plain request.
        raise Unreachable(
            f"a proxy on the way to {self._connection.url} does not pass WebSockets on; "
            "let it forward the Upgrade header, or add the server to NO_PROXY"
        )


class Session(_Stepped):
    """One environment, by Gymnasium's contract."""

    _collection = "sessions"

    def reset(self, seed: int | None = None) -> tuple[int, Info]:
        answer = self._ask({"reset": {"seed": seed}})
        return answer["observation"], answer["info"]

    def step(self, action: SupportsIndex | str) -> tuple[int, float, bool, bool, Info]:
        """Gives the observation, reward, terminated, truncated and info."""
        got = self._ask({"action": action})
        return got["observation"], got["reward"], got["terminated"], got["truncated"], got["info"]

    def render(self, visits: bool = False) -> str:
        """The grid with `@` for the agent, or this episode's visit counts."""
        return self._read("render", visits=visits).decode()

    def picture(self, format: Format = "png", visits: bool = False) -> Picture:
        return Picture(self._read(f"render.{format}", visits=visits), format)

    def history(self) -> Episodes:
        """All the finished episodes."""
        return Episodes(all_pages(partial(self._json, "episodes")))

    def curve(self, points: int | None = None, window: int | None = None) -> Curve:
        return Curve.fetch(self._connection, f"{self._path}/curve", points=points, window=window)


class VectorSession(_Stepped):
    """Many environments, by the contract of Gymnasium's `SyncVectorEnv`."""

    _collection = "vector-sessions"

    def reset(self, seed: int | None = None, info: bool = False) -> tuple[Ints, Info]:
        """Environment `i` is seeded with `seed + i`."""
        answer = self._ask({"reset": {"seed": seed, "info": info}})
        return _column(answer["observations"], np.int64), _info(answer["info"])

    def step(
        self, actions: ArrayLike | Sequence[str], info: bool = False
    ) -> tuple[Ints, Floats, Bools, Bools, Info]:
        """An environment whose episode has ended is reset instead, and ignores its action."""
        answer = self._ask({"actions": actions, "info": info})
        return (
            _column(answer["observations"], np.int64),
            _column(answer["rewards"], np.float64),
            _flags(answer["terminated"]),
            _flags(answer["truncated"]),
            _info(answer["info"]),
        )

    def __exit__(self, *_: object) -> None:
        """It holds memory on the server, and has no episodes to read later."""
        self.delete()


def _column(values: list[Any], dtype: type[np.generic]) -> Any:
    return np.fromiter(values, dtype, len(values))


def _flags(values: list[bool]) -> Bools:
    return np.frombuffer(bytearray(values), np.bool_)  # Far quicker than numpy's own way.


def _info(info: Info | None) -> Info:
    """Gymnasium pairs each column with a mask of the environments that have it."""
    columns = {name: np.array(column) for name, column in (info or {}).items()}
    return columns | {f"_{name}": np.ones(len(each), np.bool_) for name, each in columns.items()}
