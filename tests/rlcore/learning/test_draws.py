"""The loop has several ways to draw an outcome. They all draw the same one."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlcore.learning.train import train
from rlcore.worlds.layout import Layout
from rlcore.worlds.table import draw_start

weights = st.lists(st.sampled_from([1e-9, 1, 2, 7, 1000]), min_size=2, max_size=40)


def chances_of(weights):
    return (np.array(weights) / sum(weights)).tolist()


def episodes(table, runs):
    start = [1] + [0] * (len(table) - 1)
    [trained] = train(Layout(table=table, start=start), episodes=50, runs=runs, seed=1)
    return trained.episodes().tobytes()


@pytest.mark.parametrize("runs", [1, 9])
@pytest.mark.parametrize("chances", [[0.5, 0.5], [0.8, 0.1, 0.1], [0.1, 0.2, 0.3, 0.4]])
@pytest.mark.parametrize("certain_step", [False, True])
def test_states_that_are_never_reached_change_no_episode(chances, certain_step, runs):
    """Such states change how the loop stores the table, and so how it draws."""
    row = [(chance, i % 2, i, i == len(chances) - 1) for i, chance in enumerate(chances)]
    certain = [(1, 0, -1, False)]
    table = [[row] * 4, [certain if certain_step else row, row, row, row]]
    unreached = [
        [[[(1, 3, 0, False)]] * 4, [certain] * 4],
        [[[(0.25, 0, 0, True), (0.75, 0, 1, True)]] * 4],
        [[[(1 / 20, 0, reward, True) for reward in range(20)]] * 4],
    ]
    for states in unreached:
        assert episodes(table + states, runs) == episodes(table, runs)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(weights)
def test_a_long_row_draws_as_if_its_probabilities_were_added_one_by_one(weights):
    """A row and a start distribution are searched in different ways, with the same numbers."""
    chances, count = chances_of(weights), len(weights)
    row = [(chance, 0, number, True) for number, chance in enumerate(chances)]
    halves = [[(0.5, 0, number, True)] * 2 for number in range(count)]
    by_row = Layout(table=[[row]], start=[1])
    by_start = Layout(table=[[each] for each in halves], start=chances)
    fields = {"algorithm": "td_0", "episodes": 1, "runs": 200, "seed": 0}
    [drawn], [started] = train(by_row, **fields), train(by_start, **fields)
    assert drawn.episodes()["returns"].tolist() == started.episodes()["returns"].tolist()


@given(weights, st.data())
def test_a_start_is_the_first_whose_cumulative_probability_exceeds_the_number(weights, data):
    cumulative, starts = np.cumsum(chances_of(weights)), np.arange(len(weights), dtype=np.int32)
    edges = st.sampled_from([*cumulative[:-1], *np.nextafter(cumulative, 0)])
    uniform = min(data.draw(st.floats(0, 1) | edges), 1 - 2**-53)
    expected = min(np.searchsorted(cumulative, uniform, side="right"), len(weights) - 1)
    assert draw_start(starts, cumulative, uniform) == expected


def test_a_single_outcome_uses_no_random_number_in_a_state_that_only_a_change_leads_to():
    coin, certain = [(0.5, 0, 0, True), (0.5, 0, 1, True)], [(1, 1, 0, False)]
    first = Layout(table=[[certain], [coin], [coin]], start=[1, 0, 0])
    returns = []
    for unreached in (coin, [(0.25, 0, 0, True), (0.75, 0, 1, True)]):
        later = Layout(table=[[coin], [[(1, 0, 0, False)]], [unreached]], start=[1, 0, 0])
        [trained] = train(first, episodes=12, seed=0, changes=[{"after_steps": 1, "layout": later}])
        returns.append(trained.episodes()["returns"].tolist())
    assert returns[0] == returns[1]
