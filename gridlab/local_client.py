"""`gridlab.local()`: a client with no server to start."""

import os
import weakref
from pathlib import Path
from typing import TYPE_CHECKING

from gridlab.private import PrivateServer

if TYPE_CHECKING:
    from gridlab.client import Client

_by_folder = weakref.WeakValueDictionary[Path, PrivateServer]()


def local(folder: str | os.PathLike[str] | None = None) -> "Client":
    """A client of a private server, which ends with the program or with the client's `with` block.

    Its jobs' `algorithm` may be your own class. Results are kept only if you name a `folder`.
    """
    if folder is None:
        server = PrivateServer(None)
    else:  # A notebook's cell may be run again, while its first server still holds the folder.
        path = Path(folder).expanduser().resolve()
        found = _by_folder.get(path)
        server = _by_folder[path] = found if found and found.is_running else PrivateServer(path)
    from gridlab.client import Client  # This loads while the server starts.

    client = Client(*server.address())
    client._connection.private = server
    server.connections.add(client._connection)
    return client
