"""A user's learner trains like a built-in one, and its mistakes name their file and line."""

import subprocess
import sys
import textwrap

import numpy as np
import pytest

from rlcore.algorithms import Agent, Learner, PerAction, PerState, Scheduled
from rlcore.algorithms.prediction import NStepTD
from rlcore.learning.own.loading import load_learners
from rlcore.learning.train import train
from rlcore.refusal import Refusal
from rlcore.worlds.layout import Layout


class CountBonus(Learner):
    """Q-learning with a bonus for rarely tried actions."""

    bonus: float = 0.5
    visits: PerAction

    def update(self, s, a, r, s2, terminal):
        self.visits[s, a] += 1
        target = r + self.bonus / self.visits[s, a] ** 0.5
        if not terminal:
            target += self.gamma * self.max_q(s2)
        self.q[s, a] += self.alpha * (target - self.q[s, a])


def test_a_users_learner_is_swept_beside_built_in_ones():
    sweep = {"algorithm": [CountBonus, "q_learning"], "bonus": [0, 0.5]}
    without, with_bonus, built_in, _ = train("dyna-maze", runs=3, seed=0, sweep=sweep)
    assert with_bonus.variant.params == {"algorithm": "count_bonus", "bonus": 0.5}
    assert without.q(2).tobytes() == built_in.q(2).tobytes() != with_bonus.q(2).tobytes()
    assert without.episodes().tobytes() == built_in.episodes().tobytes()
    assert without.results().tobytes() == built_in.results().tobytes()


def test_plain_python_gives_the_same_bits_even_with_a_square_root():
    # Python's `2921 ** 0.5` is not the square root of 2921, so let a count get that far.
    fields = {"algorithm": CountBonus, "episodes": 4000, "alpha": 1, "epsilon": 0, "seed": 0}
    fields |= {"snapshot_every": 1, "gamma": 0, "max_steps": 1, "initial_q": -9}
    [compiled], [plain] = (train("trap-4x3", compiled=way, **fields) for way in (True, False))
    tables = [[c.rows for c in each.chunks if c.name == "snapshot_q"] for each in (compiled, plain)]
    assert np.concatenate(tables[0]).tobytes() == np.concatenate(tables[1]).tobytes()


@pytest.mark.parametrize("value", ["big", True, float("nan"), [1, 2]])
def test_a_users_parameter_is_validated(value):
    with pytest.raises(Refusal, match="`bonus` of count_bonus cannot be"):
        train("dyna-maze", algorithm=CountBonus, bonus=value)


class EveryHook(Learner):
    """It uses whole-table arithmetic, numpy, a schedule, a constant and a policy of its own."""

    FADE = 0.5
    weight: Scheduled = 1.0
    z: PerAction
    begun: PerState
    ended: int

    def start_episode(self, s):
        self.begun[s] += 1

    def act(self, s):
        return np.argmax(self.q[s] + np.array([self.random() for _ in range(self.n_actions)]))

    def update(self, s, a, r, s2, terminal):
        self.z *= self.FADE
        self.z[s, a] = self.weight
        self.q += self.alpha * (r + self.q[s2].max() * (not terminal) - self.q[s, a]) * self.z

    def end_episode(self, s, terminal):
        self.ended += 1

    def final_policy(self, s, probabilities):
        probabilities[0] = self.begun[s] / (2 * self.ended)
        probabilities[3] = 1 - probabilities[0]


def test_every_hook_runs_compiled_and_in_plain_python():
    fields = {"algorithm": EveryHook, "weight": {"start": 2, "end": 0}, "episodes": 9, "seed": 0}
    [compiled], [plain] = (train("trap-4x3", compiled=way, **fields) for way in (True, False))
    assert compiled.q().tobytes() == plain.q().tobytes()
    assert compiled.policy().probabilities[[8, 9]].tolist() == [[0.5, 0, 0, 0.5], [0, 0, 0, 1]]


def learner_file(folder, body):
    head = (
        "from rlcore.algorithms import Floats, Learner, Table; from typing import Annotated\n"
        "import random, numpy as np\nclass Mine(Learner):\n"
    )
    (file := folder / "mine.py").write_text(head + textwrap.indent(textwrap.dedent(body), "    "))
    return file


UPDATE = "def update(self, s, a, r, s2, terminal):\n    x = r + 1\n"


@pytest.mark.parametrize(
    ("body", "line", "problem"),
    [
        (UPDATE + "    self.q[s, a + 4] = x", 6, "an index is out of range"),
        (UPDATE + "    x = self.max_q(s2 + 100)\n    self.q[s, a] = x", 6, "out of range"),
        (
            UPDATE + "def act(self, s):\n    return s + 4",
            7,
            "`act` must return an available action",
        ),
        (UPDATE + "    self.q[s, a] = self.alpah", 6, "`self.alpah` does not exist"),
        (UPDATE + "    self.count = x", 6, "`self.count` cannot be set; declare it"),
        (UPDATE + "    self.q[s, a] = targt", 6, "the name `targt` is not defined"),
        (UPDATE + "    self.q[s, a] = x + 'a'", 6, "numba cannot compile this line"),
        (UPDATE + "    self.other()\ndef other(self):\n    open('x')", 8, "cannot use `open`"),
        (UPDATE + "def act(self, s):\n    return s / 4", 6, "but it returns float64"),
        (UPDATE + "def act(self, s):\n    if s:\n        return 1", 6, "without a `return`"),
        (UPDATE + "    self.q[s / 2, a] = x", 6, "an index must be a whole number"),
        (UPDATE + "    self.available[s, a] = False", 6, "you can only read it"),
        (UPDATE + "    self.t += 1", 6, "`self.t` is kept by gridlab"),
        (UPDATE + "    self.f()\ndef f(self):\n    self.episode = -1", 8, "`self.episode` is kept"),
        (UPDATE + "    self.epsilon *= 0.99", 6, "`self.epsilon` follows a schedule"),
        (UPDATE + "    self.n += x\nn: int", 6, "`self.n` is an `int`"),
        (UPDATE + "    x = np.random.rand()", 6, "the seed does not fix"),
        (UPDATE + "    x = [random.random() for _ in (1, 2)]", 6, "the seed does not fix"),
        (UPDATE + "    self.f(x)\n@staticmethod\ndef f(x):\n    pass", 7, "an ordinary method"),
        ("bonus: 'Flot' = 1\n" + UPDATE, 3, "name 'Flot' is not defined"),
        (
            UPDATE + "    self.action_probabilities(s, self.q[s, :1])\nexploration = 'softmax'",
            6,
            "an index is out of range",
        ),
        ("q: float\n" + UPDATE, 4, "`q` must be a `PerAction` table"),
        ("steps: int\n" + UPDATE, 4, "is kept by gridlab"),
        (UPDATE + "def greedy_action(self, s):\n    return 0", 6, "does not choose the policy"),
        (UPDATE + "def step_size(self, s, a):\n    return 1.0", 6, "does not set `alpha`"),
        (UPDATE + "def max_q(self, s):\n    return 1.0", 6, "`max_q` is never called"),
        ("epsilon_greedy: int\n" + UPDATE, 4, "is a method that this learner needs"),
        (UPDATE + "    x = = 1", 6, "invalid syntax"),
        ("bonus: Flot = 1\n" + UPDATE, 4, "NameError"),
        ("n: int = 0.5\n" + UPDATE, 4, "the default of `n` is not valid"),
        ("gamma: float = 0.5\n" + UPDATE, 4, "is a field of the job"),
        ("seen: list\n" + UPDATE, 4, "must be a `float`"),
        ("n: Table(100)\n" + UPDATE, 4, "write `n: Annotated[Floats, Table(shape="),
        ("n: Floats = Table(100)\n" + UPDATE, 4, "write `n: Annotated[Floats, Table(shape="),
        ("n: Annotated[Floats, Table]\n" + UPDATE, 4, "is not yet a table"),
        ("n = np.zeros(3)\n" + UPDATE + "    self.n[0] = x", 4, "shared by all the runs"),
        ("n: Annotated[Floats, Table('states', 3)]\n" + UPDATE, 4, "its sizes in one tuple"),
        ("n: Annotated[Floats, Table(('state', 3))]\n" + UPDATE, 4, 'one of "states", "actions"'),
        ("n: Annotated[Floats, Table('features')]\n" + UPDATE, 4, "has the size 'features'"),
        ("n: Annotated[Floats, Table(2.5)]\n" + UPDATE, 4, "has the size 2.5"),
        ("n: Annotated[Floats, Table(dtype=str)]\n" + UPDATE, 4, "a table holds numbers"),
        ("n: Annotated[Floats, Table(start='zero')]\n" + UPDATE, 4, "has the `start` 'zero'"),
        (UPDATE + "    self.horizon = 3", 6, "`self.horizon` is kept by gridlab"),
        (UPDATE + "def start_run(self, s):\n    pass", 6, "`start_run` must take (self)"),
        ("def updat(self, s, a, r, s2, terminal):\n    pass", 3, "has no method `update`"),
        ("def update(self, s, a, r):\n    pass", 4, "`update` must take"),
        ("def update(self, s, a, s2, r, done):\n    pass", 4, "`update` must take"),
        (UPDATE + "def end_epsiode(self, s, terminal):\n    pass", 6, "to `end_episode`"),
        (UPDATE + "def on_episode_start(self, s):\n    pass", 6, "to `start_episode`"),
        (
            UPDATE + "    old = self.q\n    self.q = old + x\n    x = old.max()",
            7,
            "`self.q.copy()`",
        ),
        (
            UPDATE + "    self.q, self.z = self.z, self.q\nz: Annotated[Floats, Table(3)]",
            6,
            "copy()",
        ),
        (UPDATE + "def choose_action(self, s):\n    return 0", 6, "rename it to `act`"),
    ],
)
def test_a_mistake_names_its_file_and_line(body, line, problem, tmp_path):
    file = learner_file(tmp_path, body)
    with pytest.raises(Refusal) as caught:
        train("trap-4x3", algorithm=load_learners(file)[0].code, runs=3)
    assert str(caught.value).startswith(f"{file}, line {line}: ")
    assert problem in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_table_may_have_a_local_name_wherever_python_would_give_the_same():
    class Halving(Learner):
        def update(self, s, a, r, s2, terminal):
            q = self.q
            self.q += 2
            old = self.q.copy()
            self.q = q / 2
            self.q[0, 0] = old[0, 1]

    [trained] = train(["SG"], algorithm=Halving, total_steps=1, compiled=False)
    assert trained.q()[0].tolist() == [2, 1, 1, 1]


class BadDraws(Learner):
    weight: float = 1.0
    others: float = 1.0
    count: float = 4.0
    unread: float = 1.0

    def act(self, s):
        return self.draw_from(np.array([self.weight**3, self.others, 0.0, 0.0]))

    def update(self, s, a, r, s2, terminal):
        self.q[s, a] = self.random_below(self.count)


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"weight": -0.5}, "`draw_from` needs"),
        ({"weight": 0, "others": 0}, "`draw_from` needs"),
        ({"weight": 5e102, "others": 1e308}, "`draw_from` needs"),
        *(({"count": n}, "`random_below` needs") for n in (0, -3, 2.5, 2**40)),
        ({"sweep": {"unread": [1, 2]}}, "no method of bad_draws reads `self.unread`"),
    ],
)
@pytest.mark.filterwarnings("ignore:overflow")
def test_a_meaningless_draw_or_setting_is_refused(fields, problem, compiled):
    with pytest.raises((Refusal, ValueError), match=problem):  # Plain Python keeps the traceback.
        train("trap-4x3", algorithm=BadDraws, episodes=1, compiled=compiled, **fields)


def test_two_classes_of_a_file_cannot_share_a_name(tmp_path):
    file = learner_file(tmp_path, UPDATE)
    file.write_text(file.read_text() + "class MINE(Mine):\n    pass\n")
    with pytest.raises(Refusal, match="Mine also has the name `mine`"):
        load_learners(file)


def test_a_private_name_cannot_disturb_the_loop():
    class Private(Learner):
        _state: int
        _loop: float

        def _advance(self, s, a, target):
            self._state, self._loop = 1000, 0.5
            self.q[s, a] += self.alpha * (target - self.q[s, a])

        def update(self, s, a, r, s2, terminal):
            self._advance(s, a, r + self.gamma * (0.0 if terminal else self.max_q(s2)))

    sweep = {"algorithm": [Private, "q_learning"]}
    own, built_in = train("trap-4x3", episodes=20, seed=0, sweep=sweep, compiled=False)
    assert own.q().tobytes() == built_in.q().tobytes()


def test_a_step_size_that_the_update_calls_takes_effect():
    class Halving(Learner):
        def step_size(self, s, a):
            return 0.5

        def update(self, s, a, r, s2, terminal):
            self.move_toward(s, a, r)

    bandit = Layout(table=[[[(1, 0, 1, True)]]], start=[1])
    assert train(bandit, algorithm=Halving, episodes=2, compiled=False)[0].q().tolist() == [[0.75]]
    with pytest.raises(Refusal, match="`alpha` is not used by halving"):
        train(bandit, algorithm=Halving, alpha=0.3)


@pytest.mark.parametrize("sweep", [{"epsilon": [0, 1]}, {"exploration": ["softmax", "ucb"]}])
def test_a_way_of_exploring_that_its_own_act_ignores_is_refused(sweep):
    with pytest.raises(Refusal, match=f"`{next(iter(sweep))}` is not used by every_hook"):
        train("trap-4x3", algorithm=EveryHook, sweep=sweep)


def test_a_state_may_be_a_small_or_a_negative_integer():
    class LooksAround(Learner):
        def update(self, s, a, r, s2, terminal):
            chosen = self.epsilon_greedy(np.int32(s2 - self.n_states))
            self.q[s, a] += self.alpha * (r + self.gamma * self.q[s2, chosen] - self.q[s, a])

    fields = {"algorithm": LooksAround, "episodes": 30, "seed": 0}
    [compiled], [plain] = (train("trap-4x3", compiled=way, **fields) for way in (True, False))
    assert compiled.q().tobytes() == plain.q().tobytes()


def test_n_step_td_uses_the_gamma_that_a_subclass_sets():
    class Impatient(NStepTD):
        def start_episode(self, s):
            self.gamma = 0.5 + 0.25 * self.episode

    endless = Layout(table=[[[(1, 0, 1, False)]]], start=[1], max_steps=3)
    fields = {"algorithm": Impatient, "n_steps": 2, "alpha": 1, "episodes": 2, "compiled": False}
    # The first episode's targets are 1.5, 1.875 and 1.75. The second's are 2.734375,
    # 1.75 + 0.75² × 2.734375, and 1 + 0.75 × 2.734375.
    assert train(endless, **fields)[0].policy().estimates.tolist() == [3.05078125]


def test_a_curve_by_steps_does_not_ask_for_the_policy_at_its_points():
    asked = []

    class Counting(Agent):
        def update(self, s, a, r, s2, terminal):
            pass

        def final_policy(self, s, probabilities):
            asked.append(self.steps)
            probabilities[0] = 1

    train("trap-4x3", algorithm=Counting, total_steps=100, snapshot_every=40, compiled=False)
    assert set(asked) == {40, 80, 100}


def test_final_policy_starts_from_zeros_however_often_it_is_called():
    class Adding(Agent):
        def update(self, s, a, r, s2, terminal):
            pass

        def final_policy(self, s, probabilities):
            for a in range(self.n_actions):
                probabilities[a] += 1 / self.n_actions

    changes = [{"after_steps": 300, "layout": "blocking-maze-after"}]
    fields = {"algorithm": Adding, "episodes": 3, "runs": 8, "changes": changes, "seed": 0}
    [trained] = train("blocking-maze", **fields)
    assert (trained.policy(7).probabilities[trained.worlds[1].table.acts] == 0.25).all()


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        (UPDATE + "    self.available[s, a] = False", "read-only"),
        (UPDATE + "    self.n += x\nn: int", "`self.n` is an `int`"),
        (UPDATE + "def act(self, s):\n    return 1.0", "line 6: .* returned 1.0 in state 8"),
    ],
)
def test_plain_python_does_not_pass_over_a_mistake(body, problem, tmp_path):
    [learner] = load_learners(learner_file(tmp_path, body))
    with pytest.raises((Refusal, TypeError, ValueError), match=problem):
        train("trap-4x3", algorithm=learner.code, compiled=False)


def test_a_value_that_changes_between_two_calls_is_not_stale():
    scale = 1.0

    class Constant(Learner):
        OFFSET = 0.0

        def value(self, start, extra=0.25, more=0.0):
            return start + self.OFFSET + extra + more

        def update(self, s, a, r, s2, terminal):
            self.q[s, a] = self.value(scale, more=0.5)

        def plot(self):
            return np.random.default_rng()  # The loop never calls this, so it may do anything.

    def largest_value():
        return train("trap-4x3", algorithm=Constant, episodes=1)[0].q().max()

    assert largest_value() == 1.75
    scale, Constant.OFFSET = 2.0, 10.0
    assert largest_value() == 12.75


def test_the_digest_covers_what_the_file_imports(tmp_path):
    base = "from rlcore.algorithms import Learner\nclass Base(Learner):\n    STEP = {}\n"
    (tmp_path / "mine.py").write_text(
        "from base import Base\nimport config\nclass Mine(Base):\n"
        + textwrap.indent(UPDATE + "    self.q[s, a] = self.STEP * config.SCALE", "    ")
    )

    def digest(step, scale):
        (tmp_path / "base.py").write_text(base.format(step))
        (tmp_path / "config.py").write_text(f"SCALE = {scale}")
        script = f"from {load_learners.__module__} import *; "
        script += "print(load_learners(Path('mine.py'))[0].digest)"
        return subprocess.check_output([sys.executable, "-Bc", script], cwd=tmp_path)

    assert len({digest(1, 1), digest(2, 1), digest(1, 2)}) == 3


class Overwrites(Learner):
    """Gives a value to the actions that a state does not have."""

    def update(self, s, a, r, s2, terminal):
        self.q[s, self.n_actions - 1] = 1.0


def test_an_unavailable_action_is_refused_in_a_long_job_too():
    with pytest.raises(Refusal, match="must return an available action"):
        train("maximization-bias", algorithm=Overwrites, episodes=1000, runs=400, seed=0)
