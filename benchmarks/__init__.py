"""Measurements. `make bench` runs them all; docs/performance.md has the figures and the method."""
