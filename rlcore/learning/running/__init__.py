"""Advancing a job's batches for a bounded time, and measuring the runs. See `batches.py`."""
