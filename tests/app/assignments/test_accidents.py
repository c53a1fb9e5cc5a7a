"""Nothing is lost, or given away, by an ordinary slip of the teacher's or of the network."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

import gridlab
from tests.app.assignments.homework import hidden_session, new_assignment, new_student
from tests.app.calls import new_layout, ok, play, refused


def due(year):
    return f"{year}-01-01T00:00:00Z"


@pytest.mark.parametrize(
    ("name", "usual", "own", "other", "meanwhile"),
    [
        ("step_budget", 100, 200, 300, 300),
        ("attempts", 3, 4, 5, 5),
        ("attempts", 3, 2, 5, 2),  # Less than the class has is a limit, which stays in force.
        ("due", due(2090), due(2091), due(2092), due(2092)),
        ("due", due(2090), due(2091), None, None),
    ],
)
def test_own_terms_outlast_a_change_that_is_undone(
    lab, teacher, name, usual, own, other, meanwhile
):
    assignment, student = new_assignment(teacher, **{name: usual}), new_student(lab)
    ok(teacher.patch(assignment, json={"student": ok(student.get("/me"))["id"], name: own}))
    for value, expected in [(other, meanwhile), (usual, own)]:
        ok(teacher.patch(assignment, json={name: value}))
        found = ok(student.get(assignment))[name]
        assert (found.replace("+00:00", "Z") if isinstance(found, str) else found) == expected


def test_a_repeated_submission_costs_nothing_even_once_the_assignment_is_closed(lab, teacher):
    assignment, student = new_assignment(teacher, attempts=2), new_student(lab)

    def submit(action, who=student):
        return who.post(f"{assignment}/submissions", json={"actions": action})

    with ThreadPoolExecutor(4) as pool:
        receipts = list(map(ok, pool.map(submit, [0] * 4)))
    assert len({(each["id"], each["attempts_left"]) for each in receipts}) == 1
    assert sorted(each["repeated"] for each in receipts) == [False, True, True, True]
    assert not ok(submit(0, new_student(lab)))["repeated"]
    last = ok(submit(1))
    for change in ({}, {"due": due(2001)}, {"released": True}):
        ok(teacher.patch(assignment, json=change))
        assert ok(submit(1))["id"] == last["id"]
        refused(submit(2), 409)


def test_the_client_sends_a_submission_again_if_its_response_is_lost(lab, teacher, monkeypatch):
    id, send, lost = new_assignment(teacher).rsplit("/", 1)[1], httpx.Client.send, []

    def losing_one(client, request, **options):
        response = send(client, request, **options)
        if request.method == "POST" and not lost:
            lost.append(response.read())
            raise httpx.ReadError("the connection was lost")
        return response

    with gridlab.Client(lab.url, lab.join("Desk 61")) as student:
        monkeypatch.setattr(httpx.Client, "send", losing_one)
        receipt = student.assignment(id).submit(actions=0)
    assert (receipt.repeated, receipt.attempt, receipt.attempts_left) == (True, 1, 2)


def test_the_teacher_is_told_of_a_known_world_before_it_is_set(teacher):
    shared = {"name": "Practice", "grid": ["S#G.", "...."]}
    original = new_layout(teacher, **shared, shared=True)
    renamed = {"grid": ["S#Zo", "oooo"], "tiles": {"Z": {"kind": "goal"}, "o": {"kind": "floor"}}}
    cases = [
        ("dyna-maze", "is built in"),
        (original, "has been shared"),
        (new_layout(teacher, base="dyna-maze", gamma=0.9, slip=0.1), "copy of the built-in"),
        (new_layout(teacher, base="river-swim", gamma=0.5), "copy of the built-in"),
        (new_layout(teacher, base="dyna-maze", horizon=20), "copy of the built-in"),
        (new_layout(teacher, base="river-swim", horizon=20), "copy of the built-in"),
        (new_layout(teacher, **renamed), "copy of the shared layout 'Practice'"),
    ]
    before = ok(teacher.get("/assignments"))
    for layout, reason in cases:
        response = teacher.post(
            "/assignments", json={"name": "A", "layout": layout, "ask_first": True}
        )
        assert reason in refused(response, 409, "needs_confirmation")
    assert ok(teacher.get("/assignments")) == before
    assert ok(teacher.get(f"/layouts/{original}"))["shared"]
    preview = ok(teacher.post("/assignments/preview", json={"layout": layout, "step_budget": 9}))
    assert reason in preview["notes"][0]
    for layout, reason in reversed(cases):  # A program that does not ask still gets the notes.
        id = ok(teacher.post("/assignments", json={"name": "A", "layout": layout}))["id"]
        assert reason in ok(teacher.get(f"/assignments/{id}"))["notes"][0]
    other = new_assignment(teacher, {"grid": ["S#.G", "...."]}, ask_first=True)
    [note] = ok(teacher.get(other))["notes"]
    assert "pass a route" in note


def test_reopening_for_regret_says_that_later_steps_count(lab, teacher):
    new_student(lab)
    assignment = new_assignment(teacher, {"family": {"kind": "bandit"}}, kind="regret")
    ok(teacher.patch(assignment, json={"released": True}))
    response = teacher.patch(assignment, json={"released": False, "ask_first": True})
    assert "Later steps are not shown apart, and count for Desk" in refused(response, 409)


def test_reopening_is_warned_of_and_later_submissions_are_shown(lab, teacher):
    assignment = new_assignment(teacher, {"grid": ["S#G", ".#.", "..."]})
    early, late = new_student(lab), new_student(lab)
    ok(early.post(f"{assignment}/submissions", json={"actions": 0}))
    ok(teacher.patch(assignment, json={"released": True}))
    with gridlab.Client(lab.url, lab.settings["teacher_token"]) as client:
        found = client.assignment(assignment.rsplit("/", 1)[1])
        with pytest.raises(gridlab.Refused, match="may have seen the world"):
            found.change(released=False, ask_first=True)
        assert found.refresh().released
        with pytest.warns(UserWarning, match="may have seen the world"):
            found.change(released=False)
        assert "has been released" in found.notes[0]
        ok(late.post(f"{assignment}/submissions", json={"actions": 0}))
        assert [each.after_release for each in found.submissions()] == [False, True]
        assert [each.after_release for each in found.marks() if each.submission] == [False, True]
    assert teacher.get(f"{assignment}/marks.csv").text.lower().count(",true") == 1


def test_a_change_that_may_be_a_slip_is_explained_first(lab, teacher):
    assignment = new_assignment(teacher, step_budget=30_000, due=due(2090))
    student = new_student(lab)
    me = ok(student.get("/me"))
    play(student, hidden_session(student, assignment), 0)

    def asked(**change):
        before = ok(student.get(assignment))
        response = teacher.patch(assignment, json=change | {"ask_first": True})
        assert ok(student.get(assignment)) == before
        return refused(response, 409, "needs_confirmation")

    lowered = asked(student=me["id"], step_budget=5000)
    assert "has 30,000 steps, of which 1 are used, and will have only 5,000" in lowered
    assert "only until 2080-01-01" in asked(student=me["id"], due=due(2080))
    assert "already passed" in asked(student=me["id"], due=due(2001))
    assert "already passed" in asked(due=due(2001))
    assert f"leaves nothing for {me['name']}" in asked(step_budget=1)
    more = {"student": me["id"], "step_budget": "+5000", "attempts": "+1", "ask_first": True}
    extended = ok(teacher.patch(assignment, json=more))
    assert (extended["step_budget"], extended["attempts"]) == (35_000, 4)
    for wrong in ("+1000", "-1", "+1.5", "1"):
        refused(teacher.patch(assignment, json={"attempts": wrong}), 422)
    assert f"ends the extension of {me['name']}" in asked(released=True)

    late = ok(teacher.patch(assignment, json={"due": due(2001)}))  # Unasked, it still says so.
    assert (late["stage"], "already passed" in late["notes"][0]) == ("past_due", True)
    ok(teacher.patch(assignment, json={"released": True, "ask_first": True}))
    refused(teacher.patch(assignment, json=more), 409, "assignment_closed")


def test_a_draft_does_not_exist_for_students(lab, teacher):
    assignment, student = new_assignment(teacher, draft=True), new_student(lab)
    id = assignment.rsplit("/", 1)[1]
    play(teacher, hidden_session(teacher, assignment), 0)
    assert id not in student.get("/assignments").text
    for path in ("", "/starter.py", "/submissions", "/policy"):
        refused(student.get(assignment + path), 404)
    refused(student.post(f"{assignment}/submissions", json={"actions": 0}), 404)
    refused(student.post("/sessions", json={"assignment": id}), 404)
    assert "draft" in refused(teacher.patch(assignment, json={"released": True}), 422)

    ok(teacher.patch(assignment, json={"draft": False}))
    play(student, session := hidden_session(student, assignment), 0)
    ok(teacher.patch(assignment, json={"draft": True}))
    refused(student.post(f"{session}/step", json={"action": 0}), 404)


def test_an_assistant_cannot_take_an_extension_away(lab, teacher):
    assistant = lab.client(
        ok(teacher.post("/class/assistants", json={"name": "Assistant 1"}))["token"]
    )
    assignment = new_assignment(teacher, due="2999-01-01T00:00Z")
    whose = {"student": ok(new_student(lab).get("/me"))["id"]}
    ok(teacher.patch(assignment, json=whose | {"due": "2999-06-01T00:00Z"}))
    for due in (None, "2999-03-01T00:00Z"):
        refused(assistant.patch(assignment, json=whose | {"due": due}), 403)
    ok(assistant.patch(assignment, json=whose | {"due": "2999-07-01T00:00Z"}))


def test_a_release_asks_first_if_it_cuts_work_short(lab, teacher):
    world, student = {"family": {"kind": "bandit"}}, new_student(lab)
    assignment = new_assignment(teacher, world, kind="regret")
    play(student, hidden_session(student, assignment), 0)
    release = teacher.patch(assignment, json={"released": True, "ask_first": True})
    assert ok(student.get("/me"))["name"] in refused(release, 409, "needs_confirmation")
