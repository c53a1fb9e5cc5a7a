"""Ending the requests that are computing for a person, or on a record, that has gone away."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from rlcore.refusal import Refusal

_STOPPING = ("unhealthy", "the server is stopping; try again when it has restarted")


class Interruptions:
    def __init__(self) -> None:
        self._watchers: dict[asyncio.Future[Refusal], tuple[str | None, ...]] = {}
        self._closed = False

    @contextmanager
    def watch(self, *ids: str | None) -> Iterator[asyncio.Future[Refusal]]:
        """A future that gets the reason, if work for any of these ids is interrupted."""
        if self._closed:
            raise Refusal(*_STOPPING)
        reason = asyncio.get_running_loop().create_future()
        self._watchers[reason] = ids
        try:
            yield reason
        finally:
            del self._watchers[reason]

    def interrupt(self, id: str | None, code: str, detail: str) -> None:
        """Refuse the requests that watch this id, or all of them if it is `None`."""
        for reason, ids in self._watchers.items():
            if (id is None or id in ids) and not reason.done():
                reason.set_result(Refusal(code, detail))

    def close(self) -> None:
        self._closed = True
        self.interrupt(None, *_STOPPING)
