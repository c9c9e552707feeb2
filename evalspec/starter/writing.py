"""A spec as short, commented YAML."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from evalspec.render.document import printable

_COMMENTS = {
    "data": "a relative path starts at this file's folder",
    "actuals_from": "matched on series and time",
    "actual": "what happened",
    "predictions": "what was forecast",
    "series": "one thing being forecast",
    "time": "the time that a forecast is for",
    "cutoff": "the last time whose actual was known",
    "horizon": "steps from the last known actual",
    "model_column": "names each row's model",
    "quantile_column": "each row's quantile level",
    "when_prediction_missing": "the models have different rows",
    "baseline": "the model to beat",
    "season": "steps in a season, for the baseline to beat",
    "slices": "also score each of these groups",
    "if_20pct_high": "the cost of a forecast 20% above the actual",
    "if_20pct_low": "the cost of one 20% below it",
    "when_actual_is": "the actual that the answers are for; it makes them money",
}
_NO_COSTS = """\
# What does it cost when the forecast is 20% high, and when it is 20% low?
# Answer here, and `cost` becomes the headline. Only the ratio matters.
# costs: {if_20pct_high: 1, if_20pct_low: 3}"""
_GATES = """\
# To fail a nightly run when rows arrive with no forecast or no actual:
# gates: [{min_share_scored: 0.95}]"""
_TIMED_GATES = """\
# To fail a nightly run when rows arrive incomplete, or stop arriving (set your own age):
# gates: [{min_share_scored: 0.95}, {max_age: 2d}]"""


def spec_text(keys: Mapping[str, Any], remarks: Sequence[str]) -> str:
    lines = ["# Written by `evalspec init`, which guessed from the columns. Check each line."]
    for key, value in keys.items():
        if key in ("predictions", "costs") and isinstance(value, dict):
            lines += [""] * (key == "costs") + [_line(key, "")]
            lines += [
                f"  {_line(name, _flow(item), key == 'costs')}" for name, item in value.items()
            ]
        else:
            is_one = isinstance(value, list) and len(value) == 1
            lines.append(_line(key, _flow(value[0] if is_one else value)))
    lines += [f"# {printable(remark)}" for remark in remarks]
    gates = _TIMED_GATES if "time" in keys else _GATES
    return "\n\n".join(["\n".join(lines), *[_NO_COSTS] * ("costs" not in keys), gates]) + "\n"


def _line(key: str, value: str, is_spec_key: bool = True) -> str:
    line = f"{_flow(key)}: {value}".rstrip()
    return f"{line:<32}  # {_COMMENTS[key]}" if is_spec_key and key in _COMMENTS else line


def _flow(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(k)}: {_flow(item)}" for k, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    if not isinstance(value, str):
        return f"{value:.12g}"
    if re.fullmatch(r"[\w./][\w./() -]*(?<! )", value) and yaml.safe_load(value) == value:
        return value
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=10**6).strip()
