"""Tables through the client, the command and the API."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import gridlab
from tests.server import Server

FOREST_P = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
FOREST_R = np.array([[0, 0], [0, 1], [4, 2.0]])


@pytest.mark.parametrize(
    "chances", [FOREST_P, FOREST_P.swapaxes(0, 1), list(map(sparse.csr_array, FOREST_P))]
)
def test_the_forest_has_its_published_values(client, chances):
    layout = client.add_layout(P=chances, R=FOREST_R, gamma=0.9)
    assert client.solve(layout).values == pytest.approx([26.244, 29.484, 33.484])


def test_minus_infinity_means_not_available_in_both_directions(client):
    rewards = np.where(FOREST_R == 4, -np.inf, FOREST_R)
    layout = client.add_layout(P=FOREST_P, R=rewards, start=[0, 0, 1])
    np.testing.assert_allclose(layout.dense_mdp().R, rewards)
    with client.start_session(layout) as session:
        assert session.reset()[1]["action_mask"].tolist() == [0, 1]


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_other_rewards_that_are_not_finite_are_refused(client, value):
    with pytest.raises(gridlab.Error, match=r"R\[2, 0\] is"):
        client.add_layout(P=FOREST_P, R=np.where(FOREST_R == 4, value, FOREST_R))


def test_all_three_outputs_can_be_posted_again(client, tmp_path):
    gambler = client.layout("gambler")
    copies = [
        client.add_layout(**gambler.mdp().json),
        client.add_layout(transitions=gambler.mdp().transitions, gamma=1),
        client.add_layout(**gambler.dense_mdp().json),
        client.import_map(gambler.export("mdp.csv", tmp_path), gamma=1, start=50),
    ]
    for copy in copies:
        assert client.solve(copy).values[[25, 50, 75]] == pytest.approx([0.16, 0.4, 0.64])
    assert copies[-1].start[50] == 1


def test_the_large_built_in_table_is_made_when_it_is_first_used(client):
    with client.start_session("car-rental") as session:
        state, info = session.reset(seed=0)
    first, second = divmod(state, 21)
    assert info["cell"] == [20 - first, second]
    assert info["action_mask"].sum() == min(first, 5) + min(second, 5) + 1


def test_the_command_adds_a_csv_of_transitions(run):
    Path("mine.csv").write_text("from,action,to,p,profit\nhome,walk,work,1,2\n")
    assert "reward:NAME" in run("add", "mine.csv", status=1)
    options = ["--columns", "reward:profit", "--gamma", 0.5, "--goal", "work"]
    added = json.loads(run("add", "mine.csv", *options, "--json"))
    assert (added["state_names"], added["goals"], added["gamma"]) == (["home", "work"], [1], 0.5)
    assert "0 home, 1 work" in run("show", added["id"])


def test_a_table_file_may_be_larger_than_a_map_file(tmp_path):
    with Server(tmp_path, max_map_bytes=20) as server:
        post = server.client().post
        assert post("/layouts/import", content="state,next_state,reward\n0,1,2").status_code == 201
        assert post("/layouts/import", content="S" + "." * 20).status_code == 413
        assert post("/layouts/import", content="S01").json()["symbols"] == ["0", "1"]
