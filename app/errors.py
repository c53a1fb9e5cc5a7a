"""How the server reports its own failures: its log, and the error that stops it from starting."""

import logging

log = logging.getLogger("gridlab")


class StartError(Exception):
    """Why the server, or a command on its data folder, cannot start."""
