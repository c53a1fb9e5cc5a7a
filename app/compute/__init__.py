"""The threads and processes that do the computing. This package imports no feature."""
