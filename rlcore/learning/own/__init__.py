"""Loading and checking a user's own learners."""
