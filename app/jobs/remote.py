"""What a cluster's worker runs: a stint, once it is sure to have the same core as the server."""

import hashlib
import pickle
from functools import cache
from pathlib import Path

import rlcore


@cache
def core_version() -> str:
    """The release and a digest of the source, since results must not depend on the machine."""
    digest = hashlib.sha256()
    for file in sorted(Path(rlcore.__file__).parent.rglob("*.py"), key=Path.as_posix):
        digest.update(file.read_text("utf-8").encode())
    return f"{rlcore.__version__}+{digest.hexdigest()[:8]}"


def run_remotely(version: str, stint: bytes) -> bytes:
    """Both ways go as bytes: the version is checked before anything is unpickled."""
    if version != core_version():
        raise RuntimeError(
            f"a cluster worker has rlcore {core_version()}, and the server has {version}; "
            "install the same gridlab on both"
        )
    from app.jobs.stint import run_stint

    return pickle.dumps(run_stint(pickle.loads(stint)))
