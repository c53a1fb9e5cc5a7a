"""The algorithms that this server's jobs can name: the built-in ones, and those of `--learners`."""

from app.errors import StartError
from app.settings import Settings
from rlcore.learning.own.loading import load_learners
from rlcore.learning.registry import Algorithm, with_built_ins
from rlcore.learning.spec import job_spec
from rlcore.refusal import Refusal


class Learners:
    """The file is read once, at the start. No route ever takes code."""

    def __init__(self, settings: Settings) -> None:
        try:
            own = load_learners(settings.learners.resolve()) if settings.learners else []
        except Refusal as refusal:
            raise StartError(f"cannot load the learners: {refusal}") from None
        self.algorithms = with_built_ins(own)
        self.job_spec = job_spec(self.algorithms)

    def add(self, algorithm: Algorithm) -> None:
        """For a private server. A job that has started keeps the learner that had this name."""
        self.algorithms = {**self.algorithms, algorithm.name: algorithm}
        self.job_spec = job_spec(self.algorithms)
