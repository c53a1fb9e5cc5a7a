"""Figures and tables of a sweep, through the API."""

import csv
import io
from xml.etree import ElementTree

import numpy as np
import pytest

from app.exports.labels import variant_label
from gridlab import Client

FALLING = {"start": 0.5, "end": 0.1}


@pytest.fixture(scope="module")
def job(server):
    sweep = {
        "algorithm": ["q_learning", "sarsa"],
        "gamma": [0.99999, 0.5],
        "epsilon": [0.1, FALLING],
    }
    with Client(server.url) as client:
        return client.train("cliff-walking", episodes=40, runs=3, seed=0, sweep=sweep).json


@pytest.fixture
def get(api, job):
    def read(name, status=200, **query):
        response = api.get(f"/jobs/{job['id']}/{name}", params=query)
        assert response.status_code == status, response.text
        return response

    return read


def rows(response):
    return list(csv.DictReader(io.StringIO(response.text)))


def texts(response):
    found = ElementTree.fromstring(response.content).iter("{http://www.w3.org/2000/svg}text")
    return {element.text for element in found}


def test_a_variant_has_one_label_everywhere(job, get):
    label = "q_learning, ε 0.5 → 0.1, γ 0.99999"
    (number,) = (i for i, each in enumerate(job["variants"]) if each["label"] == label)
    assert get("policy", variant=number).json()["label"] == label
    drawn = texts(get("curve.svg", variant=[number, 7]))
    assert {each["label"] for each in job["variants"]} & drawn == {
        label,
        job["variants"][7]["label"],
    }


def test_a_label_rounds_a_computed_value_and_never_a_typed_one():
    params = {"alpha": 1 / 3, "epsilon": 0.1 + 0.2, "gamma": 0.999999999, "n_steps": 4}
    assert variant_label(params) == "α 0.333333, ε 0.3, γ 0.999999999, n_steps 4"


@pytest.mark.parametrize(
    ("name", "query", "count"),
    [
        ("summary.csv", {}, 8),
        ("sweep.csv", {}, 8),
        ("runs.csv", {}, 24),
        ("curve.csv", {}, 8 * 40),
        ("episodes.csv", {"all": True}, 24 * 40),
    ],
)
def test_every_csv_of_a_sweep_has_the_swept_parameters(job, get, name, query, count):
    table = rows(get(name, **query))
    assert len(table) == count
    for row in table:
        params = job["variants"][int(row["variant"])]["params"]
        assert (row["algorithm"], float(row["gamma"])) == (params["algorithm"], params["gamma"])
        assert (row["epsilon"] == "0.1") == (params["epsilon"] == 0.1)


def test_every_final_q_table_comes_in_the_order_of_the_runs(job, get):
    runs, tables = (
        np.load(io.BytesIO(each.content)) for each in (get("runs.npy"), get("q.npy", all=True))
    )
    assert tables.shape == (24, 48, 4)
    for row in (0, 13, 23):
        variant, run = runs["variant"][row], runs["run"][row]
        assert tables[row].tolist() == get("q", variant=variant, run=run).json()["q"]
        assert runs["algorithm"][row] == job["variants"][variant]["params"]["algorithm"]
    assert "q.npy" in get("q.csv", 422, all=True).text


def test_a_sweep_has_a_line_for_each_combination_of_the_other_parameters(job, get):
    assert {"γ", "final length", "sarsa, ε 0.1"} <= texts(get("sweep.svg", y="final_length"))
    assert {"q_learning", "ε 0.1, γ 0.5"} <= texts(get("sweep.svg", x="algorithm"))
    means = [float(row["final_return_mean"]) for row in rows(get("sweep.csv"))]
    assert means == [each["summary"]["final_return"]["mean"] for each in job["variants"]]
    lines = get("sweep", x="algorithm").json()["lines"]
    assert sorted(mean for line in lines for mean in line["mean"]) == sorted(means)
    assert "gamma" in get("sweep.png", 422, x="alpha").json()["detail"]
    assert "final_return" in get("sweep.png", 422, y="score").json()["detail"]


def test_the_axes_of_a_curve_hold_the_exact_reference_lines(get):
    axes = get("curve/axes", window=5, ymin=-100).json()
    assert (axes["optimum"], axes["ymin"], axes["log"]) == (pytest.approx(-13), -100, False)
    assert axes["baseline"] < -100 < -13 < axes["ymax"]
    assert axes["y_label"] == "return, mean of the last 5"
    assert get("curve/axes", column="lengths").json()["optimum"] == pytest.approx(13)
    assert "less than" in get("curve.png", 422, ymin=1, ymax=0).json()["detail"]


def test_a_sessions_curve_has_the_same_axes(api):
    session = api.post("/sessions", json={"layout": "bootcamp-4x4"}).json()
    axes = api.get(f"/sessions/{session['id']}/curve/axes").json()
    assert (axes["optimum"], axes["baseline"]) == pytest.approx((5, -69.054992))


def test_runs_without_a_q_table_keep_their_rows(server):
    sweep = {"algorithm": ["random", "value_iteration", "sarsa"]}
    with Client(server.url) as client:
        mixed = client.train("trap-4x3", episodes=5, runs=2, sweep=sweep)
        tables, names = mixed.q_tables(), mixed.runs()["algorithm"]
        assert mixed.sweep().picture().content.startswith(b"\x89PNG")
    assert np.isnan(tables[:, 8]).all(axis=1).tolist() == (names == "random").tolist()
    assert tables[names == "value_iteration"][0, 8].max() == pytest.approx(0.666111, abs=1e-6)


def test_a_solution_shows_its_ties_and_a_picture_after_sweeps_says_so(api):
    # Sutton and Barto, figure 4.1.
    assert api.get("/layouts/corners-4x4/solution.txt").text == "G←←┐\n↑┘┼↓\n↑┼┌↓\n└→→G\n"
    swept = api.post("/layouts/corners-4x4/evaluate.svg", json={"policy": "random", "sweeps": 2})
    assert "value after 2 sweeps" in texts(swept)
    random = api.post("/layouts/corners-4x4/evaluate.csv", json={"policy": "random"})
    assert rows(random)[1]["probability_left"] == "0.25"
