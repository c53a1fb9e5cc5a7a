"""A class of 200 spends its budgets over sockets, and then everyone submits.

For a shorter run, give a smaller budget: python -m benchmarks.assignments 2000
"""

import asyncio
import random
import sys
import time
from collections import Counter

import numpy as np
import uvloop

from benchmarks.classroom import STUDENTS, Line
from benchmarks.harness import TOKEN, duration, print_table, rate, subject
from tests.server import Server

LAYOUT, N_STATES = "frozen-lake-8x8", 64
ROUNDS = 4  # Plain and hidden sessions take turns, so that a busy moment slows both alike.


def frame(message: str) -> bytes:
    """A short WebSocket frame of text, whose mask is 0."""
    return bytes([0x81, 0x80 | len(message), 0, 0, 0, 0]) + message.encode()


RESET, ACTIONS = frame('{"reset":{}}'), [frame(f'{{"action":{action}}}') for action in range(4)]


class Agent:
    """A random agent on a bare socket. A full client would take longer than the server does."""

    def __init__(self, line: Line, errors: Counter[str]) -> None:
        self.line, self.errors = line, errors

    async def open(self, fields: dict[str, str]) -> "Agent":
        await self.line.open()
        _, session = await self.line.ask("POST /v1/sessions", fields)
        lines = [f"GET /v1/sessions/{session['id']}/ws HTTP/1.1", "Host: localhost"]
        lines += [f"Authorization: Bearer {self.line.token}", "Connection: Upgrade"]
        lines += ["Upgrade: websocket", "Sec-WebSocket-Version: 13"]
        lines += [f"Sec-WebSocket-Key: {'A' * 22}==", "", ""]
        self.line.writer.write("\r\n".join(lines).encode())
        await self.line.reader.readuntil(b"\r\n\r\n")
        await self.ask(RESET)
        return self

    async def ask(self, message: bytes) -> bytes:
        reader, writer = self.line.reader, self.line.writer
        writer.write(message)
        while True:
            kind, length = await reader.readexactly(2)
            if length == 126:
                length = int.from_bytes(await reader.readexactly(2))
            payload = await reader.readexactly(length)
            if kind == 0x81:
                return payload
            writer.write(bytes([0x8A, 0x80 | length, 0, 0, 0, 0]) + payload)  # Answer a ping.

    async def step(self, count: int) -> None:
        for action in random.choices(ACTIONS, k=count):
            response = await self.ask(action)
            if b'"code"' in response:
                self.errors["a step"] += 1
            elif b"true" in response:  # The episode is terminated or truncated.
                await self.ask(RESET)


async def stepping_rates(
    server: Server, tokens: list[str], id: str, budget: int, errors: Counter[str]
) -> list[float]:
    """The steps a second of plain sessions, and of sessions on the assignment."""
    classes = [
        [await Agent(Line(server, token), errors).open(fields) for token in tokens]
        for fields in ({"layout": LAYOUT}, {"assignment": id})
    ]
    seconds = [0.0, 0.0]
    for turn in range(2 * ROUNDS):
        began = time.perf_counter()
        await asyncio.gather(*(agent.step(budget // ROUNDS) for agent in classes[turn % 2]))
        seconds[turn % 2] += time.perf_counter() - began
    for agent in classes[1]:
        errors["a budget was not spent"] += b"budget_spent" not in await agent.ask(ACTIONS[0])
    return [len(tokens) * budget / each for each in seconds]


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
    errors, budget = Counter[str](), budget // ROUNDS * ROUNDS
    with subject(tokens=True) as (server, _, _):
        terms = {"name": "Homework", "layout": LAYOUT, "step_budget": budget}
        id = server.client(TOKEN).post("/assignments", json=terms).raise_for_status().json()["id"]
        tokens = [server.join(f"Desk {number + 1}") for number in range(STUDENTS)]
        plain, hidden = uvloop.run(stepping_rates(server, tokens, id, budget, errors))
        spread, at_once = (
            uvloop.run(marking_waits(server, tokens, id, s, errors)) for s in (10, 0)
        )
    rows = [
        ["Plain sessions", rate(plain), ""],
        [f"Budgets of {budget:,} steps", f"{rate(hidden)} ({hidden / plain:.0%})", "80%"],
        ["The longest wait for a mark, if all submit within 10 s", duration(max(spread)), "1 s"],
        ["The same, if all submit at once", duration(max(at_once)), ""],
    ]
    print_table([f"{STUDENTS} students", "gridlab", "Target"], rows)
    print(f"\nErrors: {dict(+errors) or 'none'}.")


if __name__ == "__main__":
    report(*map(int, sys.argv[1:]))
