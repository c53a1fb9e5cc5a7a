import csv
import io
import json

import httpx
import numpy as np
import pytest
from scipy import stats

from tests.app.calls import ENDLESS, everything, finish, ok, refused, run_job, start_job
from tests.server import eventually

SWEEP = {
    "layout": "cliff-walking",
    "episodes": 500,
    "gamma": 1,
    "epsilon": 0.1,
    "seed": 7,
    "runs": 200,
    "sweep": {"algorithm": ["q_learning", "sarsa"], "alpha": [0.1, 0.5]},
}


def array(api, path):
    return np.load(io.BytesIO(api.get(path).raise_for_status().content))


@pytest.fixture(scope="module")
def sweep(api):
    return run_job(api, **SWEEP)


def test_a_default_job_learns_the_short_way_round_the_obstacles(api):
    posted = api.post("/jobs?wait=170", json={"layout": "obstacles-5x5"})
    job = posted.json()
    assert (posted.status_code, job["status"], job["progress"]) == (202, "succeeded", 1)
    assert 0 <= job["spec"]["seed"] < 2**31
    policy = ok(api.get(f"/jobs/{job['id']}/policy"))
    assert (policy["seed"], policy["run"], policy["complete"]) == (job["spec"]["seed"], 0, True)
    assert policy["evaluation"]["optimal_value"] == pytest.approx(0.638005, abs=1e-6)
    assert np.shape(ok(api.get(f"/jobs/{job['id']}/q"))["q"]) == (25, 4)
    assert sum(ok(api.get(f"/jobs/{job['id']}/episodes"))["lengths"]) == job["steps"]
    assert job["variants"][0]["summary"]["final_return"]["low"] is None


def test_a_spec_posted_again_gives_the_same_bits(api):
    first = run_job(api, layout="frozen-lake", runs=3, sweep={"slip": [0, 0.5]})
    assert everything(api, run_job(api, **finish(api, first)["spec"])) == everything(api, first)


def test_any_run_of_a_sweep_can_be_repeated_alone(api, sweep):
    variants = finish(api, sweep)["variants"]
    assert variants[2]["params"] == {"algorithm": "sarsa", "alpha": 0.1}
    alone = run_job(api, **SWEEP | variants[2]["params"] | {"sweep": None, "runs": 1, "seed": 157})
    for name in ("q.npy", "episodes.npy"):
        within = array(api, f"{sweep}/{name}?variant=2&run=150")
        np.testing.assert_array_equal(array(api, f"{alone}/{name}"), within)


@pytest.mark.parametrize("window", [10, 37])
def test_a_curve_is_the_mean_over_runs_of_the_trailing_window(api, sweep, window):
    returns = array(api, f"{sweep}/episodes.npy?all=true")["returns"].reshape(4, 200, 500)[3]
    curve = ok(api.get(f"{sweep}/curve?variant=3&points=20&window={window}"))
    means = np.array([returns[:, max(end - window, 0) : end].mean(1) for end in curve["episodes"]])
    low, high = stats.t.interval(0.95, 199, means.mean(1), stats.sem(means, 1))
    bands = [curve["returns"][part] for part in ("mean", "low", "high")]
    np.testing.assert_allclose(bands, [means.mean(1), low, high])
    one = ok(api.get(f"{sweep}/curve?variant=3&run=5&points=20&window={window}"))["returns"]
    np.testing.assert_allclose(one["mean"], means[:, 5])


def test_a_comparison_is_paired_by_seed(api, sweep):
    finals = array(api, f"{sweep}/runs.npy")["final_return"].reshape(4, 200)
    interval = stats.ttest_rel(finals[3], finals[1]).confidence_interval()
    found = ok(api.get(f"{sweep}/compare?a=3&b=1"))["final_return"]
    assert (found["low"], found["high"]) == pytest.approx(interval)
    assert found["mean"] == pytest.approx(-26.6 + 50.6, abs=2.5)


def test_csv_files_hold_the_same_numbers_as_json(api, sweep):
    q = np.loadtxt(api.get(f"{sweep}/q.csv").text.splitlines(), delimiter=",", skiprows=1)
    assert q[:, 1:].tolist() == ok(api.get(f"{sweep}/q"))["q"]
    rows = list(csv.DictReader(io.StringIO(api.get(f"{sweep}/summary.csv").text)))
    summary = finish(api, sweep)["variants"][3]["summary"]
    assert (rows[3]["algorithm"], float(rows[3]["final_return_low"])) == (
        "sarsa",
        summary["final_return"]["low"],
    )
    curves = list(csv.DictReader(io.StringIO(api.get(f"{sweep}/curve.csv?points=2").text)))
    last = ok(api.get(f"{sweep}/curve?points=2&variant=3"))["lengths"]["high"][-1]
    assert (len(curves), float(curves[-1]["lengths_high"])) == (8, last)
    for picture in ("curve.png", "policy.png?heat=estimates"):
        assert api.get(f"{sweep}/{picture}").content.startswith(b"\x89PNG")


def test_a_result_that_is_not_there_is_refused_with_what_is(api, sweep):
    assert "0 to 3" in refused(api.get(f"{sweep}/policy?variant=4"), 404)
    assert "0 to 199" in refused(api.get(f"{sweep}/episodes.csv?run=200"), 404)
    refused(api.get(f"{sweep}/q?at=499"), 422, "unknown_snapshot")


def test_value_iteration_can_be_replayed_sweep_by_sweep(api):
    job = run_job(api, layout="slippery-5x5", algorithm="value_iteration")
    policy = ok(api.get(f"{job}/policy"))
    assert (policy["iterations"], policy["converged"]) == (43, True)
    assert ok(api.get(f"{job}/policy?at=1"))["estimates"][3] == pytest.approx(0.76)
    assert ok(api.get(f"{job}/snapshots"))["episodes"][-1] == 43
    assert ok(api.get(f"{job}/curve"))["residuals"]["mean"][-1] < 1e-10
    assert "<svg" in api.get(f"{job}/curve.svg").text


def test_a_running_job_shows_its_results_so_far_and_keeps_them_when_cancelled(api):
    job = start_job(api, layout="cliff-walking", episodes=10_000_000, epsilon=1, max_steps=500)
    eventually(lambda: ok(api.get(job))["progress"] > 0)
    policy = ok(api.get(f"{job}/policy"))
    assert (policy["complete"], policy["at"] > 0) == (False, True)
    refused(api.get(f"{job}/compare?a=0&b=0"), 409, "not_ready")
    cancelled = ok(api.post(f"{job}/cancel"))
    assert cancelled["status"] == "cancelled"
    assert ok(api.get(f"{job}?wait=0.5")) == cancelled
    assert array(api, f"{job}/episodes.npy")["lengths"].sum() <= cancelled["steps"]
    assert ok(api.get(f"{job}/episodes"))["total"] == len(array(api, f"{job}/episodes.npy")) > 0
    assert ok(api.get("/jobs?status=cancelled&limit=1"))["items"][0]["id"] == cancelled["id"]
    ok(api.delete(job))
    refused(api.get(job), 404)


def test_a_short_job_finishes_behind_huge_ones(api):
    huge = [start_job(api, **ENDLESS) for _ in range(3)]
    run_job(api, layout="trap-4x3")
    assert {ok(api.get(job))["status"] for job in huge} <= {"queued", "running"}
    for job in huge:
        ok(api.delete(job))


def test_events_report_progress_until_the_job_ends(api):
    job, seen = start_job(api, **ENDLESS), []
    with api.stream("GET", f"{job}/events") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        for line in filter(None, stream.iter_lines()):
            seen.append(json.loads(line.removeprefix("data: ")))
            if seen[-1]["progress"] > 0:
                api.post(f"{job}/cancel")
    assert seen[-1]["status"] == "cancelled"
    assert [event["steps"] for event in seen] == sorted(event["steps"] for event in seen)
    ok(api.delete(job))


def test_every_algorithm_that_is_described_runs(api):
    names = [item["name"] for item in ok(api.get("/algorithms"))["items"]]
    features = {"kind": "groups", "bins": 4}
    job = run_job(api, layout="trap-4x3", runs=2, features=features, sweep={"algorithm": names})
    assert len(names) == 33
    assert all(variant["summary"]["runs"] for variant in finish(api, job)["variants"])
    assert api.get(f"{job}/curve.png?window=5").is_success


@pytest.mark.parametrize(
    ("fields", "limit"),
    [
        ({"runs": 200_001, "episodes": 1}, "MAX_RUNS"),
        ({"episodes": 10_000_001}, "MAX_EPISODES"),
        ({"episodes": 10**6, "max_steps": 10**8}, "MAX_JOB_STEPS"),
        ({"episodes": 10**6, "runs": 1000}, "MAX_JOB_BYTES"),
    ],
)
def test_a_job_past_a_limit_is_refused_when_it_is_posted(api, fields, limit):
    assert limit in refused(api.post("/jobs", json={"layout": "trap-4x3", **fields}), 422)


def test_a_jobs_wrong_states_are_the_mistakes_that_evaluate_finds(api):
    policy = ok(api.get(f"{run_job(api, layout='frozen-lake', seed=0)}/policy"))
    report = ok(api.post("/layouts/frozen-lake/evaluate", json={"actions": policy["actions"]}))
    assert policy["wrong_states"] == sorted(each["state"] for each in report["mistakes"]) != []


def test_an_export_that_a_delete_cuts_short_does_not_look_whole(api):
    job = run_job(api, layout="trap-4x3", episodes=20_000, runs=200)
    with api.stream("GET", f"{job}/episodes.csv?all=true") as export:
        ok(api.delete(job))
        with pytest.raises(httpx.RemoteProtocolError):
            export.read()
