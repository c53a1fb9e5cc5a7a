"""The SQLite database. This package imports no feature."""
