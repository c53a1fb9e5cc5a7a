"""Learners, and the slices that advance their runs."""
