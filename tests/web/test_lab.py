"""Joining a lab, and the teacher's view of the class."""

import json

from playwright.sync_api import expect

TEACHER = "the-teachers-token"


def test_a_student_joins_and_the_teacher_runs_the_class(open_tab, lab):
    name = "<b>Desk</b> 4"
    student, teacher = open_tab(lab), open_tab(lab)
    student.expected_statuses, teacher.expected_statuses = {401, 403}, {401}

    student.visit("train?layout=trap-4x3")
    student.type("code", "WRONG")
    student.type("name", name)
    student.press("Join")
    expect(student.error("code")).to_contain_text("code")
    student.type("code", "ROOM-101")
    student.press("Join")
    token = student.page.locator(".token").inner_text()
    student.press("I have saved it")
    student.page.get_by_text("More settings").click()
    student.type("seed", "0")
    student.press("Train")
    student.sees("Episode 500 of 500")
    student.reload()
    student.sees("wrong")
    student.press("Run it again")
    assert json.loads(student.run_copied("curl", token=token))["status"] == "succeeded"
    assert "→" in student.run_copied("Python", token=token)
    readable = "JSON.stringify([localStorage, sessionStorage, document.cookie])"
    traces = [student.page.evaluate(readable), student.page.content(), str(student.requests)]
    assert not any(token in trace for trace in traces)
    expect(student.page.get_by_role("link", name="Class")).to_be_hidden()

    teacher.visit("class")
    teacher.page.get_by_text("I have a token").click()
    teacher.type("token", TEACHER)
    teacher.press("Sign in")
    row = teacher.page.locator("tbody tr").filter(has_text=name)
    expect(row).to_contain_text("trap-4x3 optimal · Q-learning")
    assert name in teacher.run_copied("Python", token=TEACHER)
    teacher.type("code", "ROOM-202")
    teacher.press("Change the code")
    teacher.sees("ROOM-202")
    teacher.reload()

    with student.requests_held_back():
        row.get_by_role("button", name="New token").click()
        reissued = teacher.page.locator(".token").inner_text()
        teacher.press("Close")
        assert lab.client(reissued).get("/me").json()["name"] == name
        student.page.get_by_role("link", name="Worlds").click()
    student.sees("your token is no longer valid")

    row.get_by_role("button", name="Revoke").click()
    expect(row).to_contain_text("revoked")
    assert lab.client(reissued).get("/me").status_code == 401
    teacher.press("Sign out")
    teacher.sees("Join the lab")
