"""The course's page names figures that exist, and a student can begin each week's homework."""

import re

import gridlab
from examples.book.contents import RESULTS
from tests.server import ROOT
from tests.test_docs import run

PAGE = ROOT / "docs" / "course.md"
WEEKS = [row.split(" | ") for row in re.findall(r"^\| (\d+ \|.*)", PAGE.read_text("utf-8"), re.M)]


def test_twelve_weeks_use_every_lesson():
    assert [int(week[0]) for week in WEEKS] == list(range(1, 13))
    named = {name for week in WEEKS for name in re.findall(r"\(labs/(.*?)\)", week[2])}
    assert named == {page.name for page in (ROOT / "docs" / "labs").glob("[0-9]*.md")}


def test_the_weeks_use_every_result_of_the_book():
    named = {
        f"{kind or 'figure'}_{chapter}_{number}"
        for week in WEEKS
        for kind, chapter, number in re.findall(r"(?:(example) )?(\d+)\.(\d+)", week[3])
    }
    assert named == set(RESULTS)


def test_a_student_can_begin_each_homework_on_their_own_world(lab, tmp_path):
    token = lab.settings["teacher_token"]
    run(PAGE, "python", lab, tmp_path, GRIDLAB_TOKEN=token)
    with gridlab.Client(lab.url, token) as teacher, gridlab.Client(lab.url) as student:
        student.join("ROOM-101", "Desk 1")
        assert student.assignments() == []
        for draft in teacher.assignments():
            draft.change(draft=False)
        published = student.assignments()[::-1]
        assert [each.name for each in published] == [f"Week {week[0]}" for week in WEEKS]
        for homework in published:
            assert homework.own_worlds
            with homework.start_session() as session:
                session.reset()
                session.step(0)
            assert student.assignment(homework.id).steps_used > 0
