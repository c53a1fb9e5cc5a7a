"""Exact answers: planners, the solver, policy evaluation and grading."""
