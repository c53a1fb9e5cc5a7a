"""When two names, or two student ids, count as the same."""

import re
import unicodedata

_SAVED_AS_FLOAT = re.compile(r"(\d+)[.,]0+")


def student_id_key(student_id: str) -> str:
    """An id without its case, the `#` that Brightspace adds, or the `.0` that pandas adds."""
    return plain_student_id(unicodedata.normalize("NFKC", student_id)).casefold()


def plain_student_id(student_id: str) -> str:
    text = student_id.strip().removeprefix("#")
    return number[1] if (number := _SAVED_AS_FLOAT.fullmatch(text)) else text


def name_key(name: str) -> str:
    """A name without its case, spacing, compatibility forms and invisible characters."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(symbol for symbol in folded if unicodedata.category(symbol)[0] not in "CZ")


def name_words(name: str) -> frozenset[str]:
    """The words of a name in any order, without case, accents or punctuation."""
    letters = unicodedata.normalize("NFKD", name).casefold()
    bare = "".join(each for each in letters if not unicodedata.combining(each) and each not in "'’")
    return frozenset(re.findall(r"\w+", bare))


def names_agree(first: str, second: str) -> bool:
    """Whether they may be one person's: the same, or one of them leaves some words out."""
    fewer, more = sorted((name_words(first), name_words(second)), key=len)
    return name_key(first) == name_key(second) or (bool(fewer) and fewer <= more)
