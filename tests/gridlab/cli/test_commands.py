import csv
import json
import re
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gridlab.cli.terminal import inert
from tests.server import environment


def test_layouts_are_added_shown_listed_and_deleted(run):
    Path("map.txt").write_text("2 0\n1 3\n")
    assert "`--legend=2:KIND" in run("add", "map.txt", status=1)
    added = json.loads(run("add", "map.txt", "--legend=0:floor,1:wall,2:start,3:goal", "--json"))
    assert "  S .\n  # G\n" in run("show", added["id"])
    assert re.search(rf"^{added['id']} +2×2", run("layouts"), re.MULTILINE)
    run("delete", "layout", added["id"])
    assert added["id"] not in run("layouts", "--json")
    assert "absent.txt" in run("add", "absent.txt", status=1)


def test_solve_and_evaluate_show_arrows_and_exact_values(run):
    solved = run("solve", "cliff-walking", "--gamma", 1, "--save", "best.csv")
    assert "  ┌ ┌ ┌ ┌ ┌ ┌ ┌ ┌ ┌ ┌ ┌ ↓\n" in solved  # Down and right tie.
    assert "  ↑ C C C C C C C C C C G\n" in solved
    assert re.search(r"value +-13 ", solved)
    assert re.search("optimal +yes", run("evaluate", "cliff-walking", "best.csv"))
    assert re.search(r"return +-69\.055 ", run("evaluate", "bootcamp-4x4", "random"))
    assert "left (in a loop)" in run("evaluate", "trap-4x3", "left")
    assert "random, optimal, up" in run("evaluate", "trap-4x3", "north", status=1)


def test_no_command_offers_an_optimum_that_is_not_finite(run):
    assert "there is no optimal policy" in run("solve", "river-swim", "--gamma", 1, status=1)
    assert "no optimum to compare" in run("evaluate", "river-swim", "left", "--gamma", 1)
    trained = run("train", "river-swim", "--gamma", 1, "--episodes", 5, "--metrics", "regrets")
    assert "and the regrets are null" in " ".join(trained.split())


def test_train_shows_arrows_summary_and_curve_and_its_results_export(run):
    shown = run("train", "trap-4x3", "--episodes", 2000, "--seed", 0, "--runs", 2)
    for part in ("→ → → G", "0.666111", "95% interval", "█", " to 2,000"):
        assert part in shown
    id = shown.split()[1].rstrip(":")
    assert run("job", "last") == shown
    assert id in run("jobs", "--status", "succeeded")
    run("export", id, "q.npy", "--run", 1, "--to", "second.npy")
    assert np.load("second.npy").shape == (12, 4)
    assert "summary.csv" in run("export", id, "q.png", status=1)


def test_a_job_of_total_steps_has_its_curve_by_steps(run):
    options = "--algorithm dyna_q --total-steps 3000 --metrics regrets,updates --seed 0"
    shown = run("train", "blocking-maze", *options.split(), "--change", "1000:blocking-maze-after")
    assert re.search(r"cumulative reward\n.*step \d+ to 3,000", shown, re.DOTALL)
    assert "↑ # # # # # # # #" in shown  # The policy is shown in the world that was in force last.
    run("export", "last", "curve.csv", "--set", "points=1")
    [last] = csv.DictReader(Path("curve.csv").read_text().splitlines())
    assert (last["step"], last["updates_mean"]) == ("3000", "18000")  # One real, and five planned.
    assert "STEPS:LAYOUT" in run("train", "blocking-maze", "--change", "dyna-maze", status=1)


def test_prediction_shows_its_errors(run):
    options = ["--algorithm", "td_0", "--set", "policy=optimal"]
    shown = run("train", "trap-4x3", *options, "--alpha", "visits")
    assert re.search(r"→ → → G.*mean error.*\nerror\n", shown, re.DOTALL)
    shown = run("train", "trap-4x3", *options, "--sweep", "alpha=0.1,visits,visits:0.8")
    assert re.search(r"mean error.*α 0\.1 .*α 1/N .*α 1/N\^0\.8 ", shown, re.DOTALL)


def test_algorithms_are_listed_and_their_parameters_described(run):
    assert re.search(r"^td_0 +prediction +Estimates", run("algorithms"), re.MULTILINE)
    shown = " ".join(run("algorithms", "dyna_q_plus").split())
    for part in ("kappa=0.001 κ:", "ucb_c=1.0", "Only with exploration=ucb.", "errors,updates"):
        assert part in shown
    assert "dyna_q_plus" in run("algorithms", "dyna", status=1)


def test_a_planner_shows_its_iterations(run):
    assert "43 iterations" in run("train", "slippery-5x5", "--algorithm", "value_iteration")


def test_options_become_the_spec(run):
    options = "--epsilon 0.3:0.05 --set initial-q=1 --sweep alpha=.1,0.5:0.1:0.5 --sweep slip=0"
    job = json.loads(run("train", "trap-4x3", *options.split(), "--json"))
    assert job["spec"]["epsilon"] == {"kind": "linear", "start": 0.3, "end": 0.05, "fraction": 1}
    assert job["spec"]["initial_q"] == 1
    assert re.search(
        r"\n0 +α 0\.1, slip 0 .*\n1 +α 0\.5 → 0\.1 over 50%, slip 0 ", run("job", job["id"])
    )
    assert "→ → → G" in run("job", job["id"], "--variant", 1)
    run("export", job["id"], "sweep.svg", "--x", "slip", "--y", "gap", "--set", "ymax=1")
    assert "α 0.1" in Path("sweep.svg").read_text("utf-8")
    assert "twice" in run("train", "trap-4x3", "--seed=1", "--set", "seed=2", status=1)
    assert "NAME=VALUE" in run("train", "trap-4x3", "--sweep", "alpha", status=1)
    assert "`alpah`" in run("train", "trap-4x3", "--set", "alpah=1", status=1)


def test_a_job_is_left_running_and_then_cancelled(run):
    options = "--algorithm random --episodes 1000000 --runs 50 --no-wait"
    assert "--wait" in run("train", "cliff-walking", *options.split())
    assert "cancelled" in run("cancel", "last")
    assert "partial" in run("export", "last", "summary.csv")
    assert "cancelled" in run("job", "last", "--wait", status=1)


def test_join_prints_a_token_that_works(run, lab):
    assert "gridlab join" in run("jobs", "--url", lab.url, status=1)
    joined = run("join", "ROOM-101", "Command desk", "--url", lab.url)
    token = re.search(r"export .*GRIDLAB_TOKEN=(\S+)", joined)[1]
    assert run("jobs", "--url", lab.url, "--token", token, "--json") == "[]\n"


def test_with_no_server_it_says_how_to_start_one(run):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        url = f"127.0.0.1:{bound.getsockname()[1]}"
        assert "`gridlab serve`" in run("layouts", "--url", url, status=1)


def test_users_text_is_neither_markup_nor_escapes(run, client):
    layout = client.add_layout(["SG"], name="[red]:smile:\x9b2J\u202e", description="\x1b]0;x\x07")
    assert r"[red]:smile:\x9b2J\u202e" in run("layouts", color=True)
    assert r"\x1b]0;x\x07" in run("show", layout.id, color=True)
    assert run("show", layout.id, "--json").isascii()


@given(st.text(st.characters(max_codepoint=0xFF)))
def test_no_control_character_reaches_the_terminal(text):
    assert not re.search("[\x00-\x1f\x7f-\x9f]", inert(text))


def test_arrows_survive_a_pipe_with_a_windows_code_page(server):
    variables = environment(url=server.url) | {"PYTHONUTF8": "0", "PYTHONIOENCODING": "cp1252"}
    command = [sys.executable, "-m", "gridlab", "solve", "trap-4x3"]
    done = subprocess.run(command, env=variables, capture_output=True, check=True, timeout=60)
    assert "→ → → G" in done.stdout.decode()
    assert b"\x1b" not in done.stdout
