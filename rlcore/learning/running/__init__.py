"""Advancing a job's runs in bounded slices, and measuring them. Start with `slices.py`."""
