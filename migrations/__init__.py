"""Alembic revisions: the only code that creates or alters tables."""
