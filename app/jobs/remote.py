"""What a cluster's worker runs: a task, once it is sure to have the same core as the server."""

import pickle

import rlcore
from rlcore.kernel_cache import source_digest

CORE_VERSION = f"{rlcore.__version__}+{source_digest('rlcore.learning.slices')}"


def run_remotely(version: str, task: bytes) -> bytes:
    """Both ways go as bytes: the version is checked before anything is unpickled."""
    if version != CORE_VERSION:
        raise RuntimeError(
            f"a cluster worker has rlcore {CORE_VERSION}, and the server has {version}; "
            "install the same gridlab on both"
        )
    from app.jobs.task import run_task

    return pickle.dumps(run_task(pickle.loads(task)))
