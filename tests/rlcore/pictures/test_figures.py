"""Figures, read back from their pixels and from their SVG's text."""

import io
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from rlcore.numerals import number
from rlcore.pictures.curves import Series, curve_figure, sweep_figure
from rlcore.pictures.figure import INK
from rlcore.pictures.frames import Painter
from rlcore.pictures.grids import episode_figure, layout_figure, policy_figure
from rlcore.pictures.palette import COLOURS, MISTAKE_COLOUR, PATH_COLOUR, TILE_COLOURS
from rlcore.pictures.scale import colour_range, y_range
from rlcore.refusal import Refusal
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout

pytestmark = pytest.mark.filterwarnings("error")

HOSTILE = r"<img src=x onerror=alert(1)> $\frac{ $"
EPISODES = np.arange(1, 201)


def built_in(name):
    return compile_layout(catalogue()[name])


def room(rows, columns):
    grid = ["S" + "." * (columns - 1)] + ["." * columns] * (rows - 1)
    return compile_layout(Layout(grid=[*grid[:-1], grid[-1][:-1] + "G"]))


def policy(world, values=None, action=0, path=(), **more):
    values = np.arange(float(world.table.n_states)) if values is None else np.array(values)
    actions = np.where(world.table.acts, action, -1)
    more = {"title": "", "label": "max Q", "format": "svg"} | more
    return policy_figure(world, actions, values, list(path), **more)


def curve(*series, **more):
    labels = {"title": "", "x_label": "episode", "y_label": "return", "format": "svg"}
    return curve_figure(list(series), **labels | more)


def texts(svg):
    found = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return [element.text for element in found]


def places(png, colour):
    """The rows and the columns of the pixels that have this colour."""
    pixels = imread(io.BytesIO(png))[..., :3]
    return np.nonzero(np.abs(pixels - np.float32(to_rgb(colour))).max(axis=2) < 0.01)


def ink(png):
    return set(zip(*places(png, INK), strict=True))


def test_users_text_stays_text_in_every_figure():
    world = built_in("trap-4x3")
    assert HOSTILE in texts(layout_figure(world, title=HOSTILE, format="svg"))
    assert HOSTILE in texts(episode_figure(world, None, [], 8, title=HOSTILE, format="svg"))
    assert HOSTILE in texts(policy(world, title=HOSTILE))
    figure = curve(Series(HOSTILE, [1], [1]), title=HOSTILE, x_label=HOSTILE, y_label=HOSTILE)
    assert texts(figure).count(HOSTILE) == 4


def test_a_title_may_be_in_any_script_and_of_any_length():
    title = "迷路 лабиринт \x00\ud800 متاهة 😀 $x^$ " * 1000
    first, second = (text for text in texts(curve(title=title)) if "лабиринт" in text)
    assert first.startswith("迷路 лабиринт متاهة")
    assert second.endswith("…")
    assert curve(title=title, format="png").startswith(b"\x89PNG")


def test_any_symbol_can_be_a_tile():
    symbols = "$\\_迷\u2800\u200b\u0301"  # The last three are blank or have no width.
    tiles = {symbol: {"kind": "trap", "reward": -2} for symbol in symbols}
    world = compile_layout(Layout(grid=[f"S{symbols}"], tiles=tiles))
    assert {"$: trap, −2", "_: trap, −2"} <= set(
        texts(layout_figure(world, title="", format="svg"))
    )


def test_numbers_are_written_as_people_write_them():
    values = [-0.04, -0.0, 0.66611, 51673.2, 2.5e-7, 1e12, -np.inf]
    assert list(map(number, values)) == ["−0.04", "0", "0.666", "51,673", "2.5e−7", "1e12", "−∞"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("trap-4x3", {"S: start", "wall", "G: goal, +1", "X: trap, −1", "A step pays −0.04."}),
        ("teleport-5x5", {"A: teleport to (4, 1), +10", "A step pays 0; a bump pays −1."}),
        ("windy-5x5", {"wind, in cells a move; gusts 67%"}),
    ],
)
def test_the_legend_explains_the_world(name, expected):
    assert expected <= set(texts(layout_figure(built_in(name), title="", format="svg")))


@pytest.mark.parametrize("side", [4, 40, 600])
def test_row_0_is_at_the_top_and_column_0_at_the_left(side):
    half = side // 2
    grid = ["X" * half + "C" * half] * half + ["S" + "." * (side - 1)] * half
    png = layout_figure(compile_layout(Layout(grid=grid)), title="", format="png")
    trap, cliff = (np.median(places(png, TILE_COLOURS[k]), axis=1) for k in ("trap", "cliff"))
    assert trap[1] < cliff[1]
    assert trap[0] < imread(io.BytesIO(png)).shape[0] * 0.4


def test_arrows_follow_the_layouts_own_order_of_actions():
    plain = compile_layout(Layout(grid=["S.G"]))
    turned = compile_layout(Layout(grid=["S.G"], action_names=["right", "up", "down", "left"]))
    right, left = (policy(plain, action=action, format="png") for action in (3, 2))
    assert policy(turned, action=0, format="png") == right
    assert places(right, INK)[1].mean() > places(left, INK)[1].mean()  # The head is heavier.


@pytest.mark.parametrize("shape", [(1, 2), (2, 60), (300, 1), (101, 101)])
def test_the_path_and_the_mistakes_show_at_every_size(shape):
    world = room(*shape)
    svg = policy(world, path=[0, 1], mistakes=[0])
    assert {"likeliest route, 1 step", "mistake (1)", "max Q"} <= set(texts(svg))
    assert PATH_COLOUR.encode() in svg
    assert MISTAKE_COLOUR.encode() in svg
    assert len(svg) < 150_000


@pytest.mark.parametrize(
    "values",
    [[np.nan] * 4, [-np.inf, np.inf, 1, 0], [1.7e308, -1.7e308, np.nan, 0], [5e-324, 0, np.nan, 0]],
)
def test_values_that_are_not_finite_get_their_own_colour(values):
    assert "no finite value" in texts(policy(room(1, 4), values))


def test_an_episode_shows_its_visits_path_and_agent():
    world, path = built_in("cliff-walking"), [36, 24, 25, 36] * 10_000
    visits = np.bincount(path, minlength=48)
    svg = episode_figure(world, visits, path, 36, title="", format="svg")
    assert {"visits", "path, 39,999 steps", "agent"} <= set(texts(svg))
    assert len(svg) < 100_000


def test_a_stochastic_policy_has_an_arrow_for_each_action_and_the_likelier_is_larger():
    world = room(1, 2)

    leftward, even, rightward = (
        ink(policy(world, action=2, shares=np.tile([0, 0, left, 1 - left], (2, 1)), format="png"))
        for left in (0.9, 0.5, 0.1)
    )
    assert len(even) > len(leftward) == pytest.approx(len(rightward), rel=0.03)
    lost_on_the_right, lost_on_the_left = even - leftward, even - rightward
    assert min(x for _, x in lost_on_the_right) >= max(x for _, x in lost_on_the_left)


def test_a_table_without_cells_is_drawn_against_the_states_number():
    table = [[[[1, 0, 1, True]], [[1, 0, 2, True]]]] * 2
    world = compile_layout(Layout(table=table, start=[1, 0], action_names=["hit", HOSTILE[:12]]))
    said = set(texts(policy(world, mistakes=[0])))
    assert {"state", "action", "max Q", "hit", HOSTILE[:12], "mistake (1)"} <= said
    assert "start probability" in texts(layout_figure(world, title="", format="svg"))
    assert "agent" in texts(episode_figure(world, None, [0], 0, title="", format="svg"))


def test_a_table_with_cells_names_its_states_and_its_actions():
    table = [[[[1, 1, 1, True]], [[1, 1, 2, True]]], []]
    names = {"state_names": ["$low$", "high"], "action_names": ["bet 1", "bet 2"]}
    world = compile_layout(Layout(table=table, cells=[[0, 1], [1, 0]], **names))
    assert {"$low$", "high", "bet 1", "bet 2", "max Q"} <= set(texts(policy(world)))
    assert "not available" in texts(policy(built_in("gambler")))


def test_cells_that_lie_far_apart_need_little_memory():
    cells = [[0, 0], [9999, 9999]]
    world = compile_layout(Layout(table=[[[[1, 1, 1, True]]], []], cells=cells))
    tracemalloc.start()
    png = layout_figure(world, title="", format="png")
    frame = Painter(2, None, {}, cells, None).frame(1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert png.startswith(b"\x89PNG")
    assert frame.shape == (1000, 1000, 3)
    assert peak < 200e6


def test_a_diagonal_arrow_lies_along_its_diagonal():
    world = compile_layout(Layout(grid=["SG"], action_names=["up_right", "down_right", "stay"]))
    up, down, stay = (ink(policy(world, action=action, format="png")) for action in range(3))
    slopes = [np.corrcoef(np.transpose(list(each - stay)))[0, 1] for each in (up, down)]
    assert slopes[0] < -0.5 < 0.5 < slopes[1]


def test_early_losses_and_a_far_baseline_do_not_flatten_a_curve():
    returns = np.where(EPISODES < 10, -9000.0, np.linspace(-100, -20, 200))
    figure = {"baseline": -50_000, "optimum": -13}
    said = texts(curve(Series("", EPISODES, returns), **figure))
    assert "random policy: −50,000 (below the scale)" in said
    assert "▼ Off the scale, down to −9,000." in said
    rows, columns = places(curve(Series("", EPISODES, returns), **figure, format="png"), COLOURS[0])
    assert np.ptp(rows[columns > 300]) > 100


@pytest.mark.parametrize(("first", "last"), [(0, 1), (100, 15), (-1, 0.7)])
def test_an_ordinary_curve_is_shown_whole(first, last):
    mean = last + (first - last) * 0.5 ** (EPISODES - 1)
    said = texts(curve(Series("", EPISODES, mean), baseline=first))
    assert not any("scale" in text for text in said)


def test_a_residual_of_0_is_marked_on_a_log_scale():
    said = texts(curve(Series("", [1, 2, 3], [1, 1e-9, 0]), log=True))
    assert "▼ A log scale cannot show values of 0 or less." in said


def test_the_legend_names_fifty_series():
    series = [Series(f"α = {i}", [1, 2], [i, i], [0, 0], [50, 50]) for i in range(50)]
    assert {one.label for one in series} <= set(texts(curve(*series)))


def test_a_lone_point_is_drawn_and_an_empty_curve_says_so():
    assert len(places(curve(Series("", [1, 2], [np.nan, 3]), format="png"), COLOURS[0])[0])
    assert "There is nothing to show yet." in texts(curve(Series("", [], [], [], [])))


@given(st.lists(st.floats(), max_size=12), st.none() | st.floats(), st.booleans())
@settings(derandomize=True, deadline=None, max_examples=15)
def test_any_numbers_make_a_curve(values, level, log):
    series = Series("a", np.arange(len(values)), values, values, values[::-1])
    assert "a" in texts(curve(series, baseline=level, optimum=level, log=log))


def test_a_figure_is_the_same_whatever_the_thread_or_the_users_settings():
    world = built_in("trap-4x3")
    expected = policy(world)
    settings = {"text.usetex": True, "savefig.bbox": "tight", "figure.facecolor": "black"}
    with matplotlib.rc_context(settings), ThreadPoolExecutor(3) as pool:
        assert list(pool.map(policy, [world] * 3)) == [expected] * 3


def test_a_few_cells_in_a_costly_loop_do_not_stretch_the_colour_bar():
    assert colour_range(np.array([-100.0, *range(-12, 0)])) == (-12, -1)


def test_given_limits_set_the_scale_and_the_rest_is_marked():
    said = texts(curve(Series("", [1, 2, 3], [-500, -50, 7]), ymin=-100, ymax=0))
    assert "▼ Off the scale, down to −500. ▲ Off the scale, up to 7." in said
    assert y_range([Series("", [1, 2], [1, 2])], ymin=5)[1] > 5


@pytest.mark.parametrize(
    "limits", [{"ymin": 1, "ymax": 1}, {"ymin": 0, "log": True}, {"ymax": float("nan")}]
)
def test_impossible_limits_are_refused(limits):
    with pytest.raises(Refusal, match="`ym"):
        curve(Series("", [1], [1]), **limits)


def test_a_sweep_names_values_that_are_not_numbers():
    series = [Series("n 1", [0, 1], [3, 4], [2, 3], [4, 5])]
    labels = {"title": "", "x_label": "algorithm", "y_label": "gap", "format": "svg"}
    said = texts(sweep_figure(series, x_names=["sarsa", "q_learning"], **labels))
    assert {"sarsa", "q_learning", "n 1", "Bands are 95% intervals."} <= set(said)


def test_a_sweeps_axis_is_logarithmic_only_if_its_values_grow_by_ratios():
    def ticks(x):
        labels = {"title": "", "x_label": "α", "y_label": "gap", "format": "svg"}
        return set(texts(sweep_figure([Series("", x, 1000 + np.arange(len(x)))], **labels)))

    assert "0.01" in ticks([0.001, 0.01, 0.1, 1])
    assert "0.01" not in ticks(np.arange(1, 201) / 200)
