"""Gymnasium environments: `Remote-v0` steps on a server, and `Local-v0` in this process."""

import gymnasium

from gridlab.errors import Error

if not hasattr(gymnasium.vector, "AutoresetMode"):
    raise Error(
        f"gridlab needs Gymnasium 1.2 or later, and this is {gymnasium.__version__}; "
        'run: pip install --upgrade "gymnasium>=1.2"'
    )
