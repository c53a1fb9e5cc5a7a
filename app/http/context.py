"""What every route is handed: the running service, and who is asking."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Annotated, Any, TypeVar, TypeVarTuple

from fastapi import Depends, Request
from fastapi.dependencies.utils import get_flat_params
from starlette.requests import ClientDisconnect

from app.access.person import Person
from app.http import bodies
from app.layouts.store import StoredLayout
from app.service import Service
from rlcore.refusal import Refusal, quoted

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

LARGE_BODY = 100_000  # Bytes. Parsing more than this would hold the GIL for too long.
_GRACE_SECONDS, _LEAST_RATE = (
    10,
    100_000,
)  # Bytes a second. A stalled upload must not keep its place.


class Context:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.service: Service = request.scope["service"]
        self.settings = self.service.settings
        self.database = self.service.database

    @property
    def person(self) -> Person:
        person: Person = self.request.scope["person"]
        return person

    async def spec(self, spec: type[bodies.Asked]) -> bodies.Asked:
        """The body, for a route whose bodies are small."""
        return bodies.parse(spec, await bodies.receive(self.request, self.settings), self.settings)

    @asynccontextmanager
    async def upload(self, limit: str = "max_body_bytes") -> AsyncIterator[bytes]:
        """The body, for a route whose bodies may be large. Few large ones are in memory at once."""
        async with AsyncExitStack() as held:
            chunks: list[bytes] = []
            size, large = 0, False
            try:
                async with asyncio.timeout(None) as deadline:
                    async for chunk in bodies.chunks(self.request, self.settings, limit):
                        chunks.append(chunk)
                        size += len(chunk)
                        if size > self.settings.max_message_bytes and not large:
                            await held.enter_async_context(self.service.uploads.take(self.person))
                            began, large = asyncio.get_running_loop().time(), True
                        if large:
                            deadline.reschedule(began + _GRACE_SECONDS + size / _LEAST_RATE)
            except TimeoutError:
                raise Refusal("too_slow", "the body stopped arriving; send it again") from None
            chunks[:] = [b"".join(chunks)]
            yield chunks[0]

    async def layout(self, id: str) -> StoredLayout:
        return await self.service.layouts.get(id, self.person)

    async def compute(
        self, work: Callable[[*Arguments], Result], *arguments: *Arguments, large: bool = False
    ) -> Result:
        working = self.service.workers.run(self.person, work, *arguments, large=large)
        return await (self.while_connected(working) if large else working)

    async def while_connected(self, work: Coroutine[Any, Any, Result]) -> Result:
        """Give up something long if the client leaves. Any body must have been read."""

        async def departure() -> None:
            while (await self.request.receive())["type"] != "http.disconnect":
                pass

        working, leaving = asyncio.create_task(work), asyncio.create_task(departure())
        try:
            await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
            if not working.done():
                raise ClientDisconnect
            return working.result()
        finally:
            working.cancel()
            leaving.cancel()

    async def chunks(self, chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
        """Draw from a generator off the event loop, one small chunk for each turn."""
        while (chunk := await self.compute(lambda: next(chunks, None))) is not None:
            yield chunk


def refuse_unknown_query(request: Request, known: list[str]) -> None:
    for name in request.query_params.keys() - known:
        mend = f"this route takes {', '.join(known) or 'none'}"
        raise Refusal("unknown_field", f"unknown query field {quoted(name)}; {mend}", name[:60])


async def _context(request: Request) -> Context:
    if request.query_params:
        parameters = get_flat_params(request.scope["route"].dependant)
        names = [each.alias for each in parameters if each.alias not in request.path_params]
        refuse_unknown_query(request, names)
    return Context(request)


Call = Annotated[Context, Depends(_context)]
