"""Curves, intervals and summaries over many runs."""
