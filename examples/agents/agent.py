"""Q-learning through reset and step, then graded by the server. Run: python agent.py [LAYOUT]"""

import json
import os
import random
import sys
from http.client import HTTPConnection, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

URL = urlsplit(os.environ.get("GRIDLAB_URL") or "http://127.0.0.1:8000")
TOKEN = os.environ.get("GRIDLAB_TOKEN")
LAYOUT = sys.argv[1] if len(sys.argv) > 1 else "trap-4x3"
EPISODES, ALPHA, GAMMA, EPSILON = 60, 0.5, 0.95, 0.1

# One connection, kept open, for all the requests.
connection = (HTTPSConnection if URL.scheme == "https" else HTTPConnection)(URL.netloc)


def call(path: str, body: dict[str, Any] | None = None) -> Any:
    """POST the body or, without one, GET."""
    headers = {"Authorization": f"Bearer {TOKEN}"} if TOKEN else {}
    method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
    connection.request(method, f"{URL.path.rstrip('/')}/v1{path}", content, headers)
    response = connection.getresponse()
    reply = json.load(response)
    if response.status >= 400:
        sys.exit(reply["detail"])
    return reply


session = call("/sessions", {"layout": LAYOUT, "name": "agent.py"})
path = f"/sessions/{session['id']}"
actions = range(session["action_space"]["n"])
q = [[0.0 for _ in actions] for _ in range(session["observation_space"]["n"])]
random.seed(0)

for episode in range(EPISODES):
    state = call(f"{path}/reset", {"seed": episode})["observation"]
    ended = False
    while not ended:
        best = [action for action in actions if q[state][action] == max(q[state])]
        action = random.choice(actions if random.random() < EPSILON else best)
        step = call(f"{path}/step", {"action": action})
        # After termination there is no future value. After truncation there still is.
        future = 0 if step["terminated"] else max(q[step["observation"]])
        q[state][action] += ALPHA * (step["reward"] + GAMMA * future - q[state][action])
        state, ended = step["observation"], step["terminated"] or step["truncated"]
    if (episode + 1) % 10 == 0:  # The server grades each snapshot, and the page replays them.
        report = call(f"{path}/snapshots", {"q": q, "gamma": GAMMA})

print(f"value {report['evaluation']['value']:.6f}")
print(f"gap {report['evaluation']['gap']:.6f}")
for finding in call(f"{path}/diagnosis")["findings"]:
    print(finding["message"])
