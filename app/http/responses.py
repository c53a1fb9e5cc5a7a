"""Responses, in each format that a path's suffix can pick."""

import asyncio
import codecs
import csv
import gc
import io
import math
import re
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from starlette.responses import Response, StreamingResponse
from starlette.types import Message, Receive, Scope, Send

from app.compute.workers import Workers
from rlcore.stopping import raise_if_stopped
from rlcore.view import View, to_json

Content = View | bytes | str
Picture = Literal["png", "svg"]
PICTURES: tuple[Picture, ...] = ("png", "svg")

_CHUNK_BYTES = 2**19
_CHUNK_NUMBERS = 20_000  # Only this many are written at a time, so the GIL is soon free again.
_TEACHERS_SHARE = 4
_TRIM_BYTES = 2**24
# Terminals obey these characters: controls other than tab and newline, and changes of direction.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")

MEDIA_TYPES = {
    "json": "application/json",
    "txt": "text/plain",
    "csv": "text/csv",
    "npy": "application/octet-stream",
    "png": "image/png",
    "svg": "image/svg+xml",
    "events": "text/event-stream",
}


@contextmanager
def _counted_as_unread(scope: Scope, size: int, check: bool = True) -> Iterator[None]:
    """Count memory that is held until a client reads it. Each person may have a limited amount."""
    settings, person = scope["services"].settings, scope["person"]
    if check:
        share = _TEACHERS_SHARE if person.teacher else 1
        what = (
            f"read the responses that you have asked for: {person.unread_bytes:,} bytes are waiting"
        )
        settings.check("max_body_bytes", person.unread_bytes / share, what, "busy")
    person.unread_bytes += size
    try:
        yield
    finally:
        person.unread_bytes -= size
        if size > _TRIM_BYTES and not person.unread_bytes:
            asyncio.get_running_loop().call_later(1, _free_memory, scope["services"].workers)


def _free_memory(workers: Workers) -> None:
    """An interrupted response leaves its arrays in reference cycles, through its exception."""
    gc.collect()
    workers.trim()


async def _send_paced(send: Send, body: bytes) -> None:
    """Send a large body only as fast as the client reads it.

    If the client stops reading, `app.http.connections` closes the connection.
    """
    for start in range(0, len(body), _CHUNK_BYTES):
        chunk = body[start : start + _CHUNK_BYTES]
        await send({"type": "http.response.body", "body": chunk, "more_body": True})


class _PacedResponse(Response):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if len(self.body) <= _CHUNK_BYTES:
            await super().__call__(scope, receive, send)
            return
        with _counted_as_unread(scope, len(self.body)):
            await send(_head(self))
            await _send_paced(send, bytes(self.body))
            await send({"type": "http.response.body"})


class _PacedStream(StreamingResponse):
    def __init__(self, chunks: AsyncIterator[bytes], format: str, held_bytes: int) -> None:
        super().__init__(
            chunks, headers={"X-Accel-Buffering": "no"}, media_type=MEDIA_TYPES[format]
        )
        self._chunks, self._held_bytes = chunks, held_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._scope = scope
        try:
            with _counted_as_unread(scope, self._held_bytes, check=self._held_bytes > 0):
                await super().__call__(scope, receive, send)
        finally:
            del self._chunks, self.body_iterator  # A refusal's traceback must not keep the arrays.

    async def stream_response(self, send: Send) -> None:
        await send(_head(self))
        async for chunk in self._chunks:
            with _counted_as_unread(self._scope, len(chunk), check=False):
                await _send_paced(send, chunk)
        await send({"type": "http.response.body"})


def _head(response: Response) -> Message:
    return {
        "type": "http.response.start",
        "status": response.status_code,
        "headers": response.raw_headers,
    }


def json_response(view: object, status: int = 200) -> Response:
    return encoded(to_json(view), "json", status)


def no_content() -> Response:
    return Response(status_code=204)


def encoded(content: bytes | str, format: str = "json", status: int = 200) -> Response:
    """A response whose body is already written in this format."""
    return _PacedResponse(content, status, media_type=MEDIA_TYPES[format])


def streamed(chunks: AsyncIterator[bytes], format: str, held_bytes: int = 0) -> Response:
    """A response that is written while it is sent. `held_bytes` stay in memory until it ends."""
    return _PacedStream(chunks, format, 0 if format == "events" else held_bytes + _CHUNK_BYTES)


def finished(content: Content, format: str) -> bytes | str:
    """Write a view as JSON, or make a file safe for the terminal or spreadsheet that shows it."""
    if isinstance(content, View):
        return to_json(content)
    if format == "txt":
        return _visible(content if isinstance(content, str) else content.decode())
    if format == "csv" and isinstance(content, bytes):
        return marked_for_excel(content)
    return content


def marked_for_excel(csv: bytes) -> bytes:
    """Excel reads a CSV file as UTF-8 only if it starts with a BOM. Plain ASCII needs none."""
    return csv if csv.isascii() else codecs.BOM_UTF8 + csv.removeprefix(codecs.BOM_UTF8)


def _visible(text: str) -> str:
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)


def csv_numbers(columns: Iterable[ArrayLike]) -> bytes:
    """Rows of numbers, each with the fewest digits that read back exactly. NaN is left empty."""
    rows = np.column_stack(np.broadcast_arrays(*columns)).astype(np.float64, order="C")
    lines = []
    step = _CHUNK_NUMBERS // rows.shape[1] + 1
    for start in range(0, len(rows), step):
        raise_if_stopped()
        text = to_json(rows[start : start + step])[2:-2].replace(b"],[", b"\n") + b"\n"
        lines.append(text.replace(b".0,", b",").replace(b".0\n", b"\n").replace(b"null", b""))
    return b"".join(lines)


def csv_columns(columns: Mapping[str, ArrayLike]) -> bytes:
    return csv_rows([list(columns)]) + csv_numbers(columns.values())


def csv_rows(rows: Iterable[Sequence[object]]) -> bytes:
    """Rows that may hold users' text. A leading `'` keeps a spreadsheet from running it."""

    def inert(cell: object) -> object:
        if not isinstance(cell, str):
            return None if isinstance(cell, float) and math.isnan(cell) else cell
        return "'" * cell.lstrip().startswith(("=", "+", "-", "@")) + _visible(cell)

    file = io.StringIO()
    for row in rows:
        # Some spreadsheets split cells at semicolons, so text that has one is quoted.
        splits = any(isinstance(cell, str) and ";" in cell for cell in row)
        quoting: Any = csv.QUOTE_NONNUMERIC if splits else csv.QUOTE_MINIMAL
        csv.writer(file, lineterminator="\n", quoting=quoting).writerow(map(inert, row))
    return file.getvalue().encode()
