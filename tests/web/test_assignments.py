"""Setting an assignment, doing it, marking it, and sharing worlds with the class."""

import re

import pytest
from playwright.sync_api import expect

from tests.app.assignments.homework import hidden_session, new_assignment
from tests.app.assignments.old_class import old_class
from tests.app.calls import play
from tests.server import Server, free_port
from tests.web.tab import LOST

# The best route turns two corners, so no policy that always takes one action reaches the goal.
SECRET = {"name": "Secret bend", "grid": ["S#G", "..."], "step_reward": 0}
GRADEBOOK = "Student,SIS User ID,Homework\nPoints Possible,,10\nDesk 1,1001,\nDesk 9,1009,\n"
TEACHER = "the-teachers-token"


@pytest.fixture(scope="module")
def classroom(tmp_path_factory):
    port = free_port()  # The address must name the real port.
    given = {"teacher_token": TEACHER, "join_code": "ROOM-7"}
    given |= {"port": port, "address": f"http://lab.example:{port}"}
    with Server(tmp_path_factory.mktemp("class"), processes=1, lab=True, **given) as running:
        yield running


def signed_in(open_tab, server, token, view, **options):
    tab = open_tab(server, **options)
    tab.expected_statuses = {401}
    tab.visit(view)
    tab.sign_in(token)
    return tab


def test_an_assignment_is_set_done_marked_and_released(open_tab, classroom):
    api = classroom.client(TEACHER)
    layout = api.post("/layouts", json=SECRET).json()["id"]
    teacher = signed_in(open_tab, classroom, TEACHER, f"worlds/{layout}", timezone_id="Asia/Tokyo")
    teacher.press("Set as an assignment")
    teacher.type("step_budget", "2,000")
    teacher.sees("20 runs of 2,000 steps")
    expect(teacher.statistic("Median")).to_have_text("100%")
    teacher.press("Set the assignment")
    expect(teacher.error("name")).to_have_text("Give it a name.")
    teacher.type("name", "<i>Homework</i>")
    teacher.type("points", "10")
    teacher.type("due", "2020-03-01T09:00")
    teacher.reload()
    teacher.sees("they can pass a route to each other")
    teacher.expected_statuses.add(409)
    teacher.press("Set the assignment")
    teacher.sees("An assignment on Secret bend")
    assert "has already passed" in teacher.questions[-1]
    path = f"/assignments/{teacher.record('assignments')}"
    assert api.get(path).json()["due"].startswith("2020-03-01T00:00")

    student = open_tab(classroom)
    student.expected_statuses = {401}
    student.visit("assignments")
    student.type("student_id", "1001")
    token = student.join("Desk 1")
    student.page.get_by_role("link", name="<i>Homework</i>").click()
    student.sees("The deadline has passed.")
    teacher.comes_back()
    teacher.press("Extend for Desk 1")
    teacher.type("due", "2099-03-01T09:00")
    teacher.type("attempts", "1")
    teacher.sees("Has 3, and has used 0. Will have 1: 1 left.")
    teacher.type("attempts", "+2")
    teacher.sees("Will have 5: 5 left.")
    teacher.type("attempts", "")
    teacher.press("Save")
    teacher.sees("until Mar 1, 2099")
    assert api.get(f"{path}/marks").json()["students"][0]["own_terms"] == ["due"]

    own = classroom.client(token)
    assert "steps" in student.run_copied("Python", token=token)
    session = f"/sessions/{own.get('/sessions').json()['items'][0]['id']}"
    own.post(f"{session}/reset")
    for action in range(1000):
        if own.post(f"{session}/step", json={"action": action // 2 % 4}).status_code != 200:
            break
    student.comes_back()
    expect(student.statistic("Steps left")).to_have_text(f"{2000 - action:,} of 2,000")
    assert b"ASSIGNMENT = " in student.download("Download")
    student.upload("policy.json", '{"actions": [0, 0, 0, 0, 0, 0]}')

    def lose_the_response(route):
        route.fetch()
        route.abort()

    student.expected_statuses.add(LOST)
    student.page.route("**/submissions?as=*", lose_the_response, times=1)
    student.press("Hand in")
    student.sees("Attempt 1 scored 0%.")
    student.sees("so it has used no other")
    expect(student.statistic("Attempts left")).to_have_text("2 of 3")

    # The teacher's report has the student's numbering, from which an optimal policy follows.
    report = api.get(f"{path}/policy?student=1001").json()
    actions = [0] * 6
    for state, best in {0: 1, 3: 3, 4: 3, 5: 0}.items():
        actions[report["own_states"][state]] = report["own_actions"][best]
    student.upload("policy.json", f'{{"actions": {actions}}}')
    student.press("Hand in")
    expect(student.statistic("Mark")).to_have_text("10 of 10")
    student.visit(session[1:])
    student.sees("Learning curve")
    student.sees("the hidden world")
    student.back()
    expect(student.page.locator("main")).not_to_contain_text("Secret bend")

    teacher.comes_back()
    teacher.page.locator("tbody").get_by_role("link").click()
    teacher.sees("Desk 1, attempt 2")
    expect(teacher.statistic("From the start")).to_have_text("optimal")
    teacher.back()
    teacher.upload("grades.csv", GRADEBOOK)
    teacher.choose("id_column", "SIS User ID")
    teacher.choose("mark_column", "Homework")
    filled = teacher.download("Fill in and download").decode()
    assert re.sub(r"1001,10(\.0+)?", "1001,", filled) == GRADEBOOK != filled
    teacher.sees("row 4: Desk 9 (1009)")

    teacher.press("Release")
    teacher.sees("Open it again")
    assert "ends the extension of Desk 1" in teacher.questions[-1]
    student.comes_back()
    student.page.get_by_role("link", name="Attempt 1").click()
    student.sees("Secret bend")
    student.sees(f"{report['mistake_count']} mistake")
    student.page.get_by_role("link", name="Attempt 2").click()
    student.sees("Score 100%")
    teacher.press("Open it again")
    teacher.sees("This assignment has been released")
    assert "may have seen the world" in teacher.questions[-1]
    student.expected_statuses |= {403, 404}
    teacher.delete_what_is_shown()
    teacher.sees("There are no assignments yet.")
    student.comes_back()
    student.sees("This has been deleted, or made private.")


def test_values_and_regret_on_worlds_of_their_own(open_tab, classroom):
    teacher = signed_in(open_tab, classroom, TEACHER, "assignments/new")
    teacher.sees("Each student has their own world")
    teacher.expected_statuses.add(422)  # The preview may be asked for between two changes.
    teacher.type("step_budget", "200")
    teacher.choose("kind", "values")
    teacher.type("family", "5")
    teacher.sees("The true values score 100%")
    teacher.type("name", "Prediction")
    teacher.page.get_by_label("A draft").check()
    teacher.press("Set the assignment")
    teacher.press("Show to students")
    teacher.sees("Release")
    values = teacher.record("assignments")

    teacher.visit("assignments/new")
    teacher.type("step_budget", "20")
    teacher.choose("kind", "regret")
    teacher.type("name", "Bandits")
    teacher.reload()
    teacher.sees("No regret scores 100%")
    teacher.press("Set the assignment")
    teacher.sees("with a world for each student")
    regret, token = teacher.record("assignments"), classroom.join("Desk 3")

    phone = {"width": 375, "height": 667}
    student = signed_in(open_tab, classroom, token, f"assignments/{regret}", viewport=phone)
    student.sees("divided among 20 worlds")
    own = classroom.client(token)
    session = hidden_session(own, f"/{regret}")
    for _ in range(20):
        play(own, session, 0)
    student.comes_back()
    expect(
        student.page.get_by_text("You have used your whole budget.", exact=True)
    ).to_be_in_viewport()
    expect(student.statistic("Mark")).to_have_text(re.compile(r"[\d.]+ of 100"))
    expect(student.statistic("Mark")).to_be_in_viewport()
    teacher.visit(session[1:])
    teacher.sees("each round of this assignment has another world")

    student.visit(f"assignments/{values}")
    student.upload("values.txt", "0.5\n" * 25)
    student.press("Hand in")
    student.sees("Attempt 1 scored 0%.")
    teacher.visit(f"submissions/{values}")
    teacher.sees("The true values")
    expect(teacher.statistic("Error (√VE)")).to_have_text(re.compile(r"\d"))


def test_a_report_says_which_mistakes_cost_nothing_and_shows_probabilities(open_tab, classroom):
    api = classroom.client(TEACHER)
    path = new_assignment(api, {"grid": ["S#G.", "...."]})
    first = api.post(f"{path}/submissions", json={"probabilities": [0.25] * 4}).json()["id"]
    report, actions = api.get(f"{path}/policy").json(), [0] * 8
    for state, action in {0: 1, 3: 3, 4: 3, 5: 3, 6: 0, 7: 3}.items():  # 3 and 7 face the edge.
        actions[report["own_states"][state]] = report["own_actions"][action]
    api.post(f"{path}/submissions", json={"actions": actions})
    view = path.replace("/assignments", "submissions")
    teacher = signed_in(open_tab, classroom, TEACHER, view)
    teacher.sees("Score 100%")
    teacher.sees("2 mistakes")
    teacher.sees("the policy never reaches these states")
    teacher.visit(f"{view}?submission={first}")
    teacher.sees(f"down ({report['own_actions'][1]}): 25%")


def test_the_teacher_marks_an_old_assignment_again_and_is_asked_about_a_copy(open_tab, tmp_path):
    server, token = old_class(tmp_path, gap=0.457007 + 0.8)  # The student paced between two cells.
    with server:
        api = server.client(TEACHER)
        view = f"assignments/{api.get('/assignments').json()['items'][0]['id']}"
        teacher = signed_in(open_tab, server, TEACHER, view)
        teacher.sees("1 mark would change.")
        expect(teacher.page.locator("tbody").first).to_contain_text("88.81")
        teacher.press("Mark again")
        expect(teacher.statistic("Their mean mark")).to_have_text("0")
        student = signed_in(open_tab, server, token, view)
        student.sees("Your mark was 88.81")

        copy = api.post("/layouts", json={"base": "dyna-maze"}).json()["id"]
        teacher.expected_statuses.add(409)
        teacher.visit(f"assignments/new?layout={copy}")
        teacher.sees("This world is a copy of the built-in layout")
        teacher.type("name", "Homework 2")
        teacher.press("Set the assignment")
        teacher.sees("An assignment on")
        assert "copy of the built-in layout" in teacher.questions[-1]
        for tab in (teacher, student):
            tab.page.close()


def test_a_world_is_private_until_shared_and_the_class_view_says_whose_it_is(open_tab, classroom):
    student = classroom.client(classroom.join("Desk 2"))
    own = student.post("/layouts", json={"name": "Homework 1", "grid": ["SG"]}).json()["id"]
    for algorithm in ("q_learning", "value_iteration"):
        student.post("/jobs?wait=100", json={"layout": own, "algorithm": algorithm})
    teacher = signed_in(open_tab, classroom, TEACHER, "class")
    teacher.sees("Join at http://lab.example:")
    row = teacher.page.locator("tbody tr").filter(has_text="Desk 2")
    expect(row).to_contain_text("Homework 1 optimal · Q-learning · their own world")
    expect(row).to_contain_text("value_iteration is left out")
    expect(row.locator(".numeric")).to_have_text(["0", "500", "2", "0"])
    row.get_by_role("button", name="Edit").click()
    teacher.type("student_id", "desk2@example.org")
    teacher.press("Save")
    expect(row).to_contain_text("desk2@example.org")

    row.locator(".result a").click()
    teacher.type("slip", "0.1")
    teacher.press("Save as new")
    teacher.sees("This world is private")
    copy = f"/layouts/{teacher.record('worlds')}"
    assert student.get(copy).status_code == 404
    teacher.press("Share")
    teacher.sees("Every student can see this world.")
    assert student.get(copy).status_code == 200

    teacher.visit("worlds")
    teacher.page.get_by_role("link", name="New world").click()
    expect(teacher.page.locator("h1")).to_have_text("New world")
    teacher.sees("Students cannot see this version")
    teacher.paint("wall", (0, 0))
    teacher.press("Save and share")
    teacher.sees("Every student can see this world.")
    assert student.get(f"/layouts/{teacher.record('worlds')}").json()["grid"][0] == "#......G"
