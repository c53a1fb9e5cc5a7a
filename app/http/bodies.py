"""Reading request bodies and socket messages as JSON, within the limits on their size."""

import codecs
from collections.abc import AsyncIterator
from typing import Any, TypeVar

from pydantic_core import from_json
from starlette.requests import ClientDisconnect, Request

from app.settings import Settings
from rlcore.json_size import json_size
from rlcore.refusal import Refusal
from rlcore.spec import Spec

Asked = TypeVar("Asked", bound=Spec)


async def chunks(request: Request, settings: Settings, limit: str) -> AsyncIterator[bytes]:
    """Yield the body as it arrives. Refuse it as soon as it is known to exceed the limit."""
    size, more = 0, True
    while more:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunk, more = message.get("body", b""), message.get("more_body", False)
        size += len(chunk)
        known = max(size, int(request.headers.get("content-length", 0))) if more else size
        settings.check(limit, known, "the upload has at least {} bytes", "body_too_large")
        yield chunk


async def receive(request: Request, settings: Settings) -> bytes:
    """Read a small body."""
    return b"".join([chunk async for chunk in chunks(request, settings, "max_message_bytes")])


def decode(body: bytes, settings: Settings) -> Any:
    """Parse JSON. No body gives `None`. NaN is let through, so the spec can name its field."""
    if len(body) > settings.max_depth:
        _check_shape(body, settings)
    try:
        return from_json(body.removeprefix(codecs.BOM_UTF8).strip() or b"null")
    except ValueError as error:
        detail = f"the text is not JSON in UTF-8: {error}; check its quotes, commas and brackets"
        raise Refusal("bad_json", detail) from None


def parse(spec: type[Asked], body: bytes, settings: Settings) -> Asked:
    return spec.model_validate(decode(body, settings))


def _check_shape(body: bytes, settings: Settings) -> None:
    """Before parsing, refuse a body that is nested too deeply or has too many values."""
    if (
        len(body) <= settings.max_values
        and body.count(b"[") + body.count(b"{") <= settings.max_depth
    ):
        return
    values, depth = json_size(body)
    settings.check("max_values", values, "the JSON holds {} values")
    settings.check("max_depth", depth, "the JSON is nested {} deep")
