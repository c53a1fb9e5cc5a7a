"""Tokens and join codes."""

import base64
import hashlib
import hmac
import re
import secrets
from pathlib import Path

# The teacher's token is kept beside the database, so that a command can replace it while the
# server, SQLite's one writer, is running.
TEACHER_FILE = "teacher-token.sha256"

_CODE_SYMBOLS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"  # No two of these look alike on a board.


def new_token() -> str:
    return f"gl_{secrets.token_urlsafe(24)}"


def derived_token(secret: str, name: str) -> str:
    """A token that is the same whenever the secret and the name are."""
    digest = hmac.digest(secret.encode(), name.encode(), "sha256")
    return f"gl_{base64.urlsafe_b64encode(digest[:24]).decode()}"


def hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def set_teacher_token(folder: Path, token: str) -> None:
    draft = folder / f"{TEACHER_FILE}.new"
    draft.write_text(hashed(token))
    draft.replace(folder / TEACHER_FILE)


def new_code(groups: int) -> str:
    symbols = ("".join(secrets.choice(_CODE_SYMBOLS) for _ in range(4)) for _ in range(groups))
    return "-".join(symbols)


def checked_code(code: str) -> str:
    if not re.fullmatch("[A-Za-z0-9][A-Za-z0-9 -]{3,99}", code):
        raise ValueError(
            "use 4 to 100 letters (A to Z), digits, spaces or dashes; start with a letter or digit"
        )
    return code


def plain_code(code: str) -> str:
    """Case, spaces and dashes do not count."""
    return "".join(code.casefold().replace("-", " ").split())


def codes_match(typed: str, code: str) -> bool:
    return secrets.compare_digest(plain_code(typed).encode(), plain_code(code).encode())
