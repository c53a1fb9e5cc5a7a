"""What Python prints for a list, a dict, a numpy array or a tensor, read as JSON would be.

`ast.literal_eval` cannot read it: numpy prints no commas, and wraps values in calls.
"""

import re
from typing import Any, NamedTuple

from rlcore.policy_files.labels import bad_file, cut_short
from rlcore.policy_files.limits import check_count
from rlcore.stopping import raise_if_stopped
from rlcore.worlds.compiler import World

_TOKEN = re.compile(
    r"""\s*+(?:
        (?P<opening> [\[{] | (?:[A-Za-z_][\w.]{0,50})?\( )
      | (?: (?P<closing> [\])}] )
          | (?P<dots> \.\.\. )
          | (?P<number> [-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf|nan) ) (?![\w.+-])
          | (?P<word> None|True|False )
          | '(?P<text> [^'\n]{0,200} )' | "(?P<text_with_apostrophe> [^"\n]{0,200} )"
          | <[\w.]+:\ (?P<enum_member> \d+ )>
          | <(?:[^<>]|<\w+>){1,200}>  # The factory of a `defaultdict`.
          | (?:dtype|shape|device|requires_grad|grad_fn)=(?:\([\d, ]*\)|[^,)]{1,50})
        ) (?:\s*+[,:])?
      | [A-Za-z_]\w{0,50}=  # The name of a field of a named tuple.
      | \Z
    )""",
    re.VERBOSE,
)
_WORDS = {"None": None, "True": True, "False": False}
_CLOSING = {"[": "]", "{": "}", "(": ")"}
_MOST_DEPTH = 32


class _Bracket(NamedTuple):
    opening: str  # With the name before it, if it begins a call.
    entries: list[Any]


def read_printed(text: str, world: World) -> list[Any] | dict[str, Any] | None:
    """The printed value, or `None` if the text is something else."""
    still_open = [_Bracket("", [])]
    at = count = 0
    while at < len(text):
        if not (token := _TOKEN.match(text, at)) or len(still_open) > _MOST_DEPTH:
            return None
        at, count, kind = token.end(), count + 1, token.lastgroup
        if count % 10_000 == 0:
            raise_if_stopped()
            check_count(world, count // 2, "values")  # A value may have a key, or two brackets.
        if kind == "dots":
            raise cut_short()
        if kind == "opening":
            still_open.append(_Bracket(token[kind], []))
        elif kind == "closing":
            opening, entries = still_open.pop()
            if token[kind] != _CLOSING.get(opening[-1:]) or (opening == "{" and len(entries) % 2):
                return None
            still_open[-1].entries.append(_closed(opening, entries))
        elif kind is not None:
            still_open[-1].entries.append(_single_value(kind, token[kind]))
    return _whole_text(still_open[0].entries) if len(still_open) == 1 else None


def _single_value(kind: str, text: str) -> Any:
    if kind in ("number", "enum_member"):
        return int(text) if text.lstrip("+-").isdecimal() and len(text) < 20 else float(text)
    return _WORDS[text] if kind == "word" else text


def _closed(opening: str, entries: list[Any]) -> Any:
    """The value that a pair of brackets stands for."""
    if opening == "[":
        return list(map(_tuple_as_list, entries))
    if opening == "{":
        return _keyed(entries)
    if opening == "defaultdict(" and entries:
        return entries[-1]
    is_wrapped = opening != "(" and len(entries) == 1  # As in `array([1])` and `np.int64(1)`.
    return entries[0] if is_wrapped else tuple(entries)


def _tuple_as_list(value: Any) -> Any:
    return list(map(_tuple_as_list, value)) if isinstance(value, tuple) else value


def _keyed(entries: list[Any]) -> dict[str, Any]:
    """Keys and values, in turn."""
    keyed = dict(zip(map(str, entries[::2]), map(_tuple_as_list, entries[1::2]), strict=True))
    if 2 * len(keyed) < len(entries):
        raise bad_file("the file lists a state twice; print the table only once")
    return keyed


def _whole_text(entries: list[Any]) -> list[Any] | dict[str, Any] | None:
    """One value, or what a loop prints: a row for each state, which may follow its label."""
    if len(entries) == 1:
        value = _tuple_as_list(entries[0])
        return value if isinstance(value, list | dict) else None
    is_row = [isinstance(entry, list | dict) for entry in entries]
    if not any(is_row):
        return None
    if is_row == [False, True] * (len(entries) // 2):
        return _keyed(entries)
    return entries if all(is_row) else None
