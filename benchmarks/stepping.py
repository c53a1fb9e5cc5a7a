"""Stepping on cliff-walking, beside OpenEnv and a local Gymnasium environment.

Each rate is of one second of wall time, with client and server on the same machine.
"""

import asyncio
import contextlib
import json
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium
import httpx
import numpy as np
import uvloop
from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

from benchmarks.comparison import compare
from benchmarks.harness import Subject, peer, peer_command
from tests.app.calls import new_session, play
from tests.server import eventually

SECONDS = 1
UP = 0  # Going up never ends an episode.


@contextlib.contextmanager
def _openenv() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def listening() -> bool:
        with contextlib.suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
        return False

    with subprocess.Popen(peer_command("openenv_server", port)) as process:
        try:
            eventually(listening)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def _calls_a_second(call: Callable[[], object]) -> float:
    calls, began = 0, time.perf_counter()
    while (passed := time.perf_counter() - began) < SECONDS:
        call()
        calls += 1
    return calls / passed


def _single(env: gymnasium.Env[int, int]) -> float:
    with env:
        env.reset(seed=0)
        return _calls_a_second(lambda: env.step(UP))


def _vector(subject: Subject) -> float:
    envs = gymnasium.make_vec("gridlab:Remote-v0", 1024, **_remote(subject))
    envs.reset(seed=0)
    rng = np.random.default_rng(0)
    rate = 1024 * _calls_a_second(lambda: envs.step(rng.integers(4, size=1024)))
    envs.close()
    return rate


def _remote(subject: Subject) -> dict[str, str | None]:
    return {"layout": "cliff-walking", "url": subject.server.url, "token": subject.token}


def _wrk(url: str, body: object, token: str | None = None) -> float:
    with tempfile.NamedTemporaryFile("w") as script:
        print(f"wrk.method = 'POST'; wrk.body = '{json.dumps(body)}'", file=script, flush=True)
        headers = ["-H", "Content-Type: application/json"]
        headers += ["-H", f"Authorization: Bearer {token}"] if token else []
        command = ["wrk", "-t1", "-c32", f"-d{SECONDS}s", "-s", script.name, *headers, url]
        report = subprocess.check_output(command, text=True)
    assert not re.search("Non-2xx|Socket errors", report), report
    return float(re.findall(r"Requests/sec:\s+(\S+)", report)[0])


class _RawClient(asyncio.Protocol):
    """Sends one ready-made frame for each response, so that the server is what is measured."""

    def __init__(self, url: str, reset: object, step: object, token: str | None) -> None:
        self.uri = parse_uri(url)
        protocol = ClientProtocol(self.uri)
        request = protocol.connect()
        if token:
            request.headers["Authorization"] = f"Bearer {token}"
        frames = (Frame(Opcode.TEXT, json.dumps(each).encode()) for each in (reset, step))
        self.handshake = request.serialize()
        self.reset, self.step = (frame.serialize(mask=True) for frame in frames)
        self.steps = 0

    def connection_made(self, transport: Any) -> None:
        self.write = transport.write
        self.write(self.handshake)

    def data_received(self, data: bytes) -> None:
        self.steps += b'"reward":-1' in data
        self.write(self.reset if data.startswith(b"HTTP/1.1 101") else self.step)


async def _sockets(urls: list[str], reset: object, step: object, token: str | None = None) -> float:
    clients = [_RawClient(url, reset, step, token) for url in urls]
    with contextlib.ExitStack() as stack:
        for client in clients:
            connect = asyncio.get_running_loop().create_connection
            transport, _ = await connect(lambda own=client: own, client.uri.host, client.uri.port)
            stack.callback(transport.abort)
        await asyncio.sleep(0.5)
        before, began = [client.steps for client in clients], time.perf_counter()
        await asyncio.sleep(SECONDS)
        steps = [client.steps - count for client, count in zip(clients, before, strict=True)]
        assert min(steps) > 0
        return sum(steps) / (time.perf_counter() - began)


def _our_http(subject: Subject) -> float:
    play(subject.api, session := new_session(subject.api, "cliff-walking"))
    return _wrk(f"{subject.server.url}/v1{session}/step", {"action": UP}, subject.token)


def _our_sockets(subject: Subject) -> float:
    sessions = [new_session(subject.api, "cliff-walking") for _ in range(64)]
    urls = [f"{subject.server.socket_url}/v1{session}/ws" for session in sessions]
    rate = uvloop.run(_sockets(urls, {"reset": {}}, {"action": UP}, subject.token))
    for session in sessions:  # A student may keep only so many.
        subject.api.delete(session)
    return rate


def rows(server: Subject) -> Iterator[list[str]]:
    with _openenv() as url:
        with peer("openenv_client", url) as theirs:
            measured = compare(
                theirs, lambda: _single(gymnasium.make("gridlab:Remote-v0", **_remote(server)))
            )
            yield measured.row("Step one remote environment", "OpenEnv's sync client", 2)

            if not server.token:  # OpenEnv's client cannot send one.
                adapter = f"{server.server.url}/v1/openenv/cliff-walking"
                with peer("openenv_client", adapter) as ours:
                    measured = compare(theirs, ours)
                yield measured.row("Step by OpenEnv's own client", "OpenEnv's server", 1)

        measured = compare(
            lambda: _wrk(f"{url}/step", {"action": {"action": UP}}), lambda: _our_http(server)
        )
        yield measured.row("Step over HTTP, `wrk -t1 -c32`", "OpenEnv", 2)

        urls = [url.replace("http", "ws") + "/ws"] * 64
        messages = {"type": "reset", "data": {}}, {"type": "step", "data": {"action": UP}}
        measured = compare(
            lambda: uvloop.run(_sockets(urls, *messages)), lambda: _our_sockets(server)
        )
        yield measured.row("Step 64 sockets at once", "OpenEnv", 2)

    measured = compare(lambda: _single(gymnasium.make("CliffWalking-v1")), lambda: _vector(server))
    yield measured.row("Step 1,024 environments", "One local Gymnasium environment", 10)
