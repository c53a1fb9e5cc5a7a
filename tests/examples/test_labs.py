"""Each lesson's script, run by a student, prints the known values and what its lesson shows."""

import re
import subprocess
import sys
import textwrap
from typing import NamedTuple

import pytest
from PIL import Image

from tests.server import ROOT, environment

SCRIPTS = dict(enumerate(sorted((ROOT / "examples" / "labs").glob("lab*.py")), 1))
LESSONS = dict(enumerate(sorted((ROOT / "docs" / "labs").glob("[0-9]*.md")), 1))
LABS = [1, 2, 3, 4, 5, 6]


class Run(NamedTuple):
    output: str
    pictures: list

    def numbers(self, section, label):
        """The numbers after `label`, on the first line that has it below the heading `section`."""
        (text,) = (each for each in self.output.split("\n\n") if each.startswith(f"{section}\n"))
        rest = re.search(rf"\n.*?{re.escape(label)}(.*)", text)[1]
        return [float(number) for number in re.findall(r"-?\d+\.?\d*", rest)]


@pytest.fixture(scope="module")
def runs(lab, tmp_path_factory):
    token, done = lab.join("A student of the labs"), {}
    for number, script in SCRIPTS.items():
        folder = tmp_path_factory.mktemp(script.stem)
        process = subprocess.run(
            [sys.executable, script],
            cwd=folder,
            env=environment(url=lab.url, token=token),
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert (process.returncode, process.stderr) == (0, ""), process.stderr
        done[number] = Run(process.stdout, list(folder.iterdir()))
    return done


def blocks(number, language):
    lesson = LESSONS[number].read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", lesson, re.M | re.S)


@pytest.mark.parametrize("number", LABS)
def test_a_lesson_shows_all_that_its_script_prints(runs, number):
    assert "\n".join(blocks(number, "text")) == runs[number].output


@pytest.mark.parametrize("number", [1, 2, 3, 7])
def test_a_lesson_quotes_its_script_exactly(number):
    script, quotes = SCRIPTS[number].read_text("utf-8"), blocks(number, "py")
    assert quotes
    for quote in quotes:
        assert any(textwrap.indent(quote, " " * depth) in script for depth in (0, 4, 8))


@pytest.mark.parametrize("number", LABS)
def test_a_script_draws_the_pictures_that_its_lesson_names(runs, number):
    named = re.findall(r"\d-[\w-]+\.(?:png|gif)", LESSONS[number].read_text("utf-8"))
    assert set(named) == {file.name for file in runs[number].pictures}
    for file in runs[number].pictures:
        with Image.open(file) as picture:
            assert len(picture.convert("L").getcolors()) > 10
            assert picture.is_animated == (file.suffix == ".gif")


def test_lesson_1_measures_the_random_agent_and_two_fixed_policies(runs):
    numbers = runs[1].numbers
    assert re.findall(r"pays (\S+)", runs[1].output) == ["-1", "-1", "-1", "-5"]
    assert numbers("A random agent", "exact") == [-69.05, 37.14, 0.558]
    assert numbers("A random agent", "100 episodes")[2] == pytest.approx(0.558442, abs=3 * 0.05)
    assert numbers("Two fixed policies", "always right") == [-238, 50, 0]
    assert numbers("Two fixed policies", "down, right") == [5, 6, 1]
    assert numbers("Walls and lava", "exact") == [-65.05, 21.94, 0.048]
    assert numbers("Walls and lava", "best possible") == [3]


def test_lesson_2_learns_the_8_step_path_by_updates_that_the_checker_accepts(runs):
    numbers = runs[2].numbers
    assert "Your updates\nEvery update is right." in runs[2].output
    assert "Likely cause: the code leaves out γ." in runs[2].output
    assert "There is no finding." in runs[2].output
    assert numbers("After 5 episodes", "gap")[0] > 0
    assert numbers("After 500 episodes", "value") == [0.638005, 0, 8]
    assert numbers("Episodes to converge", "200 seeds")[:3] == [100, 0, 8]
    for swept in ("gamma 0.5", "gamma 0.99", "step_reward 0.0", "step_reward -1.0"):
        assert numbers("Gamma and the step cost", swept)[:3] == [100, 0, 8]
    for size in (5, 10, 20):
        assert numbers("Larger grids", f"size {size}")[:3] == [100, 0, 2 * (size - 1)]


def test_lesson_3_checks_and_solves_the_mdp(runs):
    output, numbers = runs[3].output, runs[3].numbers
    assert "22 states" in output
    assert "P (22, 4, 22), R (22, 4)" in output
    assert "{(0, 3): 0.1, (0, 4): 0.8, (1, 3): 0.1}, R 0.76" in output
    assert re.findall(r"True|False", output) == ["True"] * 4
    assert "43 sweeps: V*(0, 3) 0.911017, V*(start) 0.113876" in output
    assert "←←\n\nAlways right" in output
    ways = [numbers("Always right", way) for way in ("solve:", "sweeps:", "server:")]
    assert ways[0] == ways[1] == ways[2]


@pytest.mark.parametrize(
    ("section", "change", "value", "steps", "goal_rate"),
    [
        ("As given", "step -0.04", 0.666111, 5, 1),
        ("Free steps", "step 0", 0.814506, 5, 1),
        ("Free steps", "gamma 1", 1, 5, 1),
        ("Costly steps", "step -0.5", -1.040431, 5, 1),
        ("Costly steps", "step -1.94", -1.94 * (1 + 0.95 + 0.95**2 + 0.95**3) + 0.95**4, 5, 1),
        ("Costly steps", "step -1.96", -1.96 * (1 + 0.95 + 0.95**2) - 0.95**3, 4, 0),
        ("No exploring", "epsilon 0", 0.666111, 5, 1),
        ("Short sight", "gamma 0.5", -0.0125, 5, 1),
    ],
)
def test_lesson_4_finds_what_is_best_after_a_change(runs, section, change, value, steps, goal_rate):
    expected = [value, steps, goal_rate, 40, 40]
    assert runs[4].numbers(section, change) == pytest.approx(expected, abs=1e-6)


def test_lesson_4_shows_the_ties_and_where_a_greedy_agent_sticks(runs):
    up, _, _, right = runs[4].numbers("As given", "up")
    assert up == right == 0.666111
    assert runs[4].numbers("Free steps", "always left") == [1]
    assert runs[4].numbers("No exploring", "maze, epsilon 0")[3] == pytest.approx(33, abs=3 * 4.7)


def test_lesson_5_gives_the_exact_baselines_and_optima(runs):
    numbers = runs[5].numbers
    assert numbers("The random baseline", "cap none") == [-65375, 6453, 1]
    assert numbers("The random baseline", "cap 10000")[0] == -51673
    assert numbers("The random baseline", "cap 200") == [-2079, 198, 0.023]
    assert numbers("Q-learning", "value") == [-12.247898, 13]
    assert numbers("Wind", "V*(start)") == [-5.814815]


@pytest.mark.parametrize(
    ("section", "learner", "mean", "sd", "optimal"),
    [
        ("Q-learning", "100 seeds", -32.8, 5.5, 100),
        ("Another epsilon or alpha", "epsilon 0.1", -50.4, 7.4, 100),
        ("SARSA", "algorithm q_learning", -50.6, 6.6, 100),
        ("SARSA", "algorithm sarsa", -26.6, 5.0, 0),
        ("SARSA", "algorithm expected_sarsa", -21.0, 1.8, 0),
    ],
)
def test_lesson_5s_learners_match_a_separate_implementation(
    runs, section, learner, mean, sd, optimal
):
    final_return, _, optimal_share, _ = runs[5].numbers(section, learner)
    error = sd * (2 / 100) ** 0.5  # Of the difference between two means of 100 seeds.
    assert final_return == pytest.approx(mean, abs=3 * error)
    assert optimal_share == optimal


def test_lesson_6s_learners_settle_where_the_projection_says(runs):
    numbers = runs[6].numbers
    assert numbers("What the features allow", "10 groups") == [0.054, 0.117]
    for learner, limit in (("gradient_monte_carlo", 0.054), ("semi_gradient_td", 0.117)):
        assert numbers("Two learners with 10 groups", learner) == pytest.approx([limit], abs=0.02)
    assert numbers("The mountain car", "the optimum") == [101]
    assert re.findall("True|False", runs[6].output) == ["True", "False"]


def test_lesson_7s_network_comes_close_to_the_optimum(runs):
    """Its digits depend on how the processor rounds, so only the form of its table is compared."""
    [shown], printed = blocks(7, "text"), runs[7].output
    assert re.sub(r"[ -]\d\.\d+", "", printed) == re.sub(r"[ -]\d\.\d+", "", shown)
    _, value, gap, _ = map(float, printed.splitlines()[-1].split())
    assert value + gap == pytest.approx(0.113876, abs=0.001)
    assert gap < 0.1
