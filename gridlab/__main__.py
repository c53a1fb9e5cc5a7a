"""`python -m gridlab`, which works even if the `gridlab` command is not on the path."""

import sys
from pathlib import Path

from gridlab.cli import main

if __name__ == "__main__":
    # Python puts the working folder first, where a student's own `app.py` would hide the server.
    if Path(sys.path[0]) == Path.cwd():
        sys.path.append(sys.path.pop(0))
    main()
