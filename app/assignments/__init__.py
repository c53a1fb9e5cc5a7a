"""Assignments: a hidden world, a budget of steps, and exact marks."""
