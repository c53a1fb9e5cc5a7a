import pytest

from tests.app.calls import new_session, ok, refused


@pytest.mark.parametrize(
    "body", ['{"action": 1.0}', '{"action": [1]}', '\ufeff{"action": ["down"]}']
)
def test_an_action_is_taken_as_real_clients_send_it(api, body):
    session = new_session(api, "bootcamp-4x4")
    ok(api.post(f"{session}/reset"))
    as_curl = {"Content-Type": "application/x-www-form-urlencoded"}
    assert ok(api.post(f"{session}/step", content=body, headers=as_curl))["observation"] == 4


@pytest.mark.parametrize("body", ["", "[]", "{}", "null", '{"seed": null}', '{"seed": {}}'])
def test_there_are_many_ways_to_give_nothing(api, body):
    assert ok(api.post(f"{new_session(api, 'trap-4x3')}/reset", content=body))["observation"] == 8


def test_rs_lists_and_scalars_stand_for_each_other(api):
    tiles = {"G": {"kind": ["goal"], "reward": [5]}}
    fields = {"name": ["R"], "grid": "S.G", "tiles": tiles, "slip": [0.5], "max_steps": [9.0]}
    layout = ok(api.post("/layouts", json=fields))
    assert [layout[name] for name in ("name", "grid", "slip", "max_steps")] == [
        "R",
        ["S.G"],
        0.5,
        9,
    ]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b'{"layout": "trap-4x3",}', 400, "line 1 column 23"),
        (b"{'layout': 'trap-4x3'}", 400, "quotes"),
        (b'{"layout": "\xff"}', 400, "UTF-8"),
        (b'{"layout": "\\ud800"}', 400, "JSON"),
        (b'{"layout": "trap-4x3", "alpha": NaN}', 422, "`alpha`"),
        (b'{"layout": "trap-4x3", "alpha": 0}', 422, "`alpha`"),
        (b'{"layout": "trap-4x3", "epsilion": null}', 422, "unknown field `epsilion`"),
        (b'{"layout": "nowhere"}', 404, "no layout 'nowhere'"),
        (b"[1, 2]", 422, "JSON object"),
        (b"", 422, "`layout` is required"),
        (b"[" * 33 + b"]" * 33, 422, "GRIDLAB_MAX_DEPTH"),
        (b" " * 300_000, 413, "GRIDLAB_MAX_MESSAGE_BYTES"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_body_is_refused_with_its_cause(api, body, status, words):
    assert words in refused(api.post("/jobs", content=body), status)


def test_advice_about_routes_is_in_the_hint_and_not_in_the_detail(api):
    problem = api.get("/jobs/nowhere").json()
    assert problem["detail"] == "there is no job 'nowhere'"
    assert problem["hint"] == "GET /v1/jobs lists them"


@pytest.mark.parametrize("field", ["episodes", "runs"])
def test_a_job_that_exceeds_a_limit_names_the_field(api, field):
    problem = api.post("/jobs", json={"layout": "trap-4x3", field: 10_000_001}).json()
    assert [error["field"] for error in problem["errors"]] == [field]


def test_brackets_inside_text_are_not_nesting(api):
    assert (
        ok(api.post("/layouts", json={"name": '\\"' + "[" * 60, "grid": "SG"}))["name"][-1] == "["
    )


def test_a_body_sent_in_chunks_is_held_to_the_limit_too(api):
    refused(api.post("/jobs", content=iter([b" " * 100_000] * 3)), 413, "body_too_large")


def test_an_unknown_route_method_or_query_field_is_a_problem_document(api):
    refused(api.get("/nothing"), 404)
    refused(api.put("/layouts"), 405)
    assert "gamma, tolerance" in refused(api.get("/layouts/trap-4x3/solution?gama=1"), 422)
    assert "`gamma`" in refused(api.get("/layouts/trap-4x3/solution?gamma=nan"), 422)
    refused(api.post("/sessions/any/reset?seed=1"), 422, "unknown_field")
