"""The server's descriptions of its algorithms, as lines for a terminal."""

import json
import textwrap
from collections.abc import Iterable
from typing import Any

from gridlab.cli.terminal import columns, table
from gridlab.cli.wording import paragraphs


def list_lines(algorithms: Iterable[dict[str, Any]]) -> list[str]:
    rows = [(each["name"], each["kind"], each["description"]) for each in algorithms]
    listed = table([("name", "kind", "about"), *rows], heading=True, prose=True)
    return [*listed, "", "For one's parameters: gridlab algorithms NAME"]


def algorithm_lines(algorithm: dict[str, Any]) -> list[str]:
    lines = [f"{algorithm['name']}: {algorithm['title']}", *paragraphs([algorithm["description"]])]
    lines += [
        "",
        "Give a parameter to `gridlab train` as --set NAME=VALUE or --sweep NAME=A,B.",
        "",
    ]
    for parameter in algorithm["parameters"]:
        lines += _parameter_lines(parameter)
    metrics = algorithm["metrics"]
    return lines + ["", f"Its --metrics: {','.join(metrics)}"] * bool(metrics)


def _parameter_lines(parameter: dict[str, Any]) -> list[str]:
    condition, sentences = parameter["only_with"], [parameter["description"]]
    default = (condition or parameter)["default_value"]
    if choices := parameter["schema"].get("enum"):
        sentences.append(f"It is one of {', '.join(map(_as_typed, choices))}.")
    if condition:
        sentences.append(f"Only with {condition['parameter']}={_as_typed(condition['value'])}.")
    heading = parameter["name"] + ("" if default is None else f"={_as_typed(default)}")
    about = textwrap.wrap(" ".join(sentences), min(columns(), 100) - 5)
    return [heading, *(f"    {line}" for line in about)]


def _as_typed(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
