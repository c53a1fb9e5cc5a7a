"""An assignment that gridlab 0.2.0 stored."""

import pytest
from typer.testing import CliRunner

from gridlab.cli import command
from tests.app.assignments.old_class import old_class
from tests.app.calls import ok, refused
from tests.app.releases.record import LAB


def test_it_keeps_its_marks_and_terms_until_the_teacher_changes_them(tmp_path):
    server, token = old_class(tmp_path, gap=(0.457007 + 0.8) / 2)  # Halfway up from the new floor.
    with server:
        teacher, student = server.client(LAB["teacher_token"]), server.client(token)
        [shown] = ok(teacher.get("/assignments"))["items"]
        path, old_mark = f"/assignments/{shown['id']}", pytest.approx(94.403, abs=0.001)
        assert shown["old_floor"]
        assert "remark" in shown["notes"][0]
        refused(student.post(f"{path}/remark"), 403, "forbidden")
        refused(student.get(f"{path}/remark"), 403, "forbidden")
        [change] = ok(teacher.get(f"{path}/remark"))["students"]
        assert (change["old_mark"], change["new_mark"]) == (old_mark, pytest.approx(50, abs=0.001))

        def remark(*options):
            who = ["--url", server.url, "--token", LAB["teacher_token"]]
            arguments = ["assignment", "remark", shown["id"], *who, *options]
            return CliRunner().invoke(command, arguments, catch_exceptions=False).stdout

        assert "94.40     50.00" in remark()
        own = ok(student.get(path))
        assert (own["mark"], own["old_mark"], own["notes"]) == (old_mark, None, [])
        assert "94.40     50.00" in remark("--apply")
        assert ok(teacher.post(f"{path}/remark"))["students"] == []
        ok(teacher.patch(path, json={"attempts": 9, "step_budget": 300_000}))
        for restart in (False, True):
            if restart:
                server.kill()
                server.start()
            own = ok(student.get(path))
            assert (own["mark"], own["old_mark"]) == (change["new_mark"], old_mark)
            assert (own["attempts"], own["step_budget"]) == (2, 300_000)  # A limit, an extension.
            assert "remark" not in str(ok(teacher.get(path))["notes"])

        [session] = [each for each in ok(student.get("/sessions"))["items"] if each["assignment"]]
        assert "max_steps" in refused(student.post(f"/sessions/{session['id']}/reset"), 422)
