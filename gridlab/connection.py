"""HTTP to one server: its address, the token, JSON and errors. Nothing is retried."""

import math
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from ipaddress import ip_address
from typing import Any
from urllib.parse import quote
from urllib.request import getproxies, proxy_bypass

import httpx
import orjson

from gridlab.errors import Error, Refused, Unreachable
from gridlab.private import ENDED, PrivateServer

DEFAULT_URL = "http://localhost:8000"
TIMEOUT = 180.0  # This is longer than the server lets a computation run.
_CONNECT_SECONDS = 10.0
_HOW_TO_GET_A_TOKEN = (
    "this server is a lab, and needs a token: get one with `gridlab join CODE NAME` "
    "or `Client.join`, and set GRIDLAB_TOKEN to it"
)

Fields = Mapping[str, Any]


def encode(fields: Fields) -> bytes:
    """The fields as JSON. NaN is sent as text and refused, since `null` would mean "not given"."""
    sent = {
        name: str(value) if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in fields.items()
    }
    return orjson.dumps(sent, _plain, orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)


def _plain(value: Any) -> Any:
    """Convert what orjson cannot write, such as strided arrays, tensors and ranges."""
    return value.tolist() if hasattr(value, "tolist") else list(value)


def refusal(problem: Fields) -> Refused:
    fields = tuple(error["field"] for error in problem["errors"])
    return Refused(problem["detail"], problem["code"], problem["status"], fields)


def path_of(collection: str, id: str) -> str:
    if "/" in id or not id.strip("."):  # Even when quoted, these would lead to another route.
        raise Error(f"{id!r} is not the id of one of the server's {collection}")
    return f"/{collection}/{quote(id)}"


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _api_address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(f"{url}/v1")
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host or address.query:
        raise Error(f"{url!r} is not a server's address; write it like {DEFAULT_URL}")
    # The server listens on IPv4, and Windows spends two seconds trying IPv6 first.
    local = (address.scheme, address.host) == ("http", "localhost")
    return address.copy_with(host="127.0.0.1") if local else address


def _proxy_for(address: httpx.URL) -> str | None:
    """The system's proxy for this address. httpx itself fails on settings that do not apply."""
    proxies = getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(address.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _transport(address: httpx.URL, proxy: str | None) -> httpx.HTTPTransport:
    try:
        return httpx.HTTPTransport(
            # Loading the certificates is slow, and plain HTTP (never redirected) uses none.
            verify=address.scheme == "https",
            limits=httpx.Limits(max_connections=None),  # Each open socket counts as one.
            proxy=proxy,
        )
    except (ImportError, ValueError, httpx.InvalidURL):
        raise Error(
            "the proxy in HTTP_PROXY, HTTPS_PROXY or ALL_PROXY cannot be used; add "
            f"{address.host} to NO_PROXY or, for a socks5:// proxy, `pip install httpx[socks]`"
        ) from None


class Connection:
    def __init__(self, url: str | None, token: str | None, timeout: float | None) -> None:
        url = (url or os.environ.get("GRIDLAB_URL") or DEFAULT_URL).strip()
        self.url = (url if "://" in url else f"http://{url}").rstrip("/").removesuffix("/v1")
        self.token = (token or os.environ.get("GRIDLAB_TOKEN") or "").strip() or None
        if self.token and not (self.token.isascii() and self.token.isprintable()):
            raise Error("the token holds characters that no token has; copy it again")
        self.timeout = timeout
        self.private: PrivateServer | None = None  # The server, if `gridlab.local()` started it.
        self.stored_layouts: dict[bytes, str] = {}  # The id of each layout given by its fields.
        address = _api_address(self.url)
        self._loopback = _is_loopback(address.host)
        self._http = httpx.Client(
            base_url=address,
            timeout=httpx.Timeout(timeout, connect=_CONNECT_SECONDS),
            transport=_transport(address, None if self._loopback else _proxy_for(address)),
        )

    def close(self) -> None:
        self._http.close()
        if self.private:
            self.private.release(self)

    @contextmanager
    def stream(
        self,
        method: str,
        path: str,
        body: Fields | bytes | None = None,
        query: Fields | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Iterator[httpx.Response]:
        """Send a request. Yield its response with the body unread, or raise its error."""
        if self._http.is_closed:
            raise Error("this client is closed; make a new one")
        bearer = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        try:
            with self._http.stream(
                method,
                path,
                content=encode(body) if isinstance(body, Mapping) else body,
                params={name: value for name, value in (query or {}).items() if value is not None},
                headers={**bearer, **(headers or {})},
            ) as response:
                if response.status_code >= 300:
                    raise self._error(response)
                yield response
        except httpx.TransportError as error:
            raise Unreachable(self._why_no_response(error)) from None

    def read(
        self, method: str, path: str, body: Fields | bytes | None = None, /, **query: Any
    ) -> bytes:
        with self.stream(method, path, body, query) as response:
            return response.read()

    def json(
        self, method: str, path: str, body: Fields | bytes | None = None, /, **query: Any
    ) -> Any:
        try:
            return orjson.loads(self.read(method, path, body, **query))
        except orjson.JSONDecodeError:
            raise self._not_gridlab("with something that is not JSON") from None

    def items(self, path: str, limit: int | None, **query: Any) -> list[Any]:
        """A list's items, across its pages."""
        items: list[Any] = []
        cursor = None
        while limit is None or len(items) < limit:
            size = 1000 if limit is None else min(1000, limit - len(items))
            page = self.json("GET", path, cursor=cursor, limit=size, **query)
            items += page["items"]
            if (cursor := page["next_cursor"]) is None:
                break
        return items

    def _error(self, response: httpx.Response) -> Error:
        if response.headers.get("content-type") != "application/problem+json":
            moved = f", to {response.headers['location']}" if response.has_redirect_location else ""
            return self._not_gridlab(f"{response.status_code} {response.reason_phrase}{moved}")
        problem = orjson.loads(response.read())
        if problem["code"] == "token_required" and not self.token:
            problem["detail"] = _HOW_TO_GET_A_TOKEN
        return refusal(problem)

    def _not_gridlab(self, how: str) -> Unreachable:
        return Unreachable(f"{self.url} answered {how}; is a gridlab server running there?")

    def _why_no_response(self, error: httpx.TransportError) -> str:
        if self.private:
            return (
                ENDED if not self.private.is_running else f"the private server is silent ({error})"
            )
        if not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
            return f"{self.url} did not finish its response ({error}); nothing was retried"
        fix = "start one with `gridlab serve`" if self._loopback else "check that it is running"
        return (
            f"no gridlab server answers at {self.url} ({error}); "
            f"{fix}, or set GRIDLAB_URL to another address"
        )
