"""Recognising a file that is neither a map nor a table, so that no legend is suggested for it."""

import re

from rlcore.refusal import Refusal
from rlcore.worlds.maps.symbols import KINDS_BY_NAME, Symbols

_WORD = re.compile(r"[^\W\d_]{3,}")


def not_a_map() -> Refusal:
    detail = (
        "the file is not a map or a table. A map has one row of symbols for each row of cells, "
        "and may begin with a title and a blank line. A table is a CSV file with the columns "
        "state, action, next_state, probability and reward, or a JSON object with `P` and `R`, "
        "`transitions` or `table`"
    )
    return Refusal("bad_map", detail)


def is_mostly_words(text: str, symbols: Symbols) -> bool:
    """Whether most lines hold words, as in a program or a report, and do not form a rectangle."""

    def is_unknown_word(word: str) -> bool:
        if symbols.meaning(word) or word.lower() in KINDS_BY_NAME:
            return False
        return sum(symbols.meaning(letter) is None for letter in set(word)) >= 3

    lines = [line.strip() for line in text[:20_000].splitlines() if line.strip()][:100]
    if any(symbols.exact_kind(cell) == "start" for cell in re.split("[,;\t\n]", "\n".join(lines))):
        return False
    words = [set(filter(is_unknown_word, _WORD.findall(line[:200]))) for line in lines]
    if 2 * sum(map(bool, words)) <= len(lines) or len(set().union(*words)) < 2:
        return False
    repeated = len(words) > 1 and set.intersection(*words)  # A map's cells may be words.
    return not repeated and (len(lines) == 1 or len(set(map(len, lines))) > 1)
