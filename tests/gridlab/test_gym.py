import gc
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.utils.env_checker import check_env

import gridlab

TWINS = [("frozen-lake", "FrozenLake-v1"), ("cliff-walking-slippery", "CliffWalkingSlippery-v1")]


@pytest.fixture
def make(server):
    made = []

    def remote(layout, num_envs=None, **options):
        options |= {"layout": layout, "url": server.url}
        made.append(
            gymnasium.make_vec("gridlab:Remote-v0", num_envs, **options)
            if num_envs
            else gymnasium.make("gridlab:Remote-v0", **options)
        )
        return made[-1]

    yield remote
    for env in made:
        env.close()


def play_alike(ours, theirs, steps=300):
    assert ours.reset(seed=7)[0] == theirs.reset(seed=7)[0]
    for action in np.random.default_rng(0).integers(theirs.action_space.n, size=steps):
        (*got, info), (*expected, their_info) = ours.step(action), theirs.step(action)
        assert got == expected
        assert info["prob"] == pytest.approx(their_info["prob"])
        if got[2] or got[3]:
            assert ours.reset()[0] == theirs.reset()[0]


def test_check_env_passes_without_a_warning(make):
    with warnings.catch_warnings(action="error", category=UserWarning):
        check_env(make("frozen-lake", render_mode="ansi").unwrapped)


@pytest.mark.parametrize(("layout", "twin"), TWINS)
def test_a_seed_gives_gymnasiums_trajectory(make, layout, twin):
    play_alike(make(layout), gymnasium.make(twin))


@pytest.mark.parametrize(("layout", "twin"), TWINS)
def test_a_vector_environment_matches_sync_vector_env_step_for_step(make, layout, twin):
    ours = make(layout, 5, max_episode_steps=12)
    theirs = gymnasium.make_vec(twin, 5, "sync", max_episode_steps=12)
    for space in ("action_space", "observation_space", "single_action_space"):
        assert getattr(ours, space) == getattr(theirs, space)
    ends = np.zeros(2)
    for seed in (3, None, [8, 9, 10, 11, 12]):
        np.testing.assert_array_equal(ours.reset(seed=seed)[0], theirs.reset(seed=seed)[0])
        for actions in np.random.default_rng(1).integers(4, size=(5, 100)).T:  # Strided.
            got, expected = ours.step(actions)[:4], theirs.step(actions)[:4]
            for column, their_column in zip(got, expected, strict=True):
                np.testing.assert_array_equal(column, their_column, strict=True)
                assert column.flags.writeable
            ends += got[2].sum(), got[3].sum()
    assert ends[1] > 0
    assert ends[0] > 0 or layout != "frozen-lake"


def test_vector_info_and_gymnasiums_wrappers(make):
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(make("trap-4x3", 4096, info=True))
    envs.reset()
    for action in (0, 0, 3, 3, 3):
        *_, info = envs.step([action] * 4096)
    assert info["_steps"].all()
    assert (info["steps"] == 5).all()
    np.testing.assert_allclose(info["episode"]["r"], 0.84)


def test_what_a_remote_environment_cannot_do_is_refused(make):
    envs = make("trap-4x3", 2)
    with pytest.raises(gridlab.Error, match=r"seed \+ i"):
        envs.reset(seed=[1, 5])
    with pytest.raises(gridlab.Error, match="reset_mask"):
        envs.reset(options={"reset_mask": np.array([True, False])})
    with pytest.raises(AttributeError):
        make("trap-4x3").unwrapped.s = 3


def test_p_is_gymnasiums_and_walls_absorb(make):
    ours, theirs = make("frozen-lake").unwrapped, gymnasium.make("FrozenLake-v1").unwrapped
    for state in range(16):
        for action in range(4):
            np.testing.assert_allclose(ours.P[state][action], theirs.P[state][action])
    np.testing.assert_array_equal(ours.initial_state_distrib, theirs.initial_state_distrib)
    assert make("trap-4x3").unwrapped.P[5][2] == [(1.0, 5, 0.0, True)]


def test_rendering_is_text(make, capsys):
    env = make("trap-4x3", render_mode="ansi")
    env.reset()
    env.step(0)
    assert env.render() == "...G\n@#.X\nS...\n"
    assert env.unwrapped.s == 4
    make("trap-4x3", render_mode="human").reset()
    assert "@..." in capsys.readouterr().out


def test_a_closed_environments_episodes_stay(make, client):
    env = make("trap-4x3")
    env.reset()
    for action in (3, 3, 3, 0):
        env.step(action)
    env.close()
    assert client.session(env.unwrapped.session.id).history().lengths.tolist() == [4]
    assert env.unwrapped.session.curve().returns.mean == pytest.approx([-1.12])


def test_a_vector_session_goes_when_closed_or_forgotten(server, client):
    closed, forgotten = (
        gymnasium.make_vec("gridlab:Remote-v0", 2, layout="trap-4x3", url=server.url) for _ in "ab"
    )
    ids = {closed.session.id, forgotten.session.id}
    assert ids <= {each.id for each in client.vector_sessions()}
    closed.close()
    del forgotten
    gc.collect()
    assert not ids & {each.id for each in client.vector_sessions()}


def test_taxi_uploads_and_plays_as_gymnasiums(make, client):
    taxi = client.upload(gymnasium.make("Taxi-v4"), gamma=0.99)
    assert (taxi.n_states, taxi.max_steps, taxi.action_names[4]) == (500, 200, "pickup")
    best = client.evaluate(taxi, "optimal").evaluation
    assert (best.value, best.success_rate) == pytest.approx((6.327, 1), abs=5e-4)
    play_alike(make(taxi.id), gymnasium.make("Taxi-v4"))


def test_an_uploaded_lakes_holes_are_not_goals(client):
    lake = client.upload(gymnasium.make("FrozenLake-v1"))
    assert client.evaluate(lake, "random").evaluation.success_rate == pytest.approx(0.01394, 1e-4)


class BonusLake(FrozenLakeEnv):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, reward + (state == 4), *rest


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        (lambda: gymnasium.make("Taxi-v4", fickle_passenger=True), "fickle passenger"),
        (lambda: gymnasium.wrappers.ClipReward(gymnasium.make("Taxi-v4"), -1, 1), "ClipReward"),
        (lambda: gymnasium.make("Blackjack-v1"), "has no table"),
        (BonusLake, "not all in `P`"),
    ],
)
def test_dynamics_outside_p_are_refused(client, env, cause):
    with pytest.raises(gridlab.Error, match=cause):
        client.upload(env())
