"""The middleware that refuses requests from other sites, and finds out who is asking."""

from collections.abc import Awaitable
from functools import lru_cache, partial
from urllib.parse import urlsplit

from starlette.requests import ClientDisconnect, cookie_parser
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocket

from app.access.people import People
from app.http.context import REVOKED
from app.http.errors import HintedRefusal, problem_response
from app.http.services import Services
from app.person import Person
from app.settings import is_loopback
from rlcore.refusal import Refusal, quoted

# Browsers must keep no copy of a response: the next person at the computer could read it.
_NO_STORE = (b"cache-control", b"no-store")
_WITHOUT_TOKEN = ("/v1/join", "/v1/sign-out")


class Authentication:
    """Sets `scope["services"]` and, on every `/v1` route that needs a token, `scope["person"]`."""

    def __init__(self, app: ASGIApp, services: Services) -> None:
        self._app = app
        self._services = services
        self._people = services.get(People)
        self._settings = services.settings
        self._needs_tokens = services.settings.needs_tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        scope["services"] = self._services
        if scope["type"] == "http" and scope["path"].startswith("/v1"):
            send = partial(_send_unstored, send)
        try:
            person = self._admit(scope)
        except Refusal as refusal:
            if scope["type"] == "websocket":
                await WebSocket(scope, receive, send).send_denial_response(
                    problem_response(refusal)
                )
            else:
                await problem_response(refusal)(scope, receive, send)
            return
        if person is not None:
            scope["person"] = person
            person.connections += 1
        try:
            await self._app(scope, receive, send)
        except ClientDisconnect:
            pass  # The client has left, so no response is needed.
        finally:
            if person is not None:
                person.connections -= 1

    def _admit(self, scope: Scope) -> Person | None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        in_api = scope["path"].startswith("/v1")
        self._check_site(headers, in_api)
        if not in_api or scope["path"] in _WITHOUT_TOKEN:
            return None
        if not self._needs_tokens:
            return self._people.teacher
        token = presented_token(headers)
        person = self._people.holder(token) if token else None
        if person is None:
            detail = "this server is a lab; join it with the teacher's code to get a token"
            hint = "POST /v1/join gives a token; send it as `Authorization: Bearer TOKEN`"
            raise Refusal(*REVOKED) if token else HintedRefusal("token_required", detail, hint)
        if not person.teacher:
            what = "this would be your open request or socket number {}"
            self._settings.check("student_connections", person.connections + 1, what, "busy")
        return person

    def _check_site(self, headers: dict[bytes, bytes], in_api: bool) -> None:
        """Keep a page on another site from using the browser's access to this server."""
        host = headers.get(b"host", b"localhost").decode("latin-1").lower()
        # Another site can point its own DNS name at this server. In a lab, it has no token.
        if not self._needs_tokens and not _names_loopback(host):
            raise Refusal(
                "foreign_site",
                "this server has no sign-in, so it can only be reached as localhost, "
                f"not as {quoted(host)}; to share it, start it with --lab",
            )
        if b"origin" in headers:
            origin = headers[b"origin"].decode("latin-1").lower()
            if origin.partition("://")[2] == host or origin in self._settings.allowed_origins:
                return
        elif (  # Images and frames on other sites send no origin. Following a link is allowed.
            not in_api
            or headers.get(b"sec-fetch-site", b"none") in (b"none", b"same-origin")
            or headers.get(b"sec-fetch-dest") == b"document"
        ):
            return
        raise Refusal(
            "foreign_site",
            "a page on another site made this request; to allow that site, "
            "add it to the server's setting GRIDLAB_ALLOWED_ORIGINS",
        )


def _send_unstored(send: Send, message: Message) -> Awaitable[None]:
    if message["type"] == "http.response.start":
        message["headers"] = [*message["headers"], _NO_STORE]
    return send(message)


def cookie_name(headers: dict[bytes, bytes]) -> str:
    """A browser sends a host's cookies to all its ports, so each lab names its own by its port."""
    port = headers.get(b"host", b"").rpartition(b":")[2]
    return f"gridlab_token_{port.decode()}" if port.isdigit() else "gridlab_token"


def presented_token(headers: dict[bytes, bytes]) -> str | None:
    """The bearer token or, from the page, the cookie."""
    scheme, _, token = headers.get(b"authorization", b"").decode("latin-1").partition(" ")
    if scheme.lower() == "bearer":
        return token.strip()
    cookies = cookie_parser(headers.get(b"cookie", b"").decode("latin-1"))
    name = cookie_name(headers)
    # The page cannot remove the token's cookie by itself, so it signs out by adding this one.
    return None if f"{name}_signed_out" in cookies else cookies.get(name)


@lru_cache(maxsize=16)
def _names_loopback(host: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False
