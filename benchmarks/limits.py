"""Requests at and past each limit, on a lab whose processes each get 2 GB of addresses.

Each request is sent once. Memory is that of the server and its workers, sampled every 10 ms.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import httpx
import orjson
import psutil

from benchmarks import worlds
from benchmarks.footprint import peak_megabytes
from benchmarks.harness import TOKEN, duration, family, megabytes, print_table, subject
from tests.app.calls import new_layout, new_session

CAP = 2 * 10**9
Request = tuple[str, str, str, Any]  # What it is, the method, the path and the body.


def _requests(api: httpx.Client) -> Iterator[Request]:
    largest = worlds.scattered(1024, slip=0.2)
    layout = new_layout(api, **largest)
    at, small = f"/layouts/{layout}", {"layout": "trap-4x3"}
    q = {"q": [[-0.1234567890123456] * 4] * 1024**2}
    yield "1024² cells", "POST", "/layouts", largest
    yield "1025² cells", "POST", "/layouts", worlds.scattered(1025)
    yield (
        "1024² with gusts and slip",
        "POST",
        "/layouts",
        largest | {"gust": 0.5, "wind": [1] * 1024},
    )
    yield "Half starts, half cliffs", "POST", "/layouts", {"grid": ["SC" * 512] * 1024}
    yield "A 10 MB map file", "POST", "/layouts/import", b".," * 5_000_000
    yield "An 11 MB map file", "POST", "/layouts/import", b"." * 11_000_000
    yield "A 201 MB body", "POST", "/layouts", b" " * 201_000_000
    yield "198 MB of empty lists", "POST", "/layouts", b"[" + b"[]," * 66_000_000 + b"[]]"
    yield "Just under 8 million values", "POST", "/layouts", b"[" + b"{}," * 3_999_000 + b"{}]"
    yield "Nested a million deep", "POST", "/layouts", b"[" * 10**6 + b"]" * 10**6
    yield "A table of a million outcomes", "POST", "/layouts", worlds.random_table(40_000)
    yield "Solve 1024²", "GET", f"{at}/solution", None
    yield "Draw its solution", "GET", f"{at}/solution.png", None
    yield "Grade a Q-table for it (88 MB)", "POST", f"{at}/evaluate", q
    yield "Its sparse MDP", "GET", f"{at}/mdp", None
    yield "Its dense MDP", "GET", f"{at}/mdp/dense", None
    fits = new_layout(api, **worlds.scattered(640, slip=0.2))
    yield "A sparse MDP near the limit", "GET", f"/layouts/{fits}/mdp", None
    yield "Preview 128²", "POST", "/layouts/preview", worlds.scattered(128, slip=0.2)
    yield "Preview 129²", "POST", "/layouts/preview", worlds.scattered(129)
    yield "3 episodes on 1024²", "POST", "/jobs?wait=170", {"layout": layout, "episodes": 3}
    for number in (1, 2, 3):
        session = new_session(api, new_layout(api, **worlds.scattered(1024, number, slip=0.2)))
        yield f"A session on 1024², number {number}", "POST", f"{session}/reset", None
    yield (
        "4,096 environments",
        "POST",
        f"{new_session(api, 'trap-4x3', num_envs=4096)}/reset",
        {"seed": 0},
    )
    yield "4,097 environments", "POST", "/vector-sessions", small | {"num_envs": 4097}
    alphas = [number / 1001 for number in range(1, 1002)]
    for what, fields in {
        "1,000 variants": {"sweep": {"alpha": alphas[:1000]}},
        "1,001 variants": {"sweep": {"alpha": alphas}},
        "200,000 runs of 20 episodes": {"runs": 200_000, "episodes": 20},
        "200,001 runs": {"runs": 200_001, "episodes": 20},
        "10 million episodes": {"episodes": 10**7},
        "One episode more": {"episodes": 10**7 + 1},
        "Too many steps": {"episodes": 10**6, "max_steps": 10**8},
        "Too many bytes": {"episodes": 10**6, "runs": 1000},
    }.items():
        yield what, "POST", "/jobs?wait=170", small | fields


def report() -> None:
    with subject(tokens=True) as (server, _, _):
        for process in family(server):
            process.rlimit(psutil.RLIMIT_AS, (CAP, CAP))
        api = server.client(TOKEN)

        def row(what: str, method: str, path: str, body: Any) -> list[str]:
            content, responses = body if isinstance(body, bytes) else orjson.dumps(body), []
            send = partial(api.request, method, path, content=content)
            seconds, peak = peak_megabytes(
                partial(megabytes, server), lambda: responses.append(send())
            )
            [response] = responses
            outcome = str(response.status_code)
            if response.is_error or response.status_code == 202:
                outcome += f" {response.json()['code' if response.is_error else 'status']}"
            api.get(f"{server.url}/health").raise_for_status()
            return [what, outcome, duration(seconds), f"{peak:.0f} MB"]

        header = ["Request", "Response", "Time", "All processes, at the peak"]
        print_table(header, (row(*request) for request in _requests(api)))
