"""Serving the page: its own files, and plotly.js from the installed package."""

import gzip
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from app.web import schemas

_STATIC = Path(__file__).parent / "static"

# plotly.js writes inline styles. Nothing may come from another host, and no script may be inline.
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"  # After an upgrade, the new files are used.
        response.headers["Content-Security-Policy"] = _POLICY
        if path.endswith(".js"):  # On Windows the type may be text/plain, which no browser runs.
            response.headers["Content-Type"] = "text/javascript; charset=utf-8"
        return response


@cache
def _plotly(compressed: bool) -> bytes:
    package = find_spec("plotly")
    assert package is not None
    assert package.origin is not None
    script = (Path(package.origin).parent / "package_data" / "plotly.min.js").read_bytes()
    return gzip.compress(script, 6) if compressed else script


def _serve_plotly(request: Request) -> Response:
    """This is not async, so that Starlette calls it on a thread."""
    compressed = "gzip" in request.headers.get("accept-encoding", "")
    headers = {"Cache-Control": "max-age=86400", "Vary": "Accept-Encoding"}
    if compressed:
        headers["Content-Encoding"] = "gzip"
    return Response(_plotly(compressed), headers=headers, media_type="text/javascript")


def add_page(app: FastAPI) -> None:
    files = _Files(directory=_STATIC)

    async def index(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

    async def docs(request: Request) -> Response:
        return await files.get_response("docs.html", request.scope)

    app.include_router(schemas.router, prefix="/v1")
    app.add_route("/", index, include_in_schema=False)
    app.add_route("/docs", docs, include_in_schema=False)
    app.add_route("/static/plotly.js", _serve_plotly, include_in_schema=False)
    app.mount("/static", files)
