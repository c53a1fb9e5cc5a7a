"""Features: what a linear learner, or a network, sees of each state."""
