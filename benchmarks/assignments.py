"""A class of 200 spends its budgets over sockets, and then everyone submits.

Each student is a random agent on `frozen-lake-8x8`, who waits for each response and resets after
each episode. The budgets are spent in four rounds. Before each round, the same students step plain
sessions for four seconds, so that a busy moment slows both kinds alike. Then each submits a random
Q-table twice: at a random moment within ten seconds, and all at the same moment.

For a shorter run, give a smaller budget: python -m benchmarks assignments=2000
"""

import asyncio
import json
import math
import random
import time
from collections import Counter

import numpy as np
import uvloop

from benchmarks.classroom import STUDENTS, Line
from benchmarks.harness import TOKEN, duration, print_table, rate, subject
from tests.server import Server

LAYOUT, N_STATES = "frozen-lake-8x8", 64
ROUNDS, PLAIN_SECONDS = 4, 4
_TEXT, _PONG = 0x81, 0x8A  # The first byte of a WebSocket frame.


def frame(payload: bytes, kind: int = _TEXT) -> bytes:
    """A short WebSocket frame, whose mask is 0."""
    return bytes([kind, 0x80 | len(payload), 0, 0, 0, 0]) + payload


RESET, ACTIONS = frame(b'{"reset":{}}'), [frame(b'{"action":%d}' % action) for action in range(4)]


class Agent(asyncio.Protocol):
    """A random agent on a bare socket. A full client would take longer than the server does."""

    def __init__(self, line: Line) -> None:
        self.line, self.received = line, b""
        self.next_frame, self.steps = RESET, 0

    async def open(self, fields: dict[str, str]) -> "Agent":
        await self.line.open()
        _, session = await self.line.ask("POST /v1/sessions", fields)
        lines = [f"GET /v1/sessions/{session['id']}/ws HTTP/1.1", "Host: localhost"]
        lines += [f"Authorization: Bearer {self.line.token}", "Connection: Upgrade"]
        lines += ["Upgrade: websocket", "Sec-WebSocket-Version: 13"]
        lines += [f"Sec-WebSocket-Key: {'A' * 22}==", "", ""]
        self.line.writer.write("\r\n".join(lines).encode())
        await self.line.reader.readuntil(b"\r\n\r\n")
        self.write = self.line.writer.transport.write
        self.line.writer.transport.set_protocol(self)
        await self.play(0)
        return self

    async def play(self, last_step: float, end: float = math.inf) -> str | None:
        """Play until this step or this time. Return the code of an error, which also ends it."""
        self.last_step, self.end = last_step, end
        self.done: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self.write(self.next_frame)
        return await self.done

    def data_received(self, data: bytes) -> None:
        data = self.received + data
        while len(data) >= 2:
            start, length = (4, int.from_bytes(data[2:4])) if data[1] == 126 else (2, data[1])
            if len(data) < start + length:
                break
            if data[0] == _TEXT:
                self.continue_after(data[start : start + length])
            else:
                self.write(frame(data[start : start + length], _PONG))
            data = data[start + length :]
        self.received = data

    def connection_lost(self, _: Exception | None) -> None:
        if not self.done.done():
            self.done.set_result("connection_lost")

    def continue_after(self, response: bytes) -> None:
        if b'"code"' in response:
            self.done.set_result(json.loads(response)["code"])
            return
        self.steps += self.next_frame is not RESET
        has_ended = b"true" in response  # The episode is terminated or truncated.
        self.next_frame = RESET if has_ended else ACTIONS[random.getrandbits(2)]
        if self.steps < self.last_step and time.perf_counter() < self.end:
            self.write(self.next_frame)
        else:
            self.done.set_result(None)


async def stepping_rates(
    server: Server, tokens: list[str], id: str, budget: int, errors: Counter[str]
) -> tuple[float, float]:
    """The steps a second of plain sessions, and of sessions on the assignment."""

    async def seconds_to_play(agents: list[Agent], last_step: float, seconds: float) -> float:
        began = time.perf_counter()
        codes = await asyncio.gather(*(agent.play(last_step, began + seconds) for agent in agents))
        errors.update(filter(None, codes))
        return time.perf_counter() - began

    plain, hidden = [
        [await Agent(Line(server, token)).open(fields) for token in tokens]
        for fields in ({"layout": LAYOUT}, {"assignment": id})
    ]
    plain_seconds = hidden_seconds = 0.0
    for number in range(1, ROUNDS + 1):
        plain_seconds += await seconds_to_play(plain, math.inf, PLAIN_SECONDS)
        hidden_seconds += await seconds_to_play(hidden, budget * number // ROUNDS, math.inf)
    for agent in hidden:
        is_spent = await agent.play(budget + 1) == "budget_spent" and agent.steps == budget
        errors["a budget was not spent exactly"] += not is_spent
    plain_steps, hidden_steps = (sum(agent.steps for agent in each) for each in (plain, hidden))
    return plain_steps / plain_seconds, hidden_steps / hidden_seconds


async def marking_waits(
    server: Server, tokens: list[str], id: str, seconds: float, errors: Counter[str]
) -> list[float]:
    """How long each student waits for a mark, when all submit within these seconds."""

    async def submit(line: Line, body: object, due: float) -> float:
        await asyncio.sleep(due - time.perf_counter())
        status, _ = await line.ask(f"POST /v1/assignments/{id}/submissions", body)
        errors["a submission"] += status != 201
        return time.perf_counter() - due

    lines = [await Line(server, token).open() for token in tokens]
    tables = np.random.default_rng().random((len(tokens), N_STATES, 4)).tolist()
    began = time.perf_counter()
    return await asyncio.gather(
        *(
            submit(line, {"q": q}, began + random.random() * seconds)
            for line, q in zip(lines, tables, strict=True)
        )
    )


def report(budget: int = 100_000) -> None:
    errors = Counter[str]()
    with subject(tokens=True) as (server, _, _):
        terms = {"name": "Homework", "layout": LAYOUT, "step_budget": budget}
        id = server.client(TOKEN).post("/assignments", json=terms).raise_for_status().json()["id"]
        tokens = [server.join(f"Desk {number + 1}") for number in range(STUDENTS)]
        plain, hidden = uvloop.run(stepping_rates(server, tokens, id, budget, errors))
        spread, at_once = (
            uvloop.run(marking_waits(server, tokens, id, s, errors)) for s in (10, 0)
        )
    rows = [
        [f"Plain sessions, for {ROUNDS * PLAIN_SECONDS} s", rate(plain), ""],
        [f"Budgets of {budget:,} steps", f"{rate(hidden)} ({hidden / plain:.0%})", "80%"],
        ["The longest wait for a mark, if all submit within 10 s", duration(max(spread)), "1 s"],
        ["The same, if all submit at once", duration(max(at_once)), ""],
    ]
    print_table([f"{STUDENTS} students", "gridlab", "Target"], rows)
    print(f"\nErrors: {dict(+errors) or 'none'}.")
