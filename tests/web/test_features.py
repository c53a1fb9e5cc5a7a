"""Linear learners on the page: their features, their fits and their weights."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.web.test_charts import legend_of_file, legend_on_screen
from tests.web.test_sentences import open_job
from tests.web.test_typed_values import posted_spec


def features_card(tab):
    return tab.page.locator("section.card", has=tab.page.get_by_role("button", name="Look alike"))


def test_features_are_drawn_as_they_are_typed_and_the_job_has_them(tab):
    tab.visit("train?layout=corners-4x4")
    tab.choose("algorithm", "semi_gradient_td")
    tab.choose("features", "groups")
    tab.type("features.bins", "2 × 1")
    tab.type("episodes", "3")
    tab.sees("there are 2 features")
    cells = features_card(tab).locator(".value")
    expect(cells).to_have_text(["1.00"] * 7 + ["0"] * 7)  # The first start is in the upper half.
    tab.type("state", "12")
    expect(cells).to_have_text(["0"] * 7 + ["1.00"] * 7)
    tab.press("Look alike")
    expect(cells).to_have_text(["0"] * 7 + ["1"] * 7)
    assert posted_spec(tab, "Train")["features"] == {"kind": "groups", "bins": [2, 1]}

    tab.sees("Episode 3 of 3")
    tab.sees("there are 2 features")
    tab.press("Best fit")
    tab.reload(once_address_has="reference=1")
    shaded = tab.page.locator(".workspace .board").first.locator(".value")
    expect(shaded).to_have_count(14)
    assert len(set(shaded.all_text_contents())) == 1  # The two halves mirror each other.
    assert b">best fit<" in tab.download("Best fit as svg")


def test_a_replay_lays_the_estimate_over_the_best_fit_and_the_fixed_point(tab, api):
    spec = {"layout": "random-walk-1000", "algorithm": "semi_gradient_td", "episodes": 20}
    open_job(tab, api, "train", **spec, metrics=["weighted_errors"])
    _, exact, best, fixed = (line["y"] for line in tab.plotted())
    firsts = [next(y for y in line if y is not None) for line in (exact, best, fixed)]
    assert firsts == pytest.approx([-0.92196, -0.830053, -0.693224], abs=1e-3)
    drawn = legend_of_file(tab.download("Policy and estimated value as svg"))
    assert list(drawn) == ["estimated value", "exact value", "best fit", "TD's fixed point"]
    assert list(drawn.values()) == list(legend_on_screen(tab).values())
    tab.press("Weighted error")
    tab.sees("TD's fixed point 0.11")


def test_the_weights_of_a_diverging_run_are_plotted_copied_and_downloaded(tab, api):
    spec = {"layout": "baird", "algorithm": "semi_gradient_td", "total_steps": 1000, "seed": 0}
    spec |= {"policy": {"actions": "solid"}, "behavior": {"probabilities": [6 / 7, 1 / 7]}}
    job = open_job(tab, api, "train", **spec, alpha=0.01, initial_weights=[1] * 6 + [10, 1])
    history = np.array(api.get(f"/jobs/{job['id']}/tables/weights/history").json()["tables"])
    tab.sees("fixed point (unstable)")
    chart = tab.page.locator("section.card", has_text="Weights over time").locator(".plot")
    expect(chart.locator(".trace")).to_have_count(8)
    assert chart.evaluate("chart => chart.data.map(({y}) => y)") == history.T.tolist()
    last_row = tab.download("Weights over time as csv").decode().splitlines()[-1]
    assert list(map(float, last_row.split(","))) == [1000, *history[-1]]
    tab.press("Its tables")
    assert json.loads(tab.run_copied("curl"))["table"] == history[-1].tolist()
    assert tab.run_copied("Python").startswith("weights: [")
    expect(tab.page.get_by_label("Log scale").first).to_be_checked()


def test_a_comparison_draws_each_of_its_features(tab, api):
    features = [{"kind": "groups", "bins": 2}, {"kind": "polynomial", "order": 2}]
    spec = {"layout": "random-walk-19", "algorithm": "semi_gradient_td", "episodes": 3}
    open_job(tab, api, "compare", **spec, sweep={"features": features, "n_steps": [1, 2]})
    expect(features_card(tab).first).to_contain_text("2 features")
    expect(features_card(tab)).to_have_count(2)
    expect(features_card(tab).last).to_contain_text("3 features")
