"""Compiling the kernels ahead of the first request that needs them."""

import numpy as np

from rlcore.exact.evaluation.policies import solution_view
from rlcore.exact.evaluation.report import EvaluationSpec, evaluate
from rlcore.exact.solver.planners import policy_iteration_step, value_iteration
from rlcore.exact.solver.well_mixed import shifted_iteration
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout


def warm_up() -> None:
    """Run every kernel once on a tiny world, those of the commonest requests first."""
    world = compile_layout(Layout(grid=["S..", ".XG"], step_reward=0.0, slip=0.2))
    solution_view(world, 0.9)
    evaluate(world, EvaluationSpec(policy="random", gamma=1.0, sweeps=1, episodes=1))
    values, actions = np.zeros(world.table.n_states), np.zeros(world.table.n_states, np.int32)
    value_iteration(world.table, 0.9, 0.0, values, np.empty(1))
    policy_iteration_step(world, 0.9, values, actions)
    shifted_iteration(world.table, 0.9, 1.0)
