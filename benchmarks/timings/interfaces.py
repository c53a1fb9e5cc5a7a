"""The four ways to use a server, as calls that can be timed, and the tables of their times."""

import itertools
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import orjson
from playwright.sync_api import Page

import gridlab
from benchmarks.harness import TOKEN, duration, print_table, typical
from tests.server import Server, environment

# What shows that a view is drawn.
ARROWS, CURVE, TABLE_ROW = "main .arrows", "main .plot .trace", "main tbody tr"

Call = Callable[[], object]
Input = TypeVar("Input")
Rows = Mapping[str, Callable[[Input], Call]]  # For each row, what to time on an input.


def print_timings(title: str, inputs: Mapping[str, Input], rows: Rows[Input]) -> None:
    def cells() -> Iterable[list[str]]:
        for name, prepare in rows.items():
            yield [name, *(duration(typical(prepare(each))) for each in inputs.values())]

    print_table([title, *inputs], cells())


class Interfaces:
    """In a lab, each is used as the teacher."""

    def __init__(self, server: Server, page: Page, lab: bool) -> None:
        self.server, self._page = server, page
        self._token = {"token": TOKEN} if lab else {}
        self.api = server.client(**self._token)
        self.client = gridlab.Client(server.url, self._token.get("token"))
        self._numbers = itertools.count(1)
        if lab:
            page.set_extra_http_headers({"Authorization": f"Bearer {TOKEN}"})

    def request(self, path: str, body: Any = None) -> Call:
        """A GET, or a POST if there is a body. `{gamma}` in the path defeats the caches."""
        content = body if isinstance(body, bytes | None) else orjson.dumps(body)

        def send() -> None:
            fresh = path.replace("{gamma}", str(0.98 + next(self._numbers) * 1e-9))
            response = self.api.request("POST" if content else "GET", fresh, content=content)
            assert response.is_success, (path, response.text)

        return send

    def command(self, *arguments: object) -> Call:
        command = [Path(sys.executable).parent / "gridlab", *map(str, arguments)]
        variables = environment(url=self.server.url, **self._token)
        options: dict[str, Any] = {"env": variables, "cwd": self.server.folder}
        return partial(subprocess.run, command, stdout=subprocess.DEVNULL, check=True, **options)

    def view(self, address: str, drawn: str) -> Call:
        def show() -> None:
            self._page.goto("about:blank")
            self._page.goto(f"{self.server.url}/#/{address}")
            self._page.wait_for_function("drawn => document.querySelector(drawn)", arg=drawn)

        return show

    def file(self, content: bytes, suffix: str = "csv") -> Path:
        path: Path = self.server.folder / f"{next(self._numbers)}.{suffix}"
        path.write_bytes(content)
        return path
