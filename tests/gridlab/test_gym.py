import gc
import pickle
import warnings
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.utils.env_checker import check_env

import gridlab

TWINS = [("frozen-lake", "FrozenLake-v1"), ("cliff-walking-slippery", "CliffWalkingSlippery-v1")]


@pytest.fixture
def maker(server):
    made = []

    def make(kind, layout, num_envs=None, **options):
        id = f"gridlab:{kind}-v0"
        options |= {"layout": layout} | ({"url": server.url} if kind == "Remote" else {})
        made.append(
            gymnasium.make_vec(id, num_envs, **options)
            if num_envs
            else gymnasium.make(id, **options)
        )
        return made[-1]

    yield make
    for env in made:
        env.close()


@pytest.fixture(params=["Local", "Remote"])
def make(request, maker):
    return partial(maker, request.param)


@pytest.fixture
def local(maker):
    return partial(maker, "Local")


@pytest.fixture
def remote(maker):
    return partial(maker, "Remote")


def play_alike(ours, theirs, steps=300, seed=7):
    assert ours.reset(seed=seed)[0] == theirs.reset(seed=seed)[0]
    for action in np.random.default_rng(0).integers(theirs.action_space.n, size=steps):
        (*got, info), (*expected, their_info) = ours.step(action), theirs.step(action)
        assert got == expected
        assert info["prob"] == pytest.approx(their_info["prob"])
        if got[2] or got[3]:
            assert ours.reset()[0] == theirs.reset()[0]


def test_check_env_passes_without_a_warning(make):
    with warnings.catch_warnings(action="error", category=UserWarning):
        check_env(make("frozen-lake", render_mode="rgb_array").unwrapped)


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


@pytest.mark.parametrize("seed", [2**53, 2**127 + 1])
def test_a_huge_seed_gives_gymnasiums_trajectory_too(make, seed):
    play_alike(make("frozen-lake"), gymnasium.make("FrozenLake-v1"), steps=40, seed=seed)
    ours, theirs = make("frozen-lake", 9, render_mode=None), gymnasium.make_vec("FrozenLake-v1", 9)
    ours.reset(seed=seed), theirs.reset(seed=seed)
    np.testing.assert_array_equal(ours.step([1] * 9)[0], theirs.step(np.full(9, 1))[0])


@pytest.mark.parametrize("layout", ["windy-5x5", "teleport-5x5", "gambler", "blackjack"])
def test_local_and_remote_give_the_same_steps_and_info(local, remote, client, layout):
    here, there = local(client.layout(layout), max_steps=9), remote(layout, max_steps=9)
    np.testing.assert_equal(step := here.reset(seed=3), there.reset(seed=3))
    here.action_space.seed(0)
    for _ in range(100):
        action = here.action_space.sample(step[-1].get("action_mask"))
        np.testing.assert_equal(step := here.step(action), there.step(action))
        if step[2] or step[3]:
            np.testing.assert_equal(step := here.reset(), there.reset())


def test_the_action_mask_shows_the_gamblers_stakes(make):
    env, envs = make("gambler"), make("gambler", 3)
    capital, info = env.reset(seed=0)
    assert (info["action_mask"].dtype, info["action_mask"].sum()) == (
        np.int8,
        min(capital, 100 - capital),
    )
    with pytest.raises(gridlab.Refused, match="not available"):
        env.step(info["action_mask"].argmin())
    capitals, infos = envs.reset(seed=0)
    assert (
        infos["action_mask"].sum(axis=1).tolist() == np.minimum(capitals, 100 - capitals).tolist()
    )


@pytest.mark.parametrize("num_envs", [None, 3])
def test_a_local_environment_is_pickled_in_the_middle_of_an_episode(local, num_envs):
    env, action = local("frozen-lake-8x8", num_envs), [3] * 3 if num_envs else 3
    env.reset(seed=1)
    env.step(action)
    copy = pickle.loads(pickle.dumps(env))
    np.testing.assert_equal(*([each.step(action) for _ in range(20)] for each in (env, copy)))


def test_a_local_layout_is_an_id_a_grid_or_fields(local):
    assert local(["S.G"]).observation_space.n == 3
    lake = local({"base": "frozen-lake", "grid": ["SG"], "slip": 0})
    lake.reset()
    assert lake.step("right")[:3] == (1, 1.0, True)
    for layout, cause in [("lay_1", "trap-4x3"), (["..G"], "no start"), ({"slip": 2}, "`slip`")]:
        with pytest.raises(gridlab.Error, match=cause):
            local(layout)


@pytest.mark.parametrize("action", [4, -1, 1.5, "north", None, True])
def test_a_wrong_action_is_refused(make, action):
    env = make("trap-4x3").unwrapped
    env.reset()
    with pytest.raises(gridlab.Refused, match="action"):
        env.step(action)


@pytest.mark.parametrize("layout", ["trap-4x3", "gambler", "random-walk-5"])
def test_every_environment_renders_the_same_frames(local, remote, layout):
    singles = [each(layout, render_mode="rgb_array") for each in (local, remote)]
    vectors = [each(layout, 2, render_mode="rgb_array") for each in (local, remote)]
    for env in singles + vectors:
        env.reset(seed=0)
    first, *others = [env.render() for env in singles] + [env.render()[0] for env in vectors]
    assert (first.dtype, first.shape[2]) == (np.uint8, 3)
    assert all(np.array_equal(first, frame) for frame in others)


def test_a_frame_shows_the_tiles_and_the_agent(local):
    env = local("trap-4x3", render_mode="rgb_array")
    env.reset()
    env.unwrapped.s = 4
    centres = env.render()[32::64, 32::64]
    blue, green, yellow = [0x00, 0x72, 0xB2], [0x00, 0x9E, 0x73], [0xF0, 0xE4, 0x42]
    assert centres[[1, 0, 2], [0, 3, 0]].tolist() == [blue, green, yellow]


def test_vector_info_and_gymnasiums_wrappers(make):
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(make("trap-4x3", 4096, info=True))
    envs.reset()
    for action in (0, 0, 3, 3, 3):
        *_, info = envs.step([action] * 4096)
    assert info["_steps"].all()
    assert (info["steps"] == 5).all()
    np.testing.assert_allclose(info["episode"]["r"], 0.84)


def test_what_an_environment_cannot_do_is_refused(make, remote):
    envs = make("trap-4x3", 2)
    with pytest.raises(gridlab.Error, match=r"seed \+ i"):
        envs.reset(seed=[1, 5])
    with pytest.raises(gridlab.Error, match="reset_mask"):
        envs.reset(options={"reset_mask": np.array([True, False])})
    with pytest.raises(AttributeError):
        remote("trap-4x3").unwrapped.s = 3


def test_the_spec_holds_the_step_cap_and_makes_the_environment_again(make):
    for copies in (None, 2):
        caps = [
            make("frozen-lake", copies, max_steps=each).spec.max_episode_steps
            for each in (None, 7, 0)
        ]
        assert caps == [100, 7, None]
    with gymnasium.make(make("trap-4x3", max_steps=2).spec) as again:
        again.reset()
        assert [again.step(2)[3] for _ in range(2)] == [False, True]
    again = gymnasium.make_vec(make("trap-4x3", 2, max_steps=2).spec)
    assert (again.num_envs, again.spec.max_episode_steps) == (2, 2)
    again.close()


@pytest.mark.parametrize("copies", [None, 3])
def test_setting_np_random_decides_the_episodes(make, copies):
    def starts(seed):
        env = make("blackjack", copies)
        env.np_random = np.random.default_rng(seed)
        return np.array([env.reset()[0] for _ in range(10)]).tolist()

    assert starts(1) == starts(1) != starts(2)


def test_a_local_environment_draws_from_np_random_as_gymnasium_does(local):
    ours, theirs = local("frozen-lake"), gymnasium.make("FrozenLake-v1")
    ours.np_random, theirs.np_random = np.random.default_rng(3), np.random.default_rng(3)
    play_alike(ours, theirs, seed=None)


def test_a_list_of_no_seeds_continues_the_random_numbers(make):
    one, other = make("blackjack", 3), make("blackjack", 3)
    assert one.reset(seed=0)[0].tolist() == other.reset(seed=[0, 1, 2])[0].tolist()
    assert one.reset()[0].tolist() == other.reset(seed=[None] * 3)[0].tolist()
    with pytest.raises(gridlab.Error, match="give one seed"):
        one.reset(seed=[None, 1, 2])


def test_an_assignment_can_be_made_as_libraries_make_it(client):
    homework = client.add_assignment("Homework", ["S..", ".#G"], step_budget=100)
    options = {"assignment": homework.id, "url": client.url}
    with gymnasium.make("gridlab:Remote-v0", render_mode="rgb_array", **options) as env:
        env.reset(seed=0)
        with pytest.raises(gridlab.Error, match="hidden"):
            env.render()
    with pytest.raises(gridlab.Error, match='vectorization_mode="sync"'):
        gymnasium.make_vec("gridlab:Remote-v0", 2, **options)
    envs = gymnasium.make_vec("gridlab:Remote-v0", 2, vectorization_mode="sync", **options)
    envs.reset(seed=0)
    assert envs.step([0, 0])[0].shape == (2,)
    envs.close()


def test_p_is_gymnasiums_and_walls_absorb(make):
    ours, theirs = make("frozen-lake").unwrapped, gymnasium.make("FrozenLake-v1").unwrapped
    for state in range(16):
        for action in range(4):
            np.testing.assert_allclose(ours.P[state][action], theirs.P[state][action])
    np.testing.assert_array_equal(ours.initial_state_distrib, theirs.initial_state_distrib)
    assert make("trap-4x3").unwrapped.P[5][2] == [(1.0, 5, 0.0, True)]


def test_ansi_and_human_rendering_are_text(make, capsys):
    env = make("trap-4x3", render_mode="ansi")
    env.reset()
    env.step(0)
    assert env.render() == "...G\n@#.X\nS...\n"
    assert env.unwrapped.s == 4
    make("trap-4x3", render_mode="human").reset()
    assert "@..." in capsys.readouterr().out


def test_a_closed_environments_episodes_stay(remote, client):
    env = remote("trap-4x3")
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


def test_taxi_uploads_and_plays_as_gymnasiums(remote, local, client):
    taxi = client.upload(gymnasium.make("Taxi-v4"), gamma=0.99)
    assert (taxi.n_states, taxi.max_steps, taxi.action_names[4]) == (500, 200, "pickup")
    best = client.evaluate(taxi, "optimal").evaluation
    assert (best.value, best.success_rate) == pytest.approx((6.327, 1), abs=5e-4)
    play_alike(remote(taxi.id), gymnasium.make("Taxi-v4"))
    play_alike(local(taxi), gymnasium.make("Taxi-v4"))


def test_a_time_limit_that_was_added_by_hand_is_uploaded(client):
    assert client.upload(gymnasium.wrappers.TimeLimit(FrozenLakeEnv(), 37)).max_steps == 37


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


def test_a_token_stays_out_of_the_spec_that_loggers_record(client):
    options = {"layout": "trap-4x3", "url": client.url, "token": "a-secret"}
    for make in (gymnasium.make, gymnasium.make_vec):
        env = make("gridlab:Remote-v0", **options)
        assert "trap-4x3" in env.spec.to_json()
        assert "a-secret" not in env.spec.to_json()
        env.close()
