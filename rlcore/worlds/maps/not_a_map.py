"""Recognising a file that is neither a map nor a table, so that no legend is suggested for it."""

import re

from rlcore.refusal import Refusal
from rlcore.worlds.maps.symbols import KINDS_BY_NAME, Symbols

_WORD = re.compile(r"[^\W\d_]{3,}")
_FEWEST_LETTERS = 6  # Ordinary text has at least this many letters that are not symbols.


def not_a_map() -> Refusal:
    detail = (
        "the file is not a map or a table. A map has one row of symbols for each row of cells, "
        "and may begin with a title and a blank line. A table is a CSV file with the columns "
        "state, action, next_state, probability and reward, or a JSON object with `P` and `R`, "
        "`transitions` or `table`"
    )
    return Refusal("bad_map", detail)


def is_mostly_words(text: str, symbols: Symbols) -> bool:
    """Whether most lines hold words, as in a program or a report, and nothing suggests a map."""

    def unknown_letters(word: str) -> set[str]:
        if symbols.meaning(word) or word.lower() in KINDS_BY_NAME:
            return set()
        return {letter for letter in word.lower() if symbols.meaning(letter) is None}

    lines = [line.strip() for line in text[:20_000].splitlines() if line.strip()][:100]
    cells = [cell.strip() for line in lines for cell in re.split("[,;\t]", line) if cell.strip()]
    is_rectangle = len(lines) > 2 and len(set(map(len, lines))) == 1
    repeats_cells = 2 * len(set(cells)) <= len(cells)  # A map's cells may be words.
    if is_rectangle or repeats_cells or "start" in (*cells, *map(symbols.exact_kind, cells)):
        return False
    words = [set(filter(unknown_letters, _WORD.findall(line[:200]))) for line in lines]
    letters = {letter for word in set().union(*words) for letter in unknown_letters(word)}
    return 2 * sum(map(bool, words)) > len(lines) and len(letters) >= _FEWEST_LETTERS
