"""Exact grades for any policy, measured against the optimum."""
