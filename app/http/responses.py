"""Responses, in each format that a path's suffix can pick."""

import asyncio
import csv
import io
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from rlcore.stopping import raise_if_stopped
from rlcore.view import to_json

Picture = Literal["png", "svg"]
PICTURES: tuple[Picture, ...] = ("png", "svg")

_CHUNK_BYTES = 2**19
_CHUNK_NUMBERS = 20_000  # Only this many are written at a time, so the GIL is soon free again.

MEDIA_TYPES = {
    "json": "application/json",
    "txt": "text/plain",
    "csv": "text/csv",
    "npy": "application/octet-stream",
    "png": "image/png",
    "svg": "image/svg+xml",
    "events": "text/event-stream",
}


class _PacedResponse(Response):
    """Send a large response only as fast as the client reads it.

    A student may have only a limited number of unread bytes waiting.
    """

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if len(self.body) <= _CHUNK_BYTES:
            await super().__call__(scope, receive, send)
            return
        settings, person, size = scope["services"].settings, scope["person"], len(self.body)
        if not person.teacher:
            what = "read the responses that you have asked for: {} bytes of them are waiting"
            settings.check("max_body_bytes", person.unread_bytes, what, "busy")
        person.unread_bytes += size
        try:
            async with asyncio.timeout(settings.max_compute_seconds):
                head = {"status": self.status_code, "headers": self.raw_headers}
                await send({"type": "http.response.start", **head})
                for start in range(0, size, _CHUNK_BYTES):
                    stop = start + _CHUNK_BYTES
                    chunk = {"body": self.body[start:stop], "more_body": stop < size}
                    await send({"type": "http.response.body", **chunk})
        except TimeoutError:
            pass  # uvicorn closes a connection whose response is unfinished.
        finally:
            person.unread_bytes -= size


def json_response(view: object, status: int = 200) -> Response:
    return encoded(to_json(view), "json", status)


def no_content() -> Response:
    return Response(status_code=204)


def encoded(content: bytes | str, format: str = "json", status: int = 200) -> Response:
    """A response whose body is already written in this format."""
    return _PacedResponse(content, status, media_type=MEDIA_TYPES[format])


def streamed(chunks: AsyncIterator[bytes], format: str) -> Response:
    headers = {"X-Accel-Buffering": "no"}
    return StreamingResponse(chunks, headers=headers, media_type=MEDIA_TYPES[format])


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
        formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if formula else cell

    file = io.StringIO()
    for row in rows:
        # Some spreadsheets split cells at semicolons, so text that has one is quoted.
        splits = any(isinstance(cell, str) and ";" in cell for cell in row)
        quoting: Any = csv.QUOTE_NONNUMERIC if splits else csv.QUOTE_MINIMAL
        csv.writer(file, lineterminator="\n", quoting=quoting).writerow(map(inert, row))
    return file.getvalue().encode()
