"""A class of 200 at work, while one more student floods the queue with huge sweeps.

Each student steps over HTTP ten times a second, and trains a small job every ten seconds. Half of
them step an assignment. Everyone submits a Q-table once a minute, and the teacher reads the marks
and the class view every five seconds. A wait counts from when its request was due.

It runs for three minutes. For ten: python -m benchmarks classroom=600
"""

import asyncio
import json
import random
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from typing import Any

import numpy as np
import uvloop

from benchmarks.harness import TOKEN, duration, megabytes, print_table, subject
from tests.server import Server

STUDENTS = 200
LAYOUT, N_STATES = "frozen-lake", 16
FLOOD = {"layout": "cliff-walking-slippery", "episodes": 2000, "runs": 200, "max_steps": 10_000}
FLOOD |= {"sweep": {"algorithm": ["q_learning", "sarsa", "dyna_q"], "alpha": [0.01, 0.1, 0.5]}}


class Line:
    """A bare HTTP connection. A full client would take more of the machine than the server."""

    def __init__(self, server: Server, token: str) -> None:
        self.port, self.token = server.settings["port"], token

    async def open(self) -> "Line":
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", self.port)
        return self

    async def ask(self, request: str, body: object = None) -> tuple[int, Any]:
        content = json.dumps(body)
        lines = [f"{request} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {self.token}"]
        lines += [f"Content-Length: {len(content)}", "", content]
        self.writer.write("\r\n".join(lines).encode())
        head = await self.reader.readuntil(b"\r\n\r\n")
        length = int(head.partition(b"content-length: ")[2].partition(b"\r")[0] or 0)
        return int(head[9:12]), json.loads(await self.reader.readexactly(length) or "null")


class Lesson:
    def __init__(self, server: Server, seconds: float) -> None:
        self.server, self.seconds = server, seconds
        self.tokens = [server.join(f"Desk {number + 1}") for number in range(STUDENTS + 1)]
        terms = {"name": "Homework", "layout": LAYOUT, "attempts": 1000, "step_budget": 10**6}
        self.assignment = server.client(TOKEN).post("/assignments", json=terms).json()["id"]
        self.waits: dict[str, list[float]] = defaultdict(list)
        self.errors = Counter[str]()
        self.memory: list[float] = []
        self.floods = 0

    async def run(self) -> None:
        self.end = time.perf_counter() + self.seconds
        flooder, *tokens = self.tokens
        students = [act(token) for token in tokens for act in (self.train, self.submit)]
        students += [self.step(token, "layout", LAYOUT) for token in tokens[::2]]
        students += [self.step(token, "assignment", self.assignment) for token in tokens[1::2]]
        await asyncio.gather(self.flood(flooder), self.teach(), self.watch(), *students)

    async def beats(self, period: float) -> AsyncIterator[float]:
        """When each request is due. Waits count from then, so a stall cannot hide behind itself."""
        due = time.perf_counter() + 1 + random.random() * max(period, 2)
        while due < self.end:
            await asyncio.sleep(due - time.perf_counter())
            yield due
            due += period

    async def expect(self, line: Line, request: str, body: object = None) -> Any:
        status, response = await line.ask(request, body)
        if status >= 300:
            self.errors[response["code"]] += 1
        return response

    async def step(self, token: str, kind: str, id: str) -> None:
        line = await Line(self.server, token).open()
        session = await self.expect(line, "POST /v1/sessions", {kind: id})
        path = f"POST /v1/sessions/{session['id']}"
        await self.expect(line, f"{path}/reset")
        async for due in self.beats(0.1):
            step = await self.expect(line, f"{path}/step", {"action": random.randrange(4)})
            self.waits[f"A step, on the {kind}"].append(time.perf_counter() - due)
            if step["terminated"] or step["truncated"]:
                await self.expect(line, f"{path}/reset")

    async def train(self, token: str) -> None:
        line = await Line(self.server, token).open()
        async for due in self.beats(10):
            job = await self.expect(line, "POST /v1/jobs?wait=60", {"layout": "obstacles-5x5"})
            policy = await self.expect(line, f"GET /v1/jobs/{job['id']}/policy")
            self.errors["unfinished"] += not policy["complete"]
            self.waits["A small job, from POST to policy"].append(time.perf_counter() - due)

    async def submit(self, token: str) -> None:
        path = f"POST /v1/assignments/{self.assignment}/submissions"
        async for due in self.beats(60):
            line = await Line(self.server, token).open()  # An idle one would have been closed.
            await self.expect(
                line, path, {"q": np.random.default_rng().random((N_STATES, 4)).tolist()}
            )
            self.waits["A submission, to its mark"].append(time.perf_counter() - due)
            line.writer.close()

    async def teach(self) -> None:
        line = await Line(self.server, TOKEN).open()
        async for due in self.beats(5):
            await self.expect(line, f"GET /v1/assignments/{self.assignment}/marks")
            await self.expect(line, "GET /v1/class")
            self.waits["The marks, then the class view"].append(time.perf_counter() - due)

    async def flood(self, token: str) -> None:
        """Post ten sweeps a second. Most are refused, so make room now and then."""
        line, posted = await Line(self.server, token).open(), []
        async for due in self.beats(0.1):
            status, job = await line.ask("POST /v1/jobs", FLOOD)
            if status == 202:
                posted.append(job["id"])
                self.floods += 1
            elif status != 429:
                self.errors[job["code"]] += 1
            elif due % 10 < 0.1:
                await self.expect(line, f"DELETE /v1/jobs/{posted.pop(0)}")

    async def watch(self) -> None:
        async for _ in self.beats(self.seconds / 50):
            self.memory.append(megabytes(self.server))


def report(seconds: float = 180) -> None:
    with subject(tokens=True) as (server, _, _):
        lesson = Lesson(server, seconds)
        uvloop.run(lesson.run())
    rows = [
        [name, f"{len(waits):,}", *map(duration, np.percentile(waits, [50, 99, 100]))]
        for name, waits in sorted(lesson.waits.items())
    ]
    print_table(["In the classroom", "Count", "Median", "99th percentile", "Longest"], rows)
    tenths = " ".join(f"{part.max():.0f}" for part in np.array_split(lesson.memory, 10))
    print(f"\nErrors: {dict(+lesson.errors) or 'none'}. Huge sweeps accepted: {lesson.floods}.")
    print(f"Most memory in each tenth of the {seconds:g} s, in MB: {tenths}.")
