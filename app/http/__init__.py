"""Reading requests and writing responses. This package imports no feature."""
