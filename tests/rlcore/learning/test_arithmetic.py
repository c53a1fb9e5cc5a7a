"""A user's learner gives Python's own answer or fails with the line, compiled or not."""

import itertools
import math
import random
import traceback

import numba
import numpy as np
import pytest

from rlcore.kernel.arithmetic.rewriting import with_python_arithmetic
from rlcore.learning.train import train
from rlcore.refusal import Refusal

INTS = [0, 1, -1, 2, -3, 7, 25, 63, 64, -150, 2**31, 2**53 + 1, 2**62, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 0.5, -2.5, 0.15, 2.675, 3.0, 250.0, 2.0**53, 1e300, -math.inf, math.nan]
# Each variable's values, and its type in a learner. Python itself sees plain numbers.
VARIABLES = {
    "i": (INTS, np.int64),
    "j": (INTS, np.int64),
    "x": (FLOATS, np.float64),
    "y": (FLOATS, np.float64),
    "b": ([False, True], np.bool_),
    "u": ([0, 3, 2**53 + 1, 2**64 - 1], np.uint64),
    "k": ([0, 5, 255], np.uint8),
}
SIGNS = ["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^", "<", "<=", "==", "!="]
FOR_INTS_ONLY = {"<<", ">>", "&", "|", "^"}
FUNCTIONS = ["-", "abs", "int", "round", "math.floor", "math.ceil", "math.sqrt", "math.log"]
CHOSEN = [
    *(f"i {sign} j" for sign in SIGNS),
    *(f"x {sign} y" for sign in ("/", "//", "%", "**")),
    *(f"{function}({name})" for function in FUNCTIONS for name in "ix"),
    *("i < x", "u + i", "u > i", "k * k", "-k", "~i", "b + b", "-b", "b ^ (x < y)", "i ** -j"),
    *("x ** i", "round(x, i)", "round(i, j)", "divmod(i, j)[0]", "pow(i, j)", "math.pow(x, y)"),
    *("max(x, y)", "min(x, y)", "max(u, i)", "sum([i, j])", "math.exp(x)", "0 <= i < x"),
]


def generated(rng, depth, whole=False):
    """An expression. If `whole`, it has no floats, as a shift needs."""
    if depth == 0:
        return rng.choice(["i", "j", "b", "u", "k", "2", "(-3)"] + ["x", "y", "0.25"] * (not whole))
    if rng.random() < 0.25:
        function = rng.choice(FUNCTIONS[:-2] if whole else FUNCTIONS)
        return f"({function}({generated(rng, depth - 1, whole)}))"
    sign = rng.choice([each for each in SIGNS if each != "**" and not (whole and each == "/")])
    sides = (generated(rng, depth - 1, whole or sign in FOR_INTS_ONLY) for _ in range(2))
    return f"({next(sides)} {sign} {next(sides)})"


def outcome(function, *arguments):
    try:
        with np.errstate(all="ignore"):
            return function(*arguments)
    except (ArithmeticError, ValueError) as error:
        return error


def same(found, expected, expression):
    if any(name in expression for name in ("**", "pow", "exp", "log")) and type(expected) is float:
        return found == pytest.approx(expected, rel=1e-15, abs=0, nan_ok=True)
    return found == expected or (found != found and expected != expected)


def test_generated_expressions_give_pythons_answer_or_fail():
    rng = random.Random(0)
    expressions = CHOSEN + [generated(rng, 2) for _ in range(30)]
    # A whole number is returned apart from a float, so that numba does not convert it.
    lines = [f"if n == {n}: return parts({each})" for n, each in enumerate(expressions)]
    scope = {"math": math, "parts": numba.njit(parts)}
    exec(f"def f(n, {', '.join(VARIABLES)}):\n " + "\n ".join([*lines, "return 0, 0.0"]), scope)
    rewritten = with_python_arithmetic(scope["f"])
    ways = {"compiled": numba.njit(error_model="numpy")(rewritten), "plain": rewritten}
    wrong, answered, possible = [], 0, 0
    for n, expression in enumerate(expressions):
        code = compile(expression, "", "eval")
        choices = [v if name in code.co_names else v[:1] for name, (v, _) in VARIABLES.items()]
        cases = list(itertools.product(*choices))
        for values in rng.sample(cases, min(len(cases), 225)):
            given = dict(zip(VARIABLES, values, strict=True))
            typed = [kind(given[name]) for name, (_, kind) in VARIABLES.items()]
            if is_huge(expression, given):
                continue
            expected = outcome(eval, code, {"math": math}, given)
            found = [outcome(way, n, *typed) for way in ways.values()]
            found = [each if isinstance(each, Exception) else each[1] or each[0] for each in found]
            answers = [each for each in found if not isinstance(each, Exception)]
            if isinstance(expected, ZeroDivisionError):  # Both ways give numpy's answer.
                is_right = all(same(each, answers[0], expression) for each in answers)
            else:
                is_right = all(same(each, expected, expression) for each in answers)
            if not is_right:
                wrong.append((expression, given, expected, found))
            possible += isinstance(expected, int | float)
            answered += isinstance(expected, int | float) and len(answers) == 2
    assert not wrong, "\n".join(map(str, {each[0]: each for each in wrong}.values()))
    assert answered > 0.8 * possible


def parts(number):
    return (0, number) if isinstance(number, float) else (np.int64(number), 0.0)


def is_huge(expression, given):
    """Whether Python itself could take minutes, to make a number with billions of digits."""
    grows = any(sign in expression for sign in ("<<", "i **", "pow(i", "round(i,"))
    names = "j" if expression in CHOSEN else "ijuk"
    return grows and any(abs(given[name]) > 255 for name in names)


def test_rounding_to_digits_decides_near_ties_as_python_does():
    rounded = numba.njit(with_python_arithmetic(lambda x, digits: round(x, digits)))
    for digits in range(-3, 6):
        for x in (float(f"{n}5e{-digits - 1}") for n in range(-300, 300)):
            for near in (x, math.nextafter(x, 0), math.nextafter(x, 2 * x)):
                assert rounded(near, digits) == round(near, digits)


# It has no source file, like a class that is typed at a prompt.
LEARNER = """\
import math, numpy as np
from math import log
from typing import Literal
from rlcore.algorithms import Learner
class Sums(Learner):
    case: int = 0
    mode: Literal["a", "b"] = "b"
    def update(self, s, a, r, s2, terminal):
        n, small = self.episode + 2, np.zeros(2, np.uint8)
        self.q[0, 0] = 2 ** -(1 + self.episode // 500)
        self.q[0, 1] = (self.steps + 2) ** -1
        self.q[0, 2] = (r < 0) + (r < 1) + (np.exp(r) > 0) + self.available[s, a]
        self.q[0, 3] = self.q[np.uint64(1) - 1, 0] + (self.mode == "b")
        self.q[1, 0] = sum([each ** -2 for each in range(1, n + 1)])
        self.q[1, 1] = 1 / self.episode
        self.q[1, 2] = 1 / self.q[2, 0]
        self.q[1, 3] = n // self.episode + isinstance(n, int)
        if self.case == 1: self.q[2, 0] = log(self.episode)
        if self.case == 2: self.q[2, 0] = math.sqrt(r)
        if self.case == 3: self.q[2, 0] = int(self.q[1, 1])
        if self.case == 4: self.q[2, 0] = ~terminal
        if self.case == 5: small[0] -= 1
        if self.case == 6: self.q[2, 0] = r ** 0.5
        if self.case == 7: self.q[2, 0] = (np.arange(1, 3) ** -n)[1]
        if self.case == 8: self.q[2, 0] = n ** 64
        if self.case == 9: self.q[2, 0] = n ** (1 - n)
"""


@pytest.fixture(scope="module")
def one_step():
    scope = {"__name__": "prompt"}
    exec(compile(LEARNER, "<typed>", "exec"), scope)
    fields = {"algorithm": scope["Sums"], "episodes": 1, "max_steps": 1, "seed": 0}
    return lambda **more: train("cliff-walking", **fields, **more)[0].q()


@pytest.mark.parametrize("compiled", [True, False])
def test_a_learner_gets_pythons_answers_and_divides_by_zero_as_numpy_does(one_step, compiled):
    expected = [[0.5, 0.5, 4, 1.5], [1.25, math.inf, math.inf, 1]]
    assert one_step(compiled=compiled)[:2].tolist() == expected


@pytest.mark.parametrize("case", range(1, 8))
def test_what_has_no_answer_fails_with_its_line_both_ways(one_step, case):
    with pytest.raises(Refusal, match=f"<typed>, line {17 + case}: "):
        one_step(case=case)
    with pytest.raises((ArithmeticError, ValueError, TypeError)) as caught:
        one_step(case=case, compiled=False)
    frames = traceback.extract_tb(caught.tb)
    assert [each.lineno for each in frames if each.filename == "<typed>"] == [17 + case]


@pytest.mark.parametrize(("case", "answer"), [(8, 2**64), (9, 0.5)])
def test_an_answer_that_compiled_code_cannot_hold_fails_with_its_line(one_step, case, answer):
    with pytest.raises(Refusal, match=f"line {17 + case}: .* such as `2.0`"):
        one_step(case=case)
    assert one_step(case=case, compiled=False)[2, 0] == answer
