"""Families and tables in the client, the environments and the command."""

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env


def test_a_layout_keeps_the_world_that_was_chosen_for_it(client):
    maze = client.layout("random-maze", world=4)
    assert str(client.solve(maze)) == str(client.solve("random-maze", world=4))
    assert str(client.solve(maze)) != str(client.solve("random-maze"))
    assert client.start_session(maze).world == 4
    assert client.train(maze, runs=2, episodes=1).layout(run=1).grid == maze.grid
    assert client.train(client.layout("random-maze"), seed=3, runs=2).layout(run=1).world == 4


def test_printing_a_tables_solution_shows_its_policy(client):
    lines = str(client.solve("gambler")).splitlines()
    assert len(lines) >= 99
    assert any(line.startswith(("50:", "capital 50:")) and line.endswith("50") for line in lines)


@pytest.mark.parametrize("layout", ["ten-armed-testbed", "deep-sea"])
def test_local_and_remote_environments_agree_on_a_world_and_its_noise(server, layout):
    local = gymnasium.make("gridlab:Local-v0", layout=layout, world=9)
    remote = gymnasium.make("gridlab:Remote-v0", layout=layout, world=9, url=server.url)
    check_env(local.unwrapped, skip_render_check=True)
    for seed in range(3):
        assert local.reset(seed=seed)[0] == remote.reset(seed=seed)[0]
        assert local.step(1)[:4] == remote.step(1)[:4]
    assert local.unwrapped.P == remote.unwrapped.P
    remote.close()


def test_the_command_takes_a_world(run, client):
    last_row = client.layout("random-maze", world=4).grid[-1]
    assert last_row in run("show", "random-maze", "--world", 4).replace(" ", "")
    run("train", "random-maze", "--world", 4, "--sweep", "size=5,7", "--episodes", 3)
    assert [client.jobs()[0].layout(variant).height for variant in (0, 1)] == [5, 7]
    assert client.jobs()[0].spec["world"] == 4
    assert "key taken:" in run("solve", "key-and-door")
