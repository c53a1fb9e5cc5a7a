"""A term on the page: the roster, an assistant, the gradebook and the end."""

import csv
import io

from playwright.sync_api import expect

from tests.app.assignments.homework import new_assignment
from tests.app.calls import new_session, ok, play, run_job
from tests.web.tab import PHONE

TEACHER = "the-teachers-token"
GRADEBOOK = (
    "First name,Surname,ID number,Homework [Total Pts: 10] |1\n"
    "Desk,<b>One</b>,1001,3\n"
    "Desk,Two,1002,\n"
)


def test_a_term_from_the_roster_to_its_end(open_tab, lab, teacher):
    staff, student, assistant = open_tab(lab), open_tab(lab), open_tab(lab, viewport=PHONE)
    for tab in (staff, student, assistant):
        tab.expected_statuses = {401, 409}
    homework = new_assignment(teacher)
    body = {"code": "ROOM-101", "name": "Nickname", "student_id": "1002"}
    early = lab.client(ok(lab.client().post("/join", json=body))["token"])
    ok(early.post(f"{homework}/submissions", json={"actions": 0}))

    staff.visit("class")
    staff.sign_in(TEACHER)
    staff.upload("grades.csv", GRADEBOOK)
    staff.choose("id_column", "ID number")
    staff.sees("This would add 1 student.")
    staff.sees("'Nickname' typed the id of row 3")
    staff.press("Add to the roster")
    staff.sees("1001 · not joined")
    codes = csv.DictReader(io.StringIO(staff.download("Download the codes").decode("utf-8-sig")))
    staff.type("name", "Assistant 1")
    staff.press("Add an assistant")
    assistants_token = staff.page.locator(".token").inner_text()
    staff.press("Close")

    student.visit("")
    student.type("code", next(codes)["code"])
    student.press("Join")
    student.sees("Welcome, Desk <b>One</b>")
    api = lab.client(token := student.page.locator(".token").inner_text())
    student.press("I have saved it")
    student.sees("First lessons")
    student.page.context.clear_cookies()
    student.page.reload()
    student.sees("sign-in has expired")
    student.sign_in(token)
    play(api, new_session(api, "trap-4x3"), "up")
    run_job(api, layout="trap-4x3", episodes=5)
    ok(api.post(f"{homework}/submissions", json={"actions": 0}))

    assistant.visit("class")
    assistant.sign_in(assistants_token)
    assistant.sees("2 students")
    for kind in ("sessions", "jobs"):
        assistant.visit("class")
        assistant.page.get_by_role("link", name=f"1 {kind} of Desk <b>One</b>").click()
        assistant.sees("The work of Desk <b>One</b>")
        assistant.page.locator("tbody a").click()
        assistant.record(r"\w+")
        assistant.sees("The work of Desk <b>One</b> · ")
        expect(assistant.page.get_by_role("button", name="Delete")).to_have_count(0)
    assistant.visit(homework[1:])
    expect(assistant.page.get_by_role("button", name="Release")).to_have_count(0)
    assistant.upload("grades.csv", GRADEBOOK)
    assistant.choose("id_column", "ID number")
    assistant.choose("mark_column", "Homework [Total Pts: 10] |1")
    expect(assistant.error("scale")).to_contain_text("out of 10 points")
    assistant.box("scale").check()
    changes = assistant.page.locator(".changes tbody tr")
    expect(changes).to_have_text(
        ["Desk TwoNicknameanother name0.00", "Desk <b>One</b>Desk <b>One</b>30.00"]
    )
    assistant.press("Fill in and download")
    expect(assistant.error("accept_names")).to_contain_text("tick “Fill these rows in anyway”")
    assistant.box("accept_names").check()
    filled = assistant.download("Fill in and download").decode()
    assert filled == GRADEBOOK.replace(",3\n", ",0.00\n").replace("1002,", "1002,0.00")

    staff.page.locator("tr", has_text="Nickname").get_by_role("button", name="Edit").click()
    staff.press("Remove from the class")
    expect(staff.page.get_by_role("heading", name="1 student")).to_be_visible()
    staff.press("End the term…")
    staff.type("word", "end")
    staff.press("End the term")
    staff.sees("Removed 1 student and 1 assistant.")
    staff.sees("0 students")
    student.page.reload()
    student.sees("your token is no longer valid")
