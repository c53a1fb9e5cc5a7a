import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import gridlab
from tests.app.calls import ok

TILES = {"kind": "tiles", "tilings": 2, "bins": 2}
OBSERVATIONS = [
    "coordinates",
    {"kind": "groups", "bins": 2},
    TILES,
    {"kind": "fourier", "order": 2},
    {"kind": "polynomial", "order": 2},
    {"kind": "matrix", "rows": np.arange(-12, 12).reshape(12, 2)},
]


@pytest.fixture(scope="module")
def client(server):
    with gridlab.Client(server.url) as client:
        yield client


def test_the_cars_tiles_are_dependent_and_td_is_stable_with_them(client):
    found = client.project("mountain-car", policy="optimal")
    assert (found.n_features, found.stable) == (648, True)
    assert 0 < found.best.error < found.fixed_point.error
    rows = client.layout("mountain-car").observations()
    assert rows @ found.best.weights == pytest.approx(found.best.values)
    # At the best weights, the errors are orthogonal to every feature.
    assert np.abs((found.distribution * (found.values - found.best.values)) @ rows).max() < 1e-8


def test_a_layout_keeps_its_features_and_shows_how_an_update_spreads(client):
    layout = client.layout(client.add_layout(["S....G"], features=TILES).id)
    assert layout.features == TILES | {"of": None}
    # u × 2 is 0, 1/2, 1, 3/2 and 2. The second tiling adds 1/2.
    shown = layout.similarity(state=2)
    assert shown.json["spread"] == [0, 0.5, 1, 0.5, 0, None]
    assert (shown.description, shown.n_features, shown.n_active) == ("2 tilings of 2 bins", 6, 2)
    groups = layout.similarity({"kind": "groups", "bins": 2})
    assert (groups.alike.tolist(), groups.n_distinct) == ([0, 0, 1, 1, 1, -1], 2)


@pytest.mark.parametrize(
    ("layout", "body", "cause"),
    [
        ("trap-4x3", {}, "no features of its own"),
        ("baird", {"features": {"kind": "matrix", "rows": [[1]] * 6}}, "each of the 7 states"),
        ("baird", {"features": {"kind": "matrix", "rows": [[1], [None]]}}, "of state 1 is null"),
        ("trap-4x3", {"features": TILES | {"of": "x"}}, "no coordinate 'x'; this layout has 'row'"),
        ("trap-4x3", {"features": TILES | {"bins": [1, 2, 3]}}, "`bins` has 3 numbers"),
        ("trap-4x3", {"features": TILES | {"bins": 0}}, "a whole number from 1"),
        ("trap-4x3", {"features": {"kind": "rbf"}}, "groups, tiles"),
        ("trap-4x3", {"features": TILES | {"bins": 10**6}}, "the limit is 1,000,000"),
        ("mountain-car", {"features": {"kind": "fourier", "order": 99}}, "limit is 30,000,000"),
        ("baird", {"behavior": {"actions": "solid"}}, "'dashed' in state 0, but `behavior` never"),
    ],
)
def test_bad_input_gets_its_cause(client, layout, body, cause):
    with pytest.raises(gridlab.Refused, match=cause):
        client.project(layout, **body)


def test_features_that_do_not_fit_a_new_layout_are_refused(api, client):
    with pytest.raises(gridlab.Refused, match="this table has no coordinates"):
        client.add_layout(table=[[[(1, 0, 1, True)]]], features=TILES)
    assert ok(api.post("/layouts", json={"base": "baird", "gamma": 0.5}))["features"]["rows"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("observation", OBSERVATIONS, ids=lambda each: str(each)[:20])
def test_both_environments_pass_the_checker_with_each_observation(server, observation):
    options = {"layout": "trap-4x3", "observation": observation}
    local = gymnasium.make("gridlab:Local-v0", **options).unwrapped
    with gymnasium.make("gridlab:Remote-v0", url=server.url, **options).unwrapped as remote:
        for env in (local, remote):
            check_env(env, skip_render_check=True)
            env.reset(seed=0)
            assert (env.step(0)[0] == local.observations[env.s]).all()


@pytest.mark.parametrize("kind", ["Local", "Remote"])
def test_an_environment_grades_a_function_of_its_observations(server, kind):
    options = {"layout": "short-corridor", "observation": "coordinates"}
    options |= {"url": server.url} if kind == "Remote" else {}
    envs = gymnasium.make_vec(f"gridlab:{kind}-v0", 2, **options)
    assert envs.reset(seed=0)[0].tolist() == [[0], [0]]
    assert envs.step([0, 1])[0].tolist() == [[0], [0.5]]
    with gymnasium.make(f"gridlab:{kind}-v0", **options) as env:
        for each in (env.unwrapped, envs.unwrapped):
            u = each.observations
            grade = each.evaluate(q=np.hstack([-abs(u - 0.5), -0.25 + 0 * u])).evaluation
            assert (grade.value, grade.gap) == (-3, 0)
        with pytest.raises(gridlab.Error, match="each of the 4 states"):
            env.unwrapped.evaluate(q=[[0, 0]])
    envs.close()
