"""Stored layouts, and the exact answers about them."""
