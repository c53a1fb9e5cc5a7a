"""Finding the bug in a student's own agent, from its log of updates or from its steps."""
