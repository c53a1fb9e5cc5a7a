"""Sessions: environments that a client resets and steps."""
