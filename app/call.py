"""What every route is handed: the running service, and who is asking."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from typing import Annotated, TypeVar, TypeVarTuple

from fastapi import Depends, Request
from fastapi.dependencies.utils import get_flat_params

from app import bodies
from app.access.person import Person
from app.layouts.store import StoredLayout
from app.service import Service
from rlcore.refusal import Refusal, quoted

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

LARGE_BODY = 100_000  # Bytes. Parsing more than this would hold the GIL for too long.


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
        size = bodies.declared_size(self.request)
        chunked = "transfer-encoding" in self.request.headers
        if not chunked and (size or 0) <= self.settings.max_message_bytes:
            yield await bodies.receive(self.request, self.settings, limit)
            return
        self.settings.check(limit, size or 0, "the body has {} bytes", "body_too_large")
        async with self.service.uploads.take(self.person):
            try:
                async with asyncio.timeout(self.settings.max_compute_seconds):
                    body = await bodies.receive(self.request, self.settings, limit)
            except TimeoutError:
                raise Refusal(
                    "too_slow", "the body took too long to arrive; send it again"
                ) from None
            yield body

    async def layout(self, id: str) -> StoredLayout:
        return await self.service.layouts.get(id, self.person)

    async def compute(
        self, work: Callable[[*Arguments], Result], *arguments: *Arguments, large: bool = False
    ) -> Result:
        return await self.service.workers.run(self.person, work, *arguments, large=large)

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
