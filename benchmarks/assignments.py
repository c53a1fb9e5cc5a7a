"""A class of 200 spends its budgets over sockets, and then everyone submits.

This is done on `frozen-lake-8x8`, and again on a family of slippery 8 × 8 mazes, where each student
has their own world. Each is a random agent, who waits for each response and resets after each
episode. The budgets are spent in four rounds. Before each round, the same students step plain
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
FAMILY = {"family": {"kind": "maze", "size": 8}, "slip": 0.2}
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
    server: Server, tokens: list[str], layout: str, id: str, budget: int, errors: Counter[str]
) -> tuple[float, float]:
    """The steps a second of plain sessions, and of sessions on the assignment."""

    async def seconds_to_play(agents: list[Agent], last_step: float, seconds: float) -> float:
        began = time.perf_counter()
        codes = await asyncio.gather(*(agent.play(last_step, began + seconds) for agent in agents))
        errors.update(filter(None, codes))
        return time.perf_counter() - began

    plain, hidden = [
        [await Agent(Line(server, token)).open(fields) for token in tokens]
        for fields in ({"layout": layout}, {"assignment": id})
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


async def opening_wait(server: Server, tokens: list[str], id: str, errors: Counter[str]) -> float:
    """How long all wait for a first session, which finds their worlds, if they ask at once."""
    lines = [await Line(server, token).open() for token in tokens]
    began = time.perf_counter()
    asked = (line.ask("POST /v1/sessions", {"assignment": id}) for line in lines)
    errors["a session"] += sum(status != 201 for status, _ in await asyncio.gather(*asked))
    return time.perf_counter() - began


def measure(
    server: Server, tokens: list[str], layout: str, budget: int, errors: Counter[str]
) -> list[str]:
    teacher, terms = server.client(TOKEN), {"name": "Homework", "step_budget": budget}
    # A shared twin is what the plain sessions step, because an assignment hides its layout.
    hidden = teacher.post("/layouts", json={"base": layout}).raise_for_status().json()["id"]
    id = (
        teacher.post("/assignments", json=terms | {"layout": hidden})
        .raise_for_status()
        .json()["id"]
    )
    opening = uvloop.run(opening_wait(server, tokens, id, errors))
    plain, own = uvloop.run(stepping_rates(server, tokens, layout, id, budget, errors))
    spread, at_once = (uvloop.run(marking_waits(server, tokens, id, s, errors)) for s in (10, 0))
    marks = teacher.get(f"/assignments/{id}/marks").json()["students"]
    worlds = len({str(each["worlds"]) for each in marks})
    waits = map(duration, (max(spread), max(at_once), opening))
    return [str(worlds), rate(plain), f"{rate(own)} ({own / plain:.0%})", *waits]


def report(budget: int = 100_000) -> None:
    errors = Counter[str]()
    with subject(tokens=True) as (server, _, _):
        family = server.client(TOKEN).post("/layouts", json=FAMILY | {"shared": True}).json()["id"]
        tokens = [server.join(f"Desk {number + 1}") for number in range(STUDENTS)]
        columns = [measure(server, tokens, layout, budget, errors) for layout in (LAYOUT, family)]
    targets = {
        "Different worlds": "",
        f"Plain sessions, for {ROUNDS * PLAIN_SECONDS} s": "",
        f"Budgets of {budget:,} steps": "80%",
        "The longest wait for a mark, if all submit within 10 s": "1 s",
        "The same, if all submit at once": "",
        "The longest wait for a first session, if all ask at once": "",
    }
    rows = [list(row) for row in zip(targets, *columns, targets.values(), strict=True)]
    print_table([f"{STUDENTS} students", "One world", "A family", "Target"], rows)
    print(f"\nErrors: {dict(+errors) or 'none'}.")
