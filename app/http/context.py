"""What every route is handed: the running service, and who is asking."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Annotated, Any, TypeVar, TypeVarTuple

from fastapi import Depends, Request, Response
from fastapi.dependencies.utils import get_flat_params
from starlette.requests import ClientDisconnect

from app.http import bodies
from app.http.responses import PICTURES, encoded
from app.http.services import Service, Services
from app.person import Person
from rlcore.refusal import Refusal, quoted

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

_GRACE_SECONDS, _LEAST_RATE = (
    10,
    100_000,
)  # Bytes a second. A stalled upload must not keep its place.


class RequestContext:
    def __init__(self, request: Request) -> None:
        self.request = request
        self._services: Services = request.scope["services"]
        self.settings = self._services.settings
        self.database = self._services.database

    def service(self, kind: type[Service]) -> Service:
        """A feature's long-lived object, such as `context.service(Layouts)`."""
        return self._services.get(kind)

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
                            await held.enter_async_context(self._services.uploads.take(self.person))
                            began, large = asyncio.get_running_loop().time(), True
                        if large:
                            deadline.reschedule(began + _GRACE_SECONDS + size / _LEAST_RATE)
            except TimeoutError:
                raise Refusal("too_slow", "the body stopped arriving; send it again") from None
            chunks[:] = [b"".join(chunks)]
            yield chunks[0]

    async def compute(
        self, work: Callable[[*Arguments], Result], *arguments: *Arguments, format: str = "json"
    ) -> Result:
        """Run `work(*arguments)` off the event loop. Any body must have been read."""
        draws = format in PICTURES
        working = self._services.workers.run(self.person, work, *arguments, draws=draws)
        return await self.while_connected(working)

    async def respond(
        self,
        work: Callable[[*Arguments], bytes | str],
        *arguments: *Arguments,
        format: str = "json",
    ) -> Response:
        """Like `compute`, for work that writes the response's body in this format."""
        return encoded(await self.compute(work, *arguments, format=format), format)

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
        run = self._services.workers.run
        while (chunk := await run(self.person, lambda: next(chunks, None))) is not None:
            yield chunk


def refuse_unknown_query(request: Request, known: list[str]) -> None:
    for name in request.query_params.keys() - known:
        mend = f"this route takes {', '.join(known) or 'none'}"
        raise Refusal("unknown_field", f"unknown query field {quoted(name)}; {mend}", name[:60])


async def _context(request: Request) -> RequestContext:
    if request.query_params:
        parameters = get_flat_params(request.scope["route"].dependant)
        names = [each.alias for each in parameters if each.alias not in request.path_params]
        refuse_unknown_query(request, names)
    return RequestContext(request)


Context = Annotated[RequestContext, Depends(_context)]
