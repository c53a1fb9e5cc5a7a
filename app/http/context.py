"""What every route is given: the server's services, and the person who is asking."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Annotated, Any, TypeVar, TypeVarTuple

from fastapi import Depends, Request, Response
from starlette.requests import ClientDisconnect

from app.http import bodies
from app.http.openapi import query_fields
from app.http.responses import PICTURES, Content, encoded, finished
from app.http.services import Service, Services
from app.person import Person
from rlcore.refusal import Refusal, quoted

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

REVOKED = ("token_required", "that token is not valid; ask the teacher for a new one")

# A large upload must arrive at this rate after its first seconds, or it loses its slot.
_GRACE_SECONDS = 10
_LEAST_BYTES_A_SECOND = 100_000


class RequestContext:
    def __init__(self, request: Request) -> None:
        self.request = request
        self._services: Services = request.scope["services"]
        self.settings = self._services.settings
        self.database = self._services.database
        self.memory = 0  # The bytes that this request's computing needs. `find_layout` sets it.
        self._token_hash = self.person.token_hash if "person" in request.scope else None

    @property
    def person(self) -> Person:
        person: Person = self.request.scope["person"]
        return person

    def service(self, kind: type[Service]) -> Service:
        """A feature's long-lived object, such as `context.service(Layouts)`."""
        return self._services.get(kind)

    async def spec(self, spec: type[bodies.Asked]) -> bodies.Asked:
        """Read and validate the body, for a route whose bodies are small."""
        body = await bodies.receive(self.request, self.settings)
        self._check_token()
        return bodies.parse(spec, body, self.settings)

    def _check_token(self) -> None:
        """Refuse a request whose token was revoked or replaced while it was waiting."""
        if "person" in self.request.scope:
            person = self.person
            if person.token_hash != self._token_hash or not (person.teacher or person.token_hash):
                raise Refusal(*REVOKED)

    @asynccontextmanager
    async def upload(self, limit: str = "max_body_bytes") -> AsyncIterator[bytes]:
        """Read a body that may be large. Only a few large ones are in memory at once."""
        async with AsyncExitStack() as held:
            chunks: list[bytes] = []
            size, began = 0, None
            try:
                async with asyncio.timeout(None) as deadline:
                    async for chunk in bodies.chunks(self.request, self.settings, limit):
                        chunks.append(chunk)
                        size += len(chunk)
                        if size <= self.settings.max_message_bytes:
                            continue
                        if began is None:
                            await held.enter_async_context(self._services.uploads.take(self.person))
                            began = asyncio.get_running_loop().time()
                        deadline.reschedule(began + _GRACE_SECONDS + size / _LEAST_BYTES_A_SECOND)
            except TimeoutError:
                raise Refusal("too_slow", "the upload stopped arriving; send it again") from None
            self._check_token()
            chunks[:] = [b"".join(chunks)]  # This frees the separate chunks.
            yield chunks[0]

    async def compute(
        self, work: Callable[[*Arguments], Result], *arguments: *Arguments, format: str = "json"
    ) -> Result:
        """Run `work(*arguments)` off the event loop. Read the request's body before calling this.

        The work is stopped if the client leaves, the person's token is revoked, the record whose
        `id` is in the path is deleted, or the server stops.
        """
        person, services = self.person, self._services
        self._check_token()
        with services.interruptions.watch(person.id, self.request.path_params.get("id")) as reason:
            draws = format in PICTURES
            run = services.workers.run(person, work, *arguments, memory=self.memory, draws=draws)
            return await self.while_connected(run, reason)

    async def compute_briefly(
        self, work: Callable[[*Arguments], Result], *arguments: *Arguments
    ) -> Result:
        """Like `compute`, for short work that may come before the request's body is read."""
        return await self._services.workers.run(self.person, work, *arguments, memory=self.memory)

    async def respond(
        self,
        work: Callable[[*Arguments], Content],
        *arguments: *Arguments,
        format: str = "json",
    ) -> Response:
        """Like `compute`, for work that gives a view, or the response's body in this format."""
        write: Any = partial(_write, format, work)
        return encoded(await self.compute(write, *arguments, format=format), format)

    def interrupt(
        self, id: str, code: str = "not_found", detail: str = "this has just been deleted"
    ) -> None:
        """Stop what other requests are computing on this record, or for this person."""
        self._services.interruptions.interrupt(id, code, detail)

    async def while_connected(
        self, work: Coroutine[Any, Any, Result], *reasons: asyncio.Future[Refusal]
    ) -> Result:
        """Wait for some work. Cancel it if the client leaves, or if a reason to refuse arrives."""

        async def departure() -> None:
            while (await self.request.receive())["type"] != "http.disconnect":
                pass

        working, leaving = asyncio.create_task(work), asyncio.create_task(departure())
        try:
            events: list[asyncio.Future[Any]] = [working, leaving, *reasons]
            await asyncio.wait(events, return_when=asyncio.FIRST_COMPLETED)
            if working.done():
                return working.result()
            raise next((each.result() for each in reasons if each.done()), ClientDisconnect())
        finally:
            working.cancel()
            leaving.cancel()

    async def chunks(self, chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
        """Run a generator off the event loop, taking a slot for each chunk."""
        run = self._services.workers.run
        while (chunk := await run(self.person, lambda: next(chunks, None))) is not None:
            yield chunk


def _write(format: str, work: Callable[..., Content], *arguments: Any) -> bytes | str:
    return finished(work(*arguments), format)


def refuse_unknown_query(request: Request, known: list[str]) -> None:
    for name in request.query_params.keys() - known:
        fix = f"this route takes {', '.join(known) or 'none'}"
        raise Refusal("unknown_field", f"unknown query field {quoted(name)}; {fix}", name[:60])


async def _context(request: Request) -> RequestContext:
    if request.query_params:
        # A route does not know the fields in its parent router's path, and lists them as its own.
        names = query_fields(request.scope["route"])
        refuse_unknown_query(request, [name for name in names if name not in request.path_params])
    return RequestContext(request)


Context = Annotated[RequestContext, Depends(_context)]
