"""Training: planning a job, running its algorithms, and reading the results."""
