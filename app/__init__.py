"""The gridlab service: FastAPI routes over rlcore, with SQLite as the record."""
