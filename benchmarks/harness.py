"""What the benchmarks share: servers, peers, clocks and tables."""

import contextlib
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import psutil

from tests.server import ROOT, Server, environment

TOKEN = "a-token-for-benchmarks"
LAB = {"lab": True, "teacher_token": TOKEN, "join_code": "bench"}


class Subject(NamedTuple):
    """A running server, and who uses it: a student in a lab, or else nobody in particular."""

    server: Server
    token: str | None
    api: httpx.Client


@contextlib.contextmanager
def subject(tokens: bool = False, source: Path | None = None, **settings: Any) -> Iterator[Subject]:
    """A fresh server whose kernels and workers are warm. `source` holds another release's code."""
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder, **(LAB if tokens else {}), **settings)
        server.variables = {"PYTHONPATH": str(source or ROOT)}
        with server:
            token = server.join("Desk 0") if tokens else None
            api = server.client(token)
            train(api, layout="trap-4x3")
            for result in ("solution", "solution.png"):
                api.get(f"/layouts/trap-4x3/{result}").raise_for_status()
            wait_until_idle(server)
            yield Subject(server, token, api)


def family(server: Server) -> list[psutil.Process]:
    process = psutil.Process(server.process.pid)
    return [process, *process.children()]


def wait_until_idle(server: Server) -> None:
    def used() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in family(server))

    for _ in range(300):
        before = used()
        time.sleep(0.75)
        if used() - before < 0.03:
            return


def megabytes(server: Server) -> float:
    """Resident in the server and its workers together, with the libraries that they share once."""
    own, shared = 0, 0
    for process in family(server):
        with contextlib.suppress(psutil.NoSuchProcess):
            memory = process.memory_info()
            own, shared = own + memory.rss - memory.shared, max(shared, memory.shared)
    return (own + shared) / 1e6


def train(api: httpx.Client, **spec: Any) -> Any:
    job = api.post("/jobs?wait=170", json=spec).raise_for_status().json()
    assert job["status"] == "succeeded", job
    return job


def peer_command(script: str, *arguments: object) -> list[str]:
    path = Path(__file__).parent / "peers" / f"{script}.py"
    return [str(ROOT / ".venv-peers/bin/python"), str(path), *map(str, arguments)]


@contextlib.contextmanager
def answering(command: list[str], **variables: str) -> Iterator[Callable[..., Any]]:
    """Ask a program that answers each line of JSON with another. It picks its own BLAS kernels."""
    variables |= {name: value for name, value in environment().items() if name not in variables}
    variables = {name: value for name, value in variables.items() if "OPENBLAS" not in name}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=variables, stdin=pipe, stdout=pipe, text=True) as program:

        def ask(question: object = None) -> Any:
            assert program.stdout is not None
            print(json.dumps(question), file=program.stdin, flush=True)
            return json.loads(program.stdout.readline())

        yield ask


def peer(script: str, *arguments: object) -> AbstractContextManager[Callable[..., Any]]:
    """A peer that does its task once for each call, and answers with its figure."""
    return answering(peer_command(script, *arguments))


def timed(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def typical(call: Callable[[], object]) -> float:
    """The median of three calls, or of fewer once they have taken 0.3 seconds."""
    seconds: list[float] = []
    while len(seconds) < 3 and sum(seconds) < 0.3:
        seconds.append(timed(call))
    return statistics.median(seconds)


def rate(value: float) -> str:
    return f"{value / 1e6:.3g} M/s" if value >= 999_500 else f"{value / 1e3:.3g} k/s"


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, each row as soon as it is measured."""
    print("", f"| {' | '.join(header)} |", "|---" * len(header) + "|", sep="\n")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
