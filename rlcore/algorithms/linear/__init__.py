"""Learners that see a state only through its features x(s). Start with `agent.py`."""
