import keyword
import re

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.app.calls import new_session, ok, play, run_job
from tests.server import Server

LAB = {"lab": True, "join_code": "code", "teacher_token": "token", "processes": 1}
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]

# The keywords of R, Java, Go and JavaScript that Python lacks. `type` is RFC 9457's own name.
OTHER_KEYWORDS = """function repeat next default switch case new final long double float int short
byte char package public private static this map range select func var const interface delete export
let do enum"""
KEYWORDS = {*keyword.kwlist, *OTHER_KEYWORDS.split()}


def make_examples(server):
    """The teacher's client, and the id of one record of each kind."""
    api = server.client("token")
    paths = {
        "sessions": new_session(api, "cliff-walking", max_steps=20),
        "vector-sessions": new_session(api, "trap-4x3", num_envs=3),
        "jobs": run_job(api, layout="trap-4x3", runs=2, sweep={"alpha": [0.1, 0.5]}),
    }
    play(api, paths["sessions"], *["up"] * 20)
    server.join("Desk 1")
    homework = ok(api.post("/assignments", json={"name": "Homework", "layout": "trap-4x3"}))
    paths["assignments"] = f"/assignments/{homework['id']}"
    ok(api.post(paths["assignments"] + "/submissions", json={"actions": 0}))
    ids = {kind: path.rsplit("/", 1)[1] for kind, path in paths.items()}
    return api, ids | {"layouts": "trap-4x3", "class": ok(api.get("/class"))["students"][0]["id"]}


@pytest.fixture(scope="module")
def fuzzed(tmp_path_factory):
    """A server whose limits keep generated requests small, and the ids of some things on it."""
    limits = {"max_job_steps": 10**7, "max_variants": 20, "max_compute_seconds": 20}
    with Server(tmp_path_factory.mktemp("fuzzed"), **limits, **LAB) as server:
        yield server, *make_examples(server)


@pytest.fixture
def with_default_limits(tmp_path):
    with Server(tmp_path, **LAB) as server:
        yield server, *make_examples(server)


def test_the_documents_examples_work(with_default_limits):
    server, api, ids = with_default_limits
    document = ok(api.get(f"{server.url}/openapi.json"))
    tried = 0
    for path, operations in sorted(document["paths"].items()):  # Reset sorts before step.
        content = operations.get("post", {}).get("requestBody", {}).get("content", {})
        url = server.url + path.format(
            id=ids.get(path.split("/")[2 if "{" in path else 0]), format="txt", name="q", state=0
        )
        if "text/plain" in content:
            parameters = operations["post"].get("parameters", [])
            query = {
                each["name"]: each["schema"]["examples"][0]
                for each in parameters
                if each["in"] == "query" and each["required"]
            }
            api.post(url, content=content["text/plain"]["example"], params=query).raise_for_status()
        elif content and path != "/v1/join":
            name = content["application/json"]["schema"]["$ref"].rsplit("/", 1)[1]
            for example in document["components"]["schemas"][name]["examples"]:
                response = api.post(url, json=example)
                assert response.is_success, (path, response.text)
                tried += 1
    assert tried > 10


def test_no_field_is_named_by_a_keyword(server, api):
    schemas = ok(api.get(f"{server.url}/openapi.json"))["components"]["schemas"]
    assert (
        not {name for schema in schemas.values() for name in schema.get("properties", ())}
        & KEYWORDS
    )


def test_each_operation_has_its_own_id(server, api):
    paths = ok(api.get(f"{server.url}/openapi.json"))["paths"]
    ids = [operation["operationId"] for path in paths.values() for operation in path.values()]
    assert sorted(ids) == sorted(set(ids))


def test_the_docs_page_needs_no_other_host(server, api):
    links = re.findall(r'(?:src|href)="([^"]+)"', api.get(f"{server.url}/docs").text)
    assert len(links) == 4
    assert all(link.startswith("/") and api.get(server.url + link).is_success for link in links)


def test_generated_requests_get_no_server_error_and_no_response_that_breaks_the_schema(fuzzed):
    server, api, ids = fuzzed
    schema = schemathesis.openapi.from_dict(ok(api.get(f"{server.url}/openapi.json")))
    operations = [result.ok() for result in schema.get_all_operations()]
    for operation in sorted(operations, key=lambda each: each.method.upper() == "DELETE"):
        modes = schemathesis.GenerationMode
        cases = operation.as_strategy(generation_mode=modes.POSITIVE)
        if operation.body or len(operation.query):
            cases |= operation.as_strategy(generation_mode=modes.NEGATIVE)

        @settings(max_examples=12, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(cases, st.integers(0, 4))
        def check(case, unknown_id):
            # Most requests go to things that exist, or nearly all would be a 404.
            if "{id}" in case.path and unknown_id != 4:
                case.path_parameters["id"] = ids[case.path.split("/")[2]]
            if isinstance(case.body, dict) and "layout" in case.body and unknown_id != 4:
                case.body["layout"] = "trap-4x3"
            case.call_and_validate(
                server.url, headers={"Authorization": "Bearer token"}, checks=CHECKS, timeout=180
            )

        check()
    assert len(operations) > 50
    assert "Traceback" not in server.log


@given(st.binary(max_size=40) | st.text('SG.#A01,;\t \r\n[]"%P', max_size=30).map(str.encode))
@settings(max_examples=60)
def test_any_map_file_gives_a_layout_or_a_refusal(fuzzed, file):
    assert fuzzed[1].post("/layouts/import", content=file).status_code in (201, 422)
