"""Worlds, policies and curves, drawn as text and as figures."""
