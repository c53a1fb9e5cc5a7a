"""Short forms of the calls that many tests make."""

import socket
import time

from tests.server import eventually

HUGE = {"layout": "cliff-walking", "episodes": 1_000_000, "runs": 30, "max_steps": 1000}

# HUGE can end within a few seconds. This job never learns to end its episodes, so it takes minutes.
ENDLESS = HUGE | {"epsilon": 1}

# A job by steps, with every metric, in a world that changes many times during each run.
CHANGING = {"layout": "blocking-maze", "algorithm": "dyna_q", "total_steps": 150_000, "runs": 3}
CHANGING |= {"seed": 5, "metrics": ["regrets", "gaps", "errors", "updates"]}
CHANGING["changes"] = [
    {"after_steps": 1001 * number**2, "layout": "blocking-maze" + "-after" * (number % 2)}
    for number in range(1, 12)
]

# Each run has its own world, of two sizes, and noisy rewards.
FAMILY = {"layout": "random-maze", "episodes": 1500, "runs": 20, "seed": 6}
FAMILY |= {"metrics": ["optimal_actions"], "sweep": {"size": [5, 12], "reward_noise": 0.1}}
LINEAR = {"layout": "key-and-door", "algorithm": "true_online_sarsa_lambda", "seed": 7, "runs": 20}
LINEAR |= {"episodes": 500, "features": {"kind": "tiles", "tilings": 4, "bins": 3}}

# Playing 190 million steps takes seconds, however fast exact grading is.
OPEN_ROOM = {"grid": ["S" * 40] * 40, "slip": 0.2}
LONG_EVALUATION = {"policy": "random", "episodes": 1_000_000, "max_steps": 190}


def cpu_seconds(process):
    return sum(process.cpu_times()[:2])


def wait_until_idle(process):
    """Wait until a process has stopped using the CPU, and return its CPU time."""
    before = -1
    while (now := cpu_seconds(process)) > before + 0.011:
        before = now
        time.sleep(0.25)
    return now


def send(server, token, request, rest="\r\n"):
    """A connection that has sent a request, and reads nothing."""
    connection = socket.socket()
    connection.settimeout(60)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.connect(("127.0.0.1", server.settings["port"]))
    connection.sendall(
        f"{request} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\n{rest}".encode()
    )
    return connection


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def refused(response, status, code=None):
    """The `detail` of a problem document with this status."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    problem = response.json()
    assert problem["status"] == status
    assert code in (None, problem["code"]), problem
    return problem["detail"]


def new_layout(api, **fields):
    return ok(api.post("/layouts", json=fields))["id"]


def new_session(api, layout, **fields):
    """A session's path."""
    kind = "vector-sessions" if "num_envs" in fields else "sessions"
    return f"/{kind}/" + ok(api.post(f"/{kind}", json={"layout": layout, **fields}))["id"]


def play(api, session, *actions, seed=None):
    """Reset, then take the actions, and return their responses."""
    ok(api.post(f"{session}/reset", json={"seed": seed}))
    return [ok(api.post(f"{session}/step", json={"action": action})) for action in actions]


def start_job(api, **spec):
    """A job's path."""
    return "/jobs/" + ok(api.post("/jobs", json=spec))["id"]


def wait_for_progress(api, jobs):
    """Wait until each of these jobs has come further than it is now."""
    before = {job: ok(api.get(job))["progress"] for job in jobs}
    eventually(lambda: all(ok(api.get(job))["progress"] > before[job] for job in jobs))


def finish(api, job):
    ended = ok(api.get(job, params={"wait": 170}))
    assert ended["status"] == "succeeded", ended
    return ended


def run_job(api, **spec):
    finish(api, job := start_job(api, **spec))
    return job


def everything(api, job):
    """All of a finished job's results, as bytes that do not depend on its id."""
    view = finish(api, job)
    paths = ["episodes.npy?all=true", "runs.npy", "summary.csv"]
    for variant in range(len(view["variants"])):
        paths += [f"{name}variant={variant}" for name in ("curve?", "snapshots?", "q?run=1&")]
    return {path: api.get(f"{job}/{path}").raise_for_status().content for path in paths} | {
        "steps": view["steps"]
    }
