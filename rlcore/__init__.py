"""The numpy core of gridlab: worlds, exact answers, learners and pictures. No web, no database."""

__version__ = "0.3.0"
