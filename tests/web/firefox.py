"""A headless Firefox, driven through WebDriver BiDi. Playwright needs a patched build of it."""

import json
import re
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from tests.server import eventually

# Firefox may look up no names, so its own background requests never leave the machine.
PREFERENCES = """
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.dns.disabled", true);
"""


@contextmanager
def open_firefox(program, folder):
    (folder / "user.js").write_text(PREFERENCES)
    log = folder / "firefox.log"
    command = [program, "--headless", "--profile", folder, "--remote-debugging-port", "0"]
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            address = eventually(lambda: re.search(r"listening on (ws://\S+)", log.read_text()))[1]
            with connect(f"{address}/session", proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


class Firefox:
    def __init__(self, socket):
        self.errors = []
        self._socket, self._ids = socket, count(1)
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._tab = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        id = next(self._ids)
        self._socket.send(json.dumps({"id": id, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(120))).get("id") != id:
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def _evaluate(self, expression):
        target = {"context": self._tab}
        result = self._send(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert result["type"] == "success", result
        return result["result"]

    def visit(self, url):
        self._send("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def sees(self, text):
        main = "document.querySelector('main:not([inert])')?.textContent ?? ''"
        eventually(lambda: text in self._evaluate(main)["value"], 60)

    def find(self, selector):
        query = f"document.querySelector({json.dumps(selector)})"
        return eventually(lambda: self._evaluate(query).get("sharedId"), 60)

    def click(self, selector, x=0, y=0):
        """Click with the mouse, this many pixels from the centre of an element."""
        origin = {"type": "element", "element": {"sharedId": self.find(selector)}}
        self._evaluate(f"document.querySelector({json.dumps(selector)}).scrollIntoView()")
        move = {"type": "pointerMove", "origin": origin, "x": x, "y": y}
        buttons = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [move, *buttons])

    def press_key(self, key):
        self._perform("key", [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")])

    def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._send("input.performActions", context=self._tab, actions=[source])
