"""A lecturer can make the figure that they want, and its file is what is on screen."""

import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.web.test_sentences import open_job

SVG = "{http://www.w3.org/2000/svg}"
WALK = {"layout": "random-walk-5", "algorithm": "td_0", "episodes": 30, "runs": 2, "seed": 0}


def legend_of_file(content):
    """Each label, with the colour of its line and whether that is dashed."""
    legend = ElementTree.fromstring(content).find(f".//{SVG}g[@id='legend_1']")
    styles = [
        group.find(f"{SVG}path").get("style") for group in legend if "line" in group.get("id")
    ]
    labels = [text.text for text in legend.iter(f"{SVG}text")]
    return {
        label: (re.search(r"stroke: (#\w+)", style)[1], "dasharray" in style)
        for label, style in zip(labels, styles, strict=True)
    }


def legend_on_screen(tab, number=0):
    swatches = tab.page.locator(".plot + .legend").nth(number).locator("span:has(path)")
    entries = swatches.evaluate_all(
        """all => all.map((each) => [each.childNodes[1].data, ["stroke", "stroke-dasharray"].map(
            (name) => each.querySelector("path").getAttribute(name))])"""
    )
    return {label: (colour, bool(dashes)) for label, (colour, dashes) in entries}


def limits_on_screen(tab, number=0):
    chart = tab.page.locator(".plot").nth(number)
    return chart.evaluate("({layout}) => [...layout.xaxis.range, ...layout.yaxis.range]")


def test_the_ticked_lines_have_the_same_colours_on_screen_and_in_the_file(tab, api):
    sweep = {"alpha": [0.01, 0.02, 0.03, 0.04, 0.05, 0.1, 0.15], "initial_v": [0, 0.5]}
    job = open_job(tab, api, "compare", **WALK, sweep=sweep)
    lines = tab.page.locator(".plot").first.locator(".trace")
    expect(lines).to_have_count(14)
    assert legend_on_screen(tab) == legend_of_file(tab.download("Curve as svg"))

    tab.press("None")
    for variant in (13, 2):
        tab.page.get_by_label(f"Draw {job['variants'][variant]['label']}", exact=True).check()
    tab.press("Mean error")
    tab.reload(once_address_has="lines=13-2&sort")
    tab.sees("2 of 14 variants drawn")
    tab.sees("On the same seeds")
    curves, study = legend_on_screen(tab), legend_on_screen(tab, 1)
    assert list(curves) == ["α 0.15, initial_v 0.5", "α 0.02, initial_v 0"]
    assert curves == legend_of_file(tab.download("Curve as svg"))
    assert study == legend_of_file(tab.download("Parameter study as svg"))
    assert not {colour for colour, _ in curves.values()} & {colour for colour, _ in study.values()}


def test_a_zoom_and_typed_limits_reach_the_file(tab, api):
    path = f"/jobs/{open_job(tab, api, 'train', **WALK | {'runs': 1})['id']}"
    curve = tab.page.locator(".plot").last
    expect(curve.locator(".trace")).to_have_count(1)
    curve.scroll_into_view_if_needed()
    box = curve.bounding_box()
    tab.page.mouse.move(box["x"] + 0.3 * box["width"], box["y"] + 0.2 * box["height"])
    tab.page.mouse.down()
    tab.page.mouse.move(box["x"] + 0.6 * box["width"], box["y"] + 0.6 * box["height"], steps=3)
    with tab.page.expect_response(re.compile("axes.*xmin")):
        tab.page.mouse.up()
    limits = {name: tab.box(name).input_value() for name in ("xmin", "xmax", "ymin", "ymax")}
    typed = pytest.approx([float(limit) for limit in limits.values()])
    tab.eventually(lambda: limits_on_screen(tab, -1) == typed)
    zoomed = api.get(f"{path}/curve.svg", params=limits).content
    assert tab.download("Curve as svg") == zoomed != api.get(f"{path}/curve.svg").content
    assert b">30<" not in zoomed

    tab.expected_statuses = {422}
    tab.page.get_by_text("Axes").click()
    tab.press("Reset")
    tab.page.get_by_label("Log scale").check()
    tab.type("ymin", "0")
    tab.box("ymin").press("Enter")
    expect(tab.error("ymin")).to_have_text("On a log scale, “Bottom” must be above 0")
    tab.type("ymin", "0,001")
    tab.box("ymin").press("Enter")
    tab.eventually(lambda: limits_on_screen(tab, -1)[2] == pytest.approx(-3))
    assert tab.download("Curve as svg") == api.get(f"{path}/curve.svg?ymin=0.001&log=true").content


def test_a_variant_that_diverges_leaves_the_others_readable(tab, api):
    spec = {"layout": "random-walk-19", "algorithm": "td_lambda", "episodes": 10, "seed": 0}
    spec |= {"trace_decay": 1, "traces": "accumulating", "sweep": {"alpha": [0.01, 0.02, 1]}}
    path = f"/jobs/{open_job(tab, api, 'compare', **spec)['id']}"
    for number in (0, 1):
        tab.plotted(number)
        assert limits_on_screen(tab, number)[3] < 2
    tab.sees("▲ Off the scale, up to")
    assert api.get(f"{path}/curve/axes?variant=2").json()["log"]


def test_a_study_of_planners_opens_on_a_statistic_that_they_have(tab, api):
    sweep = {"gamma": [0.5, 0.9]}
    open_job(tab, api, "compare", layout="trap-4x3", algorithm="value_iteration", sweep=sweep)
    assert tab.plotted(1)[0]["y"] == pytest.approx([0.84, 0.84])
    expect(tab.field("y").locator("select")).to_have_value("expected_return")
    expect(tab.page.locator("thead")).not_to_contain_text("Final return")


def test_the_verdict_is_about_the_curves_on_screen(tab, api):
    changes = [{"after_steps": 300, "layout": "blocking-maze-after"}]
    spec = {"layout": "blocking-maze", "total_steps": 900, "changes": changes, "runs": 9, "seed": 0}
    job = open_job(tab, api, "compare", **spec, sweep={"alpha": [0.1, 1]})
    curves = [api.get(f"/jobs/{job['id']}/curve?variant={n}").json() for n in (0, 1)]
    a, b = (curve["cumulative_rewards"]["mean"][-1] for curve in curves)
    tab.sees(f"At step 900, the cumulative reward is {a:.3g} for α 0.1 and {b:.3g} for α 1.")
    tab.press("Steps")
    expect(tab.page.locator(".comparison")).to_contain_text("steps")


def test_the_copied_python_prints_the_table_on_screen(tab, api):
    open_job(tab, api, "compare", **WALK, sweep={"alpha": [0.05, 0.5]})
    cells = tab.page.locator("tbody td:last-child")
    expect(cells).to_have_count(2)
    means = [text.splitlines()[0] for text in cells.all_inner_texts()]
    printed = [re.split(r"\s{2,}", line) for line in tab.run_copied("Python").splitlines()]
    assert printed == [
        ["Variant", "Runs", "Mean error"],
        ["α 0.05", "2", means[0]],
        ["α 0.5", "2", means[1]],
    ]


def test_a_job_is_found_renamed_and_deleted_by_the_title_that_is_shown(tab, api):
    sweep = {"algorithm": ["q_learning", "sarsa"], "initial_q": [1, 2], "alpha": [0.3]}
    job = open_job(tab, api, "compare", layout="trap-4x3", episodes=2, sweep=sweep)
    title = "Q-learning and SARSA, by α and initial_q"
    expect(tab.page).to_have_title(f"{title} · gridlab")
    assert [each["id"] for each in api.get("/jobs", params={"search": title}).json()["items"]] == [
        job["id"]
    ]
    tab.press("Rename")
    tab.page.locator("dialog input").fill("Lecture 5")
    tab.press("Save")
    expect(tab.page).to_have_title("Lecture 5 · gridlab")
    tab.delete_what_is_shown("Delete the sweep")
    assert "“Lecture 5”" in tab.questions[-1]
