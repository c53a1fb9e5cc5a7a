"""A sweep's variants in words, and their swept parameters as columns of a table."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.learning.registry import DEFAULT_ALGORITHM, Algorithms, built_in_algorithms
from rlcore.learning.sweeps import used_params
from rlcore.view import to_json
from rlcore.worlds.features.kinds import KINDS, in_words, read_features

Params = Mapping[str, Any]  # A variant's swept values, as JSON.

_SYMBOLS = {
    "alpha": "α",
    "epsilon": "ε",
    "gamma": "γ",
    "trace_decay": "λ",
    "theta": "θ",
    "beta": "β",
}


def variant_label(params: Params, algorithm: str = "") -> str:
    """Such as "sarsa, α 0.5". If nothing is swept, the label is `algorithm`."""
    parts = [params["algorithm"]] if "algorithm" in params else []
    others = ((name, value) for name, value in params.items() if name != "algorithm")
    for name, value in others:
        names_itself = name == "features" and isinstance(value, dict)
        parts.append(("" if names_itself else f"{symbol_of(name)} ") + value_label(value))
    return ", ".join(parts) or algorithm


def label_in_job(params: Params, spec: Mapping[str, Any], algorithms: Algorithms) -> str:
    """A variant's label, which names only the parameters that its algorithm uses."""
    return variant_label(used_params(params, spec, algorithms), spec.get("algorithm", ""))


def job_title(spec: Mapping[str, Any]) -> str:
    """Such as "Q-learning and SARSA, by α". A user's own learner goes by its name."""
    sweeps = [sweep] if isinstance(sweep := spec.get("sweep") or {}, dict) else sweep
    usual = [spec.get("algorithm", DEFAULT_ALGORITHM)]
    names = dict.fromkeys(name for each in sweeps for name in each.get("algorithm") or usual)
    known = built_in_algorithms()
    titles = _listed([known[name].code.title if name in known else name for name in names])
    swept = dict.fromkeys(name for each in sweeps for name in each if name != "algorithm")
    return f"{titles}, by {_listed(list(map(symbol_of, swept)))}" if swept else titles


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def symbol_of(parameter: str) -> str:
    """The parameter's letter in the textbook, or else its name."""
    return _SYMBOLS.get(parameter, parameter)


def value_label(value: Any) -> str:
    if isinstance(value, dict) and "start" in value:  # A schedule.
        words = [value_label(value["start"]), "→", value_label(value["end"])]
        words += [value["kind"]] * (value["kind"] != "linear")
        words += [f"over {100 * value['fraction']:.6g}%"] * (value["fraction"] != 1)
        return " ".join(words)
    if isinstance(value, dict) and value.get("kind") == "visits":
        return "1/N" if value["power"] == 1 else f"1/N^{value_label(value['power'])}"
    if isinstance(value, dict) and value.get("kind") in KINDS:
        return in_words(read_features(value))
    if isinstance(value, dict):
        return " ".join(f"{name} {value_label(each)}" for name, each in value.items())
    if isinstance(value, float):  # A typed value is shown in full, and a computed one is rounded.
        return full if len(full := f"{value:.14g}") <= 14 or 0.999 < value < 1 else f"{value:.6g}"
    return _text(value)


def swept_columns(
    variants: Sequence[Params], taken: Collection[str] = ()
) -> dict[str, NDArray[Any]]:
    """A column for each swept parameter, with a row for each variant.

    A column holds numbers if all its values are numbers, and otherwise text, with a schedule as
    JSON. A parameter whose name is `taken` by another column gets the prefix `swept_`. A variant
    whose own sweep does not list the parameter has NaN, or an empty text.
    """
    columns = {}
    for name in sorted({name for params in variants for name in params}):
        values = [params.get(name, np.nan) for params in variants]
        if not all(isinstance(value, int | float) for value in values):
            values = [_text(params.get(name, "")) for params in variants]
        columns[f"swept_{name}" if name in taken else name] = np.array(values)
    return columns


def row_of(columns: Mapping[str, NDArray[Any]], variant: int) -> dict[str, NDArray[Any]]:
    """One variant's values, each as an array of no dimensions that keeps its column's type."""
    return {name: column[variant, ...] for name, column in columns.items()}


def _text(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value).decode()
