"""The job that runs is the one in the form."""

from copy import deepcopy

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from rlcore.learning.plan import plan_job
from rlcore.learning.registry import built_in_algorithms
from rlcore.learning.spec import job_parameters, job_spec
from rlcore.refusal import Refusal
from rlcore.worlds.catalogue import catalogue
from tests.web.test_typed_values import posted_spec

ROUND_TRIP = """async ([spec, comparing]) => {
    const { jobForm } = await import("/static/forms/job-form.js");
    const catalogue = await import("/static/data/catalogue.js");
    window.layouts ??= await catalogue.allLayouts();
    const [algorithms, schemas] = [await catalogue.allAlgorithms(), await catalogue.fieldSchemas()];
    const open = (visit) => jobForm(visit, { spec, layouts, algorithms, schemas, comparing });
    let kept = null;
    const form = await open({ kept: {}, keep: (typed) => (kept = structuredClone(typed)) });
    form.element.dispatchEvent(new Event("input"));
    const reloaded = await open({ kept, keep() {} });
    return JSON.parse(JSON.stringify([form.read(), reloaded.read()]));
}"""

ALGORITHMS = built_in_algorithms()
SCHEDULE = {"kind": "exponential", "start": 0.5, "end": 0.01, "fraction": 0.25}
VALUES = {
    "episodes": [1, 500, 2500],
    "total_steps": [10_000, 20_000],
    "gamma": [0, 0.95, 1 - 1e-9],
    "max_steps": [30, 100, 10_000],
    "snapshot_every": [1, 50],
    "alpha": [0.1, 1e-7, SCHEDULE, {"kind": "visits", "power": 0.75}],
    "epsilon": [0, 0.1, SCHEDULE, {"start": 1, "end": 0}],
    "exploration": ["epsilon_greedy", "softmax", "ucb"],
    "temperature": [2, SCHEDULE],
    "initial_q": [0, -1.5],
    "planning_steps": [0, 5],
    "n_steps": [1, 4],
    "trace_decay": [0, 0.9],
    "baseline": [False, True],
    "features": [
        {"kind": "tiles", "tilings": 2, "bins": [3, 2]},
        {"kind": "groups", "bins": 2, "of": ["row"]},
        {"kind": "fourier", "order": 1},
    ],
    "initial_weights": [0.5, [1, 1, 1, 1, 1, 1, 10, 1]],
    "behavior": ["random", "optimal"],
    "policy": ["optimal", {"actions": 0}],
}
WORLD_NUMBERS = {
    "slip": [0, 0.2],
    "step_reward": [-0.04, -2.5],
    "horizon": [0, 5, 30],
    "reward_noise": [0, 1],
    "size": [3, 10],
    "bernoulli": [False, True],
}
UNSWEPT = {
    "runs": [3],
    "name": ["1 “x”"],
    "changes": [[{"after_steps": 7, "layout": "blocking-maze-after"}]],
    "keep": [["q"], ["weights"]],
    "world": [0, str(2**53 + 1)],
    "metrics": [["gaps", "regrets"], ["optimal_actions", "errors"], ["weighted_errors"]],
}
LAYOUTS = ["trap-4x3", "blocking-maze", "river-swim", "deep-sea", "ten-armed-testbed", "baird"]


def planned(spec):
    """The spec as the server stores it, and the variants that it would run."""
    given = job_spec(ALGORITHMS).model_validate(spec)
    ids = [given.layout, *(change.layout for change in given.changes)]
    plan = plan_job(given, [catalogue()[id] for id in ids], ALGORITHMS, 1000)
    return plan.spec, [variant.params for variant in plan.variants]


def is_accepted(spec):
    try:
        planned(spec)
    except (Refusal, ValueError):
        return False
    return True


def some(values):
    return st.lists(st.sampled_from(values), min_size=1, max_size=2, unique_by=str)


@st.composite
def specs(draw):
    """Add one field after another, and keep those that the server accepts."""
    sweeps = [{"algorithm": draw(some(list(ALGORITHMS)))} for _ in range(draw(st.integers(1, 2)))]
    spec = {"layout": draw(st.sampled_from(LAYOUTS)), "seed": draw(st.integers(0, 9))}
    chosen = [ALGORITHMS[name] for sweep in sweeps for name in sweep["algorithm"]]
    names = {name for each in chosen for name in (*each.defaults, *job_parameters(each))}
    if "features" in names and spec["layout"] != "baird":
        spec |= {"layout": draw(st.sampled_from(LAYOUTS[:2])), "features": VALUES["features"][0]}
    if len(sweeps) == len(sweeps[0]["algorithm"]) == 1 and draw(st.booleans()):
        spec["algorithm"] = sweeps[0].pop("algorithm")[0]

    def joined(spec, sweeps):
        return spec | {"sweep": sweeps if len(sweeps) > 1 else sweeps[0]}

    assume(is_accepted(joined(spec, sweeps)))
    offered = {name: VALUES[name] for name in VALUES if name in names} | WORLD_NUMBERS | UNSWEPT
    for name in draw(st.lists(st.sampled_from(list(offered)), min_size=5, max_size=9)):
        values, larger = draw(some(offered[name])), deepcopy((spec, sweeps))
        if name in UNSWEPT or (name in VALUES and draw(st.booleans())):
            larger[0][name] = values[0]
        else:
            draw(st.sampled_from(larger[1]))[name] = values
        if is_accepted(joined(*larger)):
            spec, sweeps = larger
    return joined(spec, sweeps)


@settings(max_examples=50, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(spec=specs())
def test_any_spec_comes_back_from_the_form_as_it_was(tab, spec):
    stored, variants = planned(spec)
    if "#" not in tab.page.url:
        tab.visit("nowhere")
    read, reloaded = tab.page.evaluate(ROUND_TRIP, [stored, len(variants) > 1])
    assert planned(read) == (stored, variants)
    assert reloaded == read


def test_a_field_that_the_page_does_not_know_is_kept(tab):
    tab.visit("nowhere")
    unknown = {"shape": {"kind": "odd", "sides": [3]}, "word": "12", "flag": False}
    spec = {"layout": "trap-4x3", **unknown, "sweep": {"depth": [1, "two"]}}
    for read in tab.page.evaluate(ROUND_TRIP, [spec, True]):
        assert read == spec | {"algorithm": "q_learning"}


def test_a_list_of_sweeps_comes_back_with_what_they_share(tab):
    tab.visit("nowhere")
    sweeps = [
        {"algorithm": ["td_0"], "alpha": [0.05, 0.15], "total_steps": [99]},
        {"algorithm": ["sarsa", "q_learning"], "alpha": [0.01]},
    ]
    spec = {"layout": "trap-4x3", "gamma": 0.5, "runs": 4, "sweep": sweeps}
    assert tab.page.evaluate(ROUND_TRIP, [spec, True]) == [spec, spec]


def test_a_value_is_added_beside_the_automatic_one(tab):
    tab.visit("compare?layout=trap-4x3")
    tab.type("episodes", "2")
    tab.press("Add a value of gamma")
    tab.page.keyboard.type("0.5")
    assert posted_spec(tab, "Compare")["sweep"]["gamma"] == [0.95, 0.5]


def test_each_algorithm_brings_its_own_bounds(tab):
    tab.visit("train?layout=trap-4x3")
    tab.choose("algorithm", "prioritized_sweeping")
    tab.type("planning_steps", "0")
    tab.type("episodes", "2")
    tab.press("Train")
    expect(tab.error("planning_steps")).to_contain_text("from 1 to")
    tab.choose("algorithm", "dyna_q")
    assert posted_spec(tab, "Train")["planning_steps"] == 0


def test_every_bad_box_is_flagged_and_an_empty_constant_is_not_a_schedule(tab):
    tab.visit("train?layout=trap-4x3")
    tab.page.get_by_label("How epsilon changes").select_option("constant")
    for name, text in {"epsilon": "", "episodes": "0", "runs": "3e9", "gamma": "2"}.items():
        tab.type(name, text)
    tab.press("Train")
    expect(tab.error("epsilon")).to_have_text("This needs a value.")
    expect(tab.error("episodes")).to_have_text("Give a whole number that is at least 1.")
    expect(tab.error("runs")).to_have_text("This number is too large.")
    expect(tab.error("gamma")).to_have_text("Give a number from 0 to 1.")


@pytest.mark.parametrize("length", ["total_steps", "episodes"])
def test_a_change_of_world_that_comes_too_late_is_not_taken_in_silence(tab, api, length):
    tab.expected_statuses = {422}
    tab.visit("train?layout=blocking-maze")
    tab.choose("run length", length)
    tab.type(length, "3")
    tab.page.get_by_text("More settings").click()
    tab.press("Change the world during the run")
    tab.type("changes.0.after_steps", "1e6")
    tab.press("Train")
    if length == "total_steps":
        expect(tab.error("changes.0.after_steps")).to_contain_text("would never happen")
    else:
        tab.sees("The change of world after 1,000,000 steps never came")
