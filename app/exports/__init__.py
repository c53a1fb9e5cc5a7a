"""Results as files and figures. This package imports no feature."""
