"""Compiling the kernels ahead of the first request that needs them."""

import numpy as np

from rlcore.exact.chains.chain import Policy, batch_of
from rlcore.exact.chains.linear_solve import linear_solve
from rlcore.exact.evaluation.policies import random_policy, solution_view
from rlcore.exact.evaluation.regrets import regret_table
from rlcore.exact.evaluation.report import EvaluationSpec, evaluate
from rlcore.exact.solver.choices import Choices
from rlcore.exact.solver.optimum import solve
from rlcore.exact.solver.well_mixed import shifted_iteration
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout


def warm_up_grading() -> None:
    """Run about half of the kernels that grade a job's policy: the solver's, and the linear solve.

    Meanwhile, a job in another process can compile the rest.
    """
    world = compile_layout(catalogue()["cliff-walking"])
    regret_table(world, 0.9)
    policy = Policy(solve(world, 0.9).actions)
    linear_solve(batch_of(world.table, policy).chain, 0.9)


def warm_up() -> None:
    """Run every kernel once, those of the commonest requests first."""
    world = compile_layout(Layout(grid=["S..", ".XG"], step_reward=0.0, slip=0.2))
    solution_view(world, 0.9)
    evaluate(world, EvaluationSpec(policy="random", gamma=1.0, sweeps=1, episodes=1))
    evaluate(world, EvaluationSpec(actions="up", max_steps=10**6))
    shifted_iteration(Choices(world.table), 0.9, 1e-6)
    _warm_up_large_worlds()


def _warm_up_large_worlds() -> None:
    """Some methods are used only on a world or a chain of more than 1,000 states."""
    room = compile_layout(Layout(grid=["S" + "." * 63, *["." * 64] * 62, "." * 63 + "G"]))
    chain = batch_of(room.table, random_policy(room.table)).chain
    linear_solve(chain, 0.5)
    solve(room, 0.5)

    size = 1024  # From any state of this world, a few steps can lead to any other.
    state, action = np.divmod(np.arange(4 * size), 4)
    columns = {"state": state, "action": action, "next_state": (4 * state + action) % size}
    columns |= {"probability": np.ones(4 * size), "reward": state % 3}
    transitions = {name: column.tolist() for name, column in columns.items()}
    mixing = compile_layout(Layout.model_validate({"transitions": transitions}))
    linear_solve(batch_of(mixing.table, random_policy(mixing.table)).chain, 0.9)
