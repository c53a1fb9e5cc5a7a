"""The request that sends a Q-table or a policy to the server, from memory or from a file."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gridlab.connection import Fields, encode
from gridlab.errors import Error
from gridlab.responses import File


def policy_request(fields: Fields, file: File | None, form: str | None) -> tuple[bytes, Fields]:
    """The body and the query. The server reads a file, so its options go in the query."""
    given = {name: _with_text_keys(value) for name, value in fields.items() if value is not None}
    if isinstance(values := given.get("values"), dict) and len(given) == 1 and file is None:
        return encode(values), {"as": "values"}
    if file is not None:
        if others := sorted(given.keys() - {"gamma", "max_steps"}):
            raise Error(f"`{others[0]}` cannot be given together with a file")
        return Path(file).read_bytes(), {"as": form or "auto", **given}
    body = encode(given)
    if b"null" in body:  # orjson writes −∞, which marks a blocked move, as null.
        body = json.dumps(given, default=lambda value: np.asarray(value).tolist()).encode()
    return body, {}


def _with_text_keys(value: Any) -> Any:
    """JSON's keys are text, so a dict that is keyed by cells gets keys such as `"(0, 1)"`."""
    if not isinstance(value, Mapping):
        return value
    return {str(key): _with_text_keys(entry) for key, entry in value.items()}
