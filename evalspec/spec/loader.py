"""From a file or a mapping to a checked spec, or to all of its mistakes at once."""

import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from evalspec.errors import SpecError, suggest
from evalspec.spec.defaults import with_defaults
from evalspec.spec.model import Location, Origin, Spec
from evalspec.spec.rules import mistakes_in
from evalspec.spec.yaml_tree import MOST_BYTES, Tree

MOST_SHOWN = 50
MOST_ITEMS = 200  # Of models, metrics, slices, gates and the like.
REQUIRED = ("data", "actual", "predictions")
_SHAPES = {
    "string_type": "write one name or word here.",
    "string_too_short": "this is empty. Write a value, or remove the key.",
    "model_type": "write `key: value` pairs here.",
    "dict_type": "write `key: value` pairs here.",
    "float_parsing": "write a plain number, such as 0.25 or 1200.",
    "float_type": "write a plain number, such as 0.25 or 1200.",
    "int_parsing": "write a whole number.",
    "bool_parsing": "write true or false.",
    "date_from_datetime_parsing": "write a date such as 2027-06-30.",
    "too_short": "this is empty. Add an item, or remove the key.",
}


def load_spec(path: str | PathLike[str]) -> Spec:
    """Read and check a YAML spec. Raises `SpecError` with every mistake and its line."""
    file = Path(path)
    try:
        with file.open("rb") as stream:
            content = stream.read(MOST_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise SpecError(f"{path}: cannot be read: {cause}. Check the path.") from None
    return parse_spec(content, str(path), file.absolute().parent)


def parse_spec(content: bytes, file: str, folder: Path) -> Spec:
    """As `load_spec`, for YAML that is not in a file. Its paths start at `folder`."""
    tree = Tree(content, file)
    return _validate(tree.value, Origin(file, folder, tree.lines), tree.mistakes)


def spec_from(mapping: Mapping[str, Any]) -> Spec:
    """As `load_spec`, for a mapping. Its paths start at the working folder."""
    return _validate(mapping, Origin(), [])


def _validate(raw: Mapping[str, Any], origin: Origin, earlier: list[tuple[int, str]]) -> Spec:
    given = {key: value for key, value in raw.items() if value is not None}
    mistakes: list[tuple[Location, str]] = [
        ((key,), f"over the limit of {MOST_ITEMS} items. Split the spec.")
        for key, value in given.items()
        if isinstance(value, list | tuple | dict) and len(value) > MOST_ITEMS
    ]
    try:
        Spec.model_validate(_without(given, mistakes))
    except ValidationError as error:
        mistakes += [(each["loc"], _explain(each)) for each in error.errors() if _is_own(each)]

    # The keys that are sound can still be checked against each other.
    faulty = {str(at[0]) for at, _ in mistakes}
    stand_ins = {key: key for key in REQUIRED if key in faulty}
    spec = Spec.model_validate(_without(given, mistakes) | stand_ins)
    spec._origin = origin
    spec = with_defaults(spec)
    unsure = [f"`{key}`" for key in faulty]
    if faulty & {"predictions", "baseline", "metrics", "model_column"}:
        unsure += ["is not a m", "`against`"]
    mistakes += [each for each in mistakes_in(spec) if not any(key in each[1] for key in unsure)]

    placed = earlier + [(origin.line(*at) or 0, f"{_spell(at)}: {why}") for at, why in mistakes]
    if placed:
        raise SpecError(_report(origin.file, placed))
    return spec


def _is_own(error: ErrorDetails) -> bool:
    """pydantic also calls a list too short when its items are wrong."""
    return error["type"] != "too_short" or not error["input"]


def _without(given: dict[str, Any], mistakes: list[tuple[Location, str]]) -> dict[str, Any]:
    faulty = {at[0] for at, _ in mistakes}
    return {key: value for key, value in given.items() if key not in faulty}


def _report(file: str, placed: list[tuple[int, str]]) -> str:
    ordered = sorted(dict.fromkeys(placed), key=lambda each: each[0])
    lines = [f"{file}:{line}: {text}" if line else f"{file}: {text}" for line, text in ordered]
    more = [f"... and {len(lines) - MOST_SHOWN} more."] * (len(lines) > MOST_SHOWN)
    return "\n".join(lines[:MOST_SHOWN] + more)


def _spell(at: Location) -> str:
    return ".".join(step[:80] for step in at if isinstance(step, str) and step != "[key]")


def _explain(error: ErrorDetails) -> str:
    kind, at, context = error["type"], error["loc"], error.get("ctx", {})
    if kind == "extra_forbidden":
        return f"unknown key. {suggest(str(at[-1]), _keys_at(at[:-1]), most=40)}"
    if kind == "missing":
        return f"this key is required. Add `{at[-1]}:`."
    if kind == "value_error":
        return str(context["error"])
    if kind == "literal_error":
        value = str(error["input"])[:80]
        valid = re.findall(r"'([^']*)'", context["expected"])
        return f"{value!r} is not valid here. {suggest(value, valid)}"
    if at == ("version",):
        return "this release reads only version 1. Write that, or upgrade evalspec."
    if context.get("ge") == 1e-30:
        return "this must be above 0."
    return _SHAPES.get(kind, error["msg"].replace("Input should", "this must") + ".")


def _keys_at(at: Location) -> list[str]:
    model: type[BaseModel] = Spec
    in_mapping = False
    for step in at:
        if isinstance(step, str) and not in_mapping and step in model.model_fields:
            model = _model_in(model.model_fields[step].annotation) or model
            in_mapping = step == "predictions"
    return [field.alias or name for name, field in model.model_fields.items()]


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
