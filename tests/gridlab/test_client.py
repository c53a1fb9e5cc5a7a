from datetime import datetime

import numpy as np
import pytest

import gridlab
from gridlab import records
from gridlab.progress import progress_bar
from gridlab.responses import Response

ENDLESS = {"episodes": 1_000_000, "runs": 50, "algorithm": "random"}


@pytest.fixture(scope="module")
def job(client):
    sweep = {"algorithm": ["q_learning", "sarsa"]}
    return client.train("trap-4x3", episodes=np.int64(2000), seed=0, runs=3, sweep=sweep)


def test_a_field_that_the_client_has_never_heard_of_arrives_in_its_natural_type():
    new = Response(
        {"counts": [[1, 2]], "regrets": [None, 0.5], "rows": [[1], []], "notes": [], "path": []}
        | {"found": [{"cell": [0, 1]}], "seen_at": "2026-01-02T03:04:05", "words": ["1"]}
    )
    np.testing.assert_array_equal(new.counts, np.array([[1, 2]]), strict=True)
    np.testing.assert_array_equal(new.regrets, [np.nan, 0.5])
    assert (new.rows, new.notes, new.words, new.path.shape) == ([[1], []], [], ["1"], (0,))
    assert (new.found[0].cell, new.seen_at) == ([0, 1], datetime(2026, 1, 2, 3, 4, 5))
    assert "regrets" in dir(new)
    with pytest.raises(AttributeError, match="there are counts, regrets"):
        _ = new.regret


def test_a_solution_is_arrays_with_nan_on_walls(client):
    solution = client.solve("trap-4x3")
    assert solution.values[8] == pytest.approx(0.666111, abs=1e-6)
    assert np.isnan(solution.values[5])
    assert str(solution).startswith("→→→G\n↑#↑X\n")
    assert client.solve("cliff-walking", gamma=1).values[36] == pytest.approx(-13)


def test_value_iteration_works_on_the_dense_arrays(client):
    mdp = client.layout("slippery-5x5").dense_mdp()
    values = np.zeros(22)
    for _ in range(200):
        values = (mdp.R + mdp.gamma * mdp.P @ values).max(axis=1)
    assert mdp.start @ values == pytest.approx(0.113876, abs=1e-6)


def test_evaluate_takes_each_form_of_policy(client):
    chance = client.evaluate("bootcamp-4x4", probabilities=np.full((4, 16), 0.25).T, episodes=5)
    assert chance.evaluation.expected_return == pytest.approx(-69.054992)
    assert chance.samples.returns.shape == (5,)
    for right in ({"actions": "right"}, {"q": np.eye(4, dtype=np.float32)[[3] * 16]}):
        report = client.evaluate("bootcamp-4x4", **right)
        assert report.evaluation.expected_return == pytest.approx(-238)
        assert report.mistakes[0].action == 3


def test_layouts_are_added_imported_listed_and_deleted(client, tmp_path):
    (tmp_path / "map.csv").write_text("0,0,0\n0,1,0\n")
    imported = client.import_map(
        tmp_path / "map.csv", legend="0:floor,1:wall", start=(1, 0), goal=(1, 2)
    )
    assert str(imported) == "...\nS#G"
    added = client.add_layout(["SFG"], base="frozen-lake")
    listed = {each.id: each for each in client.layouts()}
    assert listed[added.id].slip == pytest.approx(2 / 3)  # Fetched on first use.
    assert len(client.layouts(limit=3)) == 3
    added.delete()
    with pytest.raises(gridlab.Refused, match="no layout"):
        added.refresh()


def test_a_jobs_results(client, job):
    assert job.variants[1].params == {"algorithm": "sarsa"}
    assert job.variants[0].summary.optimal_share.mean == 1
    assert job.q()[8].max() == pytest.approx(0.666111, abs=1e-3)
    assert job.policy(variant=1, run=2).seed == 2
    assert job.policy(at=job.snapshots().episodes[0]).at == job.snapshots().episodes[0]
    assert job.episodes().returns.shape == (2000,)
    assert job.curve(points=10).returns.high.shape == (10,)
    assert job.compare().runs == 3
    assert job.runs()["seed"].tolist() == [0, 1, 2] * 2
    assert client.train(**job.spec).q().tolist() == job.q().tolist()
    assert job.id in {each.id for each in client.jobs("succeeded")}
    assert "sarsa" in str(client.algorithms())


def test_a_sweep_is_drawn_and_its_runs_carry_their_parameters(job, tmp_path):
    assert job.runs()["algorithm"].tolist() == ["q_learning"] * 3 + ["sarsa"] * 3
    np.testing.assert_array_equal(job.q_tables()[4], job.q(variant=1, run=1))
    assert "sarsa" in job.sweep(y="gap").picture("svg", ymin=0)._repr_svg_()
    job.sweep().save(tmp_path / "sweep.csv")
    assert (tmp_path / "sweep.csv").read_text().startswith("variant,algorithm,final_return_mean")


def test_episodes_are_joined_across_pages(job, monkeypatch):
    whole = job.episodes().json
    monkeypatch.setattr(records, "EPISODES_PER_PAGE", 700)
    assert job.episodes().json == whole


def test_an_export_is_written_unless_it_is_refused(job, tmp_path):
    file = job.export("episodes.csv", tmp_path, all=True)
    assert len(file.read_text().splitlines()) == 1 + 2 * 3 * 2000
    with pytest.raises(gridlab.Refused, match="variant"):
        job.export("q.csv", tmp_path, variant=9)
    assert list(tmp_path.iterdir()) == [file]


def test_pictures_show_in_a_notebook_and_save(client, job, tmp_path):
    picture = job.curve().picture(column="lengths")
    assert picture._repr_png_().startswith(b"\x89PNG")
    assert "<svg" in client.layout("trap-4x3").picture("svg")._repr_svg_()
    with pytest.raises(gridlab.Error, match="png"):
        picture.save(tmp_path / "curve.svg")
    q = np.eye(4)[[3] * 12]
    report = client.evaluate("trap-4x3", q=q)
    q[:] = 0  # The file is still of the table that was graded.
    report.save(tmp_path / "mine.txt")
    assert (tmp_path / "mine.txt").read_text("utf-8") == "→→→G\n→#→X\n→→→→\n"


def test_the_update_checker(client):
    step = {"state": 0, "action": 0, "reward": np.float64(1), "next_state": 1, "terminated": True}
    assert client.check_updates([step | {"q": 0.5}], alpha=0.5, gamma=0.9).right
    verdict = client.check_updates([step | {"q": 1.0}], alpha=0.5, gamma=0.9)
    assert verdict.first_wrong.expected == 0.5


def test_waiting_for_a_cancelled_job_raises(client, capsys):
    job = client.submit("cliff-walking", **ENDLESS)
    client.job(job.id).cancel()
    with pytest.raises(gridlab.JobFailed, match="cancelled"):
        job.wait(progress=True)
    assert "\rcancelled " in capsys.readouterr().err


def test_ctrl_c_cancels_the_job_that_train_posted(client, monkeypatch):
    def interrupted(_wanted):
        raise KeyboardInterrupt

    monkeypatch.setattr("gridlab.jobs.progress_bar", interrupted)
    with pytest.raises(KeyboardInterrupt):
        client.train("cliff-walking", name="Interrupted", **ENDLESS)
    assert [job.status for job in client.jobs() if job.spec.get("name") == "Interrupted"] == [
        "cancelled"
    ]


@pytest.mark.parametrize(("wanted", "drawn"), [(True, True), (None, False)])
def test_the_bar_stays_out_of_a_pipe_unless_asked_for(capsys, wanted, drawn):
    with progress_bar(wanted) as draw:
        draw("running", 0.5, 1234)
    assert (f"{'█' * 12}{'░' * 12}  50%" in capsys.readouterr().err) == drawn
