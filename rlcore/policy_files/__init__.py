"""Reading a Q-table or a policy from a file as people save it. Start at `reader.py`."""
