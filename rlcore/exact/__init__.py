"""Exact answers: the solver, policy evaluation and grading."""
