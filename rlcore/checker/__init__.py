"""Finding the bug in a student's own agent."""
