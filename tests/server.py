"""A real gridlab server in a process of its own, for tests and benchmarks."""

import os
import re
import signal
import socket
import ssl
import subprocess
import sys
import time
from pathlib import Path

import httpx

ROOT = Path(__file__).parent.parent
WINDOWS = sys.platform == "win32"
MAIN = "from gridlab.cli import main; main()"
NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # Otherwise each client would load certificates.


def environment(**settings):
    """The variables for a gridlab process: these settings, and none of the caller's own."""
    own = {name: value for name, value in os.environ.items() if not name.startswith("GRIDLAB_")}
    given = {f"GRIDLAB_{name.upper()}": str(value) for name, value in settings.items()}
    return own | given | {"PYTHONIOENCODING": "utf-8"}  # Files keep the system's own encoding.


def eventually(condition, seconds=120):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition did not come true in time"
        time.sleep(0.01)
    return value


def free_port():
    """A port for a server to listen on. For a minute, the system gives it to nobody by chance."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with socket.create_connection(listener.getsockname()):
            listener.accept()[0].close()  # The side that closes first keeps the port in TIME_WAIT.
        return listener.getsockname()[1]


class Server:
    """Settings are given by their names in `app.settings`. A restart keeps the port."""

    launcher = ()  # A command that runs Python, for example with lower limits.
    template = None  # A `tests.template.Template` to fork, which is faster than starting Python.

    def __init__(self, folder, prelude="", **settings):
        self.folder = Path(folder)
        self.prelude = prelude  # Python code that the server's process runs first.
        self.data = self.folder / "data"
        self.settings = {"port": 0, "data": self.data} | settings
        self.variables = {}  # More environment variables.
        self.process = None
        self._clients = []

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        for client in self._clients:
            client.close()
        self.kill()

    @property
    def log(self):
        """What the server has printed since its latest start."""
        return (self.folder / "server.log").read_text("utf-8")

    def launch(self):
        """Start the process, without waiting for it to serve."""
        self.folder.mkdir(parents=True, exist_ok=True)
        program = ("-c", f"{self.prelude}\n{MAIN}") if self.prelude else ("-m", "gridlab")
        variables = environment(**self.settings) | self.variables
        with (self.folder / "server.log").open("wb") as log:
            if self.template and not (self.launcher or self.variables):
                self.process = self.template.fork(self.folder, variables, self.prelude, log.name)
                return
            self.process = subprocess.Popen(
                [*self.launcher, sys.executable, *program, "serve"],
                env=variables,
                cwd=self.folder,
                stdout=log,
                stderr=subprocess.STDOUT,
                creationflags=subprocess.CREATE_NEW_PROCESS_GROUP if WINDOWS else 0,
            )

    def start(self):
        self.launch()

        def greeting():
            assert self.process.poll() is None, self.log
            if "address" in self.settings:  # The first line then shows that, with any port.
                return re.search(r"Listening on: +port (\d+) of", self.log)
            return re.search(r"gridlab is at http://\S+:(\d+)\n", self.log)

        self.settings["port"] = int(eventually(greeting)[1])
        self.url = f"http://127.0.0.1:{self.settings['port']}"
        self.socket_url = self.url.replace("http", "ws")
        return self

    def stop(self):
        """Stop cleanly, and return the exit status. On Windows, SIGTERM would kill at once."""
        self.process.send_signal(signal.CTRL_BREAK_EVENT if WINDOWS else signal.SIGTERM)
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def client(self, token=None):
        """An HTTP client whose paths start below `/v1`."""
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        client = httpx.Client(
            base_url=f"{self.url}/v1", headers=headers, timeout=180, trust_env=False, verify=NO_TLS
        )
        self._clients.append(client)
        return client

    def join(self, name):
        """A new student's token, in a lab whose `join_code` was set."""
        body = {"code": self.settings["join_code"], "name": name}
        return self.client().post("/join", json=body).raise_for_status().json()["token"]

    def command(self, *arguments, **options):
        """Run `gridlab` on this server's data folder."""
        return subprocess.run(
            [sys.executable, "-m", "gridlab", *map(str, arguments)],
            env=environment(data=self.data),
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            **options,
        )
