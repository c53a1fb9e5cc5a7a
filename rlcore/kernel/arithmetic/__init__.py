"""Making a user's methods give Python's own answers, both compiled and in plain Python."""
