"""Exact answers about features: the best that they allow, and where TD settles."""
