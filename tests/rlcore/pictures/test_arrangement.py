"""How each kind of layout is arranged, and the figures that follow from that."""

import gymnasium
import numpy as np
import pytest

from rlcore.pictures.arrangement import arrange
from rlcore.pictures.grids import episode_figure
from rlcore.pictures.palette import TILE_COLOURS
from rlcore.pictures.panels import Sheet
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.coordinates import state_map
from rlcore.worlds.layout import Layout
from tests.rlcore.pictures.test_figures import built_in, places, policy, texts

pytestmark = pytest.mark.filterwarnings("error")

END = [[1, 0, 1, True]]
XY = {"x": [0, 0, 1, 1], "y": [0, 1, 0, 1]}


def plan_of(**fields):
    layout = Layout(**fields)
    return arrange(layout, state_map(layout))


def test_a_few_panels_are_all_drawn_and_of_many_only_the_starts():
    assert plan_of(grid=["$S$"]).panels == [[0, 0], [1, 0], [0, 1], [1, 1]]
    assert plan_of(grid=["$S$$"]).panels == [[0, 0, 0]]
    floors = {"x": [0] * 5, "y": [0] * 5, "floor": [1, 2, 3, 4, 5]}
    assert plan_of(table=[[END]] * 5, coordinates=floors, start=[0, 0, 1, 0, 0]).panels == [[2]]


def test_moves_are_arrows_only_where_it_is_known_which_way_they_point():
    moves = {"table": [[END, END]] * 4, "action_names": ["up", "down"]}
    assert plan_of(**moves, coordinates={"row": XY["x"], "column": XY["y"]}).action_marks is None
    assert [mark.text for mark in plan_of(**moves, coordinates=XY).action_marks] == ["up", "down"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["move -1", "move 1"], [("-1", "move -1"), ("1", "move 1")]),
        (["maintain_a", "maintain_b"], [("0", "0: maintain_a"), ("1", "1: maintain_b")]),
    ],
)
def test_each_action_has_a_short_text_of_its_own(names, expected):
    marks = plan_of(table=[[END, END]] * 4, coordinates=XY, action_names=names).action_marks
    assert [(mark.text, mark.label) for mark in marks] == expected


def test_blackjack_has_its_highest_sum_at_the_top_and_its_actions_in_the_cells():
    world = built_in("blackjack")
    sheet = Sheet(world, [[0], [1]])
    assert (sheet.y[90], sheet.x[90], sheet.y[9], sheet.x[9]) == (0, 0, 9, 9)
    said = texts(policy(world, action=1, panels=[[1]]))
    assert {"sum", "dealer", "usable_ace 1", "21", "12"} <= set(said)
    assert said.count("hit") == 100 + 1  # The legend has it too.


def test_a_tie_is_not_drawn_as_the_action_between():
    world = compile_layout(Layout(table=[[END] * 3] * 4, coordinates=XY, action_names=[*"abc"]))
    said = texts(policy(world, shares=np.tile([True, False, True], (4, 1))))
    assert (said.count("a/c"), said.count("actions tie")) == (4, 1)


def test_a_bandit_is_drawn_as_its_arms():
    coin = [[0.25, 0, 8, True], [0.75, 0, 0, True]]
    world = compile_layout(Layout(table=[[END, coin, []]], reward_noise=0.5))
    assert arrange(world.layout, world.state_map).arm_means[:2].tolist() == [1, 2]
    figure = policy(world, shares=np.array([[0.3, 0.7, 0]]), arm_estimates=np.zeros(3))
    assert {"arm", "70%", "noise, ± 0.5", "estimate"} <= set(texts(figure))


def test_an_episode_is_drawn_whole_in_the_panel_of_what_is_held():
    world, path = compile_layout(Layout(grid=["KS.G"])), [1, 4, 5]
    visits = np.bincount(path, minlength=8)
    said = texts(episode_figure(world, visits, path, 5, title="", format="svg"))
    assert {"key taken", "path, 2 steps"} <= set(said)
    before, after = (episode_figure(world, None, [], s, title="", format="png") for s in (1, 5))
    keys = [len(places(png, TILE_COLOURS["key"])[0]) for png in (before, after)]
    assert keys[0] > 5 * keys[1]  # Only the legend's sample is left.


def test_an_exit_shows_its_reward_and_no_value():
    world = compile_layout(Layout(grid=["SG"], tile_reward="exit"))
    said = texts(policy(world, [0.25, 7.75]))
    assert {"0.250", "+1"} <= set(said)
    assert not any(text.startswith("7.75") for text in said)


def test_a_videos_frame_has_a_tables_own_axes():
    env = gymnasium.make("gridlab:Local-v0", layout="mountain-car", render_mode="rgb_array")
    env.reset(seed=0)
    frame = env.render()
    assert frame.shape == (128 * 4, 127 * 4, 3)
    assert (frame[0] == list(bytes.fromhex(TILE_COLOURS["goal"][1:]))).all()  # The hilltop.
