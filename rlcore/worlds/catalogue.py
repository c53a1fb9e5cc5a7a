"""The built-in layouts, kept as JSON files whose names are their ids."""

from functools import cache
from pathlib import Path

from rlcore.worlds.layout import Layout


@cache
def catalogue() -> dict[str, Layout]:
    """Every built-in layout, by id."""
    files = sorted((Path(__file__).parent / "builtin").glob("*.json"), key=lambda file: file.stem)
    return {file.stem: Layout.model_validate_json(file.read_bytes()) for file in files}
