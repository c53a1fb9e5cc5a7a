import itertools
import re

import pytest
from fastapi.routing import APIWebSocketRoute, iter_route_contexts
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from app.lifecycle import Lifecycle
from app.main import create_app
from app.settings import Settings
from tests.app.calls import new_layout, new_session, ok, play, refused, run_job
from tests.server import Server

SECRET = "a-private-name"


def handshake(server, path, **headers):
    """The status with which the server answers a socket."""
    try:
        with connect(server.socket_url + path, proxy=None, additional_headers=headers):
            return 101
    except InvalidStatus as refusal:
        return refusal.response.status_code


@pytest.fixture(scope="module")
def victim(lab, teacher):
    """A student with one of everything: their client, and the ids by the kind of thing."""
    api = lab.client(lab.join("Desk 90"))
    layout = new_layout(api, name=SECRET, grid=["SG"])
    session = new_session(api, layout)
    play(api, session, "right")
    paths = {"sessions": session, "vector-sessions": new_session(api, layout, num_envs=1)}
    paths["jobs"] = run_job(api, layout=layout, name=SECRET)
    ids = {kind: path.rsplit("/", 1)[1] for kind, path in paths.items()}
    homework = {"name": "Homework", "layout": "dyna-maze"}
    ids["assignments"] = ok(teacher.post("/assignments", json=homework))["id"]
    ok(api.post(f"/assignments/{ids['assignments']}/submissions", json={"actions": 0}))
    ids["assistants"] = ok(teacher.post("/class/assistants", json={"name": "Assistant 1"}))["id"]
    return api, ids | {"layouts": layout, "openenv": layout, "students": ok(api.get("/me"))["id"]}


def filled_in(template, ids, formats=()):
    """A route's paths, with the victim's ids. A new kind of id fails here until it has a victim."""
    path = re.sub(r"([\w-]+)/\{(?:id|layout)\}", lambda m: f"{m[1]}/{ids[m[1]]}", template)
    path = path.replace("{name}", "counts").replace("{state}", "0")
    paths = [path.replace("{format}", format) for format in formats] or [path]
    assert "{" not in paths[0], template
    return paths


def test_no_route_lets_in_a_stranger_or_shows_one_student_anothers_work(lab, victim):
    owner, ids = victim
    stranger, forger, other = (
        lab.client(),
        lab.client("gl_made_up"),
        lab.client(lab.join("Desk 91")),
    )
    document = ok(stranger.get(f"{lab.url}/openapi.json"))
    before = [
        owner.get(f"/{kind}").content for kind in ("layouts", "sessions", "vector-sessions", "jobs")
    ]
    bodies = [
        {},
        {"layout": ids["layouts"]},
        {"layout": ids["layouts"], "num_envs": 1},
        {"base": ids["layouts"]},
    ]
    walked = 0
    for template, operations in document["paths"].items():
        if template in ("/health", "/v1/join", "/v1/sign-out"):
            continue
        for method, operation in operations.items():
            parameters = {each["name"]: each["schema"] for each in operation.get("parameters", [])}
            formats = parameters["format"]["enum"] if "{format}" in template else ()
            query = {"base": ids["layouts"]} if "base" in parameters else {}
            for path, body in itertools.product(
                filled_in(template, ids, formats), bodies if method == "post" else [None]
            ):
                request = {"method": method, "url": lab.url + path, "json": body, "params": query}
                refused(stranger.request(**request), 401, "token_required")
                refused(forger.request(**request), 401, "token_required")
                answer = other.request(**request)
                if path.startswith("/v1/assignments"):  # These are for the whole class.
                    assert ids["students"] not in answer.text, path
                    continue
                if any(id in path for id in ids.values()) or "/class" in path:
                    assert answer.status_code in (403, 404), (method, path, answer.text)
                if answer.is_success:
                    assert not any(word in answer.text for word in [SECRET, *ids.values()]), path
                    assert not (body and "requestBody" in operation), (path, body)
                walked += 1
    assert walked > 100
    assert [
        owner.get(f"/{kind}").content for kind in ("layouts", "sessions", "vector-sessions", "jobs")
    ] == before


def test_an_assistant_sees_what_the_teacher_sees_and_changes_none_of_it(lab, teacher, victim):
    _, ids = victim
    assistant = lab.client(ok(teacher.post("/class/assistants", json={"name": "Two"}))["token"])
    document = ok(teacher.get(f"{lab.url}/openapi.json"))
    # These only compute, or are the assistant's own work or duty.
    allowed = re.compile(
        r"evaluate|features|observations|projection|submissions|gradebook|marks|/token$"
    )
    bodies = [{"name": "Mine"}, {"action": 0}, {"actions": [0]}, {"released": True}, {}]
    bodies += [{"due": None}, {"student": ids["students"], "attempts": 9}, {"shared": True}]
    seen = refusals = 0
    for template, operations in document["paths"].items():
        for method, operation in operations.items():
            parameters = {each["name"]: each["schema"] for each in operation.get("parameters", [])}
            formats = parameters["format"]["enum"][:1] if "{format}" in template else ()
            url = lab.url + filled_in(template, ids, formats)[0]
            if method == "get" and not formats and not template.endswith("/events"):
                assert assistant.get(url).status_code == teacher.get(url).status_code, url
                seen += 1
            is_others = re.search(r"\{id\}|/class|/assignments$", template)
            if is_others and method != "get" and not (method == "post" and allowed.search(url)):
                statuses = {
                    assistant.request(method, url, json=each).status_code for each in bodies
                }
                assert statuses - {422} == {403}, (method, url)
                refusals += 1
    assert (seen > 30, refusals > 20) == (True, True)
    for kind in ("layouts", "sessions", "vector-sessions", "jobs", "class"):
        assert ok(assistant.get(f"/{kind}")) == ok(teacher.get(f"/{kind}"))
    socket = f"/v1/sessions/{ids['sessions']}/ws"
    assert handshake(lab, socket, Authorization=assistant.headers["Authorization"]) == 403
    refused(assistant.post(f"/class/students/{ids['assistants']}/token"), 404)


def test_no_socket_lets_in_a_stranger_or_another_student(lab, victim, tmp_path):
    owner, ids = victim
    lifecycle = Lifecycle(Settings(data=tmp_path))
    routes = iter_route_contexts(create_app(lifecycle).routes)
    templates = [
        route.path for route in routes if isinstance(route.original_route, APIWebSocketRoute)
    ]
    lifecycle.database.close()
    other = f"Bearer {lab.join('Desk 92')}"
    assert len(templates) >= 3
    for [path] in (filled_in(template, ids) for template in templates):
        assert handshake(lab, path) == 401
        assert handshake(lab, path, Authorization=other) == 404
        assert handshake(lab, path, Authorization=owner.headers["Authorization"]) == 101


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.example", "Origin": "http://localhost.example"},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
    ],
)
def test_a_page_on_another_site_cannot_drive_a_server_with_no_sign_in(server, api, headers):
    refused(api.post("/jobs", json={"layout": "trap-4x3"}, headers=headers), 403, "foreign_site")
    if "Host" not in headers:
        assert handshake(server, "/v1/openenv/trap-4x3/ws", **headers) == 403


def test_the_servers_own_page_and_a_followed_link_are_let_in(server, api):
    ok(api.get("/layouts", headers={"Origin": server.url}))
    ok(api.get("/layouts", headers={"Host": "[::1]:8000"}))
    ok(api.get("/layouts", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}))


def test_an_origin_can_be_allowed_by_a_setting(tmp_path):
    origin = {"Origin": "https://course.example"}
    with Server(
        tmp_path, processes=1, allowed_origins="https://a.example, https://Course.example/"
    ) as server:
        answer = server.client().get("/layouts", headers=origin)
        assert answer.headers["access-control-allow-origin"] == origin["Origin"]
        assert handshake(server, "/v1/openenv/trap-4x3/ws", **origin) == 101


@pytest.mark.parametrize(
    ("host", "needs_tokens"),
    [
        ("127.0.0.1", False),
        ("::1", False),
        ("localhost", False),
        ("0.0.0.0", True),
        ("::", True),
        ("", True),
        ("lab.example", True),
    ],
)
def test_any_address_but_loopback_needs_tokens(host, needs_tokens):
    assert Settings(host=host).needs_tokens == needs_tokens


def test_a_server_on_loopback_needs_tokens_if_it_is_shared_at_another_address():
    assert Settings(address="https://lab.example").needs_tokens
    assert not Settings(address="http://localhost:9000").needs_tokens
    assert Settings(host="0.0.0.0", address="http://localhost:9000").needs_tokens
