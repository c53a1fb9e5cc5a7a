"""Reading policies, curves and summaries back from what a job stored."""
