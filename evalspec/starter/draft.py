"""From a data file and the user's answers to a spec that has been tried."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from evalspec.api import run
from evalspec.errors import DataError, EvalspecError, SpecError, suggest
from evalspec.sources.table import find_column
from evalspec.spec.loader import parse_spec, spec_from
from evalspec.starter import roles
from evalspec.starter.layout import layout, of_models
from evalspec.starter.profile import Profile, profile
from evalspec.starter.writing import spec_text

# Takes the flag that would have answered, and the columns to choose from.
Chooser = Callable[[str, Sequence[str]], list[str]]
_NEEDS_NO_TIME = ("data", "actual", "predictions", "costs")


class Draft(NamedTuple):
    text: str
    failure: EvalspecError | None  # Why it does not run yet.


def guess(
    sources: Mapping[str, Mapping[str, str]], given: Mapping[str, Any], choose: Chooser
) -> dict[str, Any]:
    """The spec's keys. `given` has the columns that flags named."""
    known = frozenset(name for names in given.values() for name in _listed(names))
    # As a spec, so that a wrong flag is explained as the same key would be.
    loaded = spec_from({**sources, "actual": "a", "predictions": "p", "time": "t"})
    table = profile(loaded.data, known)
    actuals = profile(loaded.actuals_from, known) if loaded.actuals_from else None
    named = {
        key: _spelt(names, actuals or table if key == "actual" else table)
        for key, names in given.items()
    }
    actual = named.get("actual") or _actual(actuals or table, named.get("predictions", []), choose)
    predictions = named.get("predictions") or _predictions(table, actual, choose, "actual" in named)
    if actual in predictions and not actuals:
        raise SpecError(f"{actual!r} cannot be both the actual and a prediction. Name two columns.")
    found = layout(table, actuals, [actual, *predictions], named)
    if len(predictions) > 1:  # A long table has one column of values.
        found = {key: value for key, value in found.items() if not key.endswith("_column")}
    return {
        **_with_null_values(sources, {"data": table, "actuals_from": actuals}, actual, predictions),
        "actual": actual,
        "predictions": roles.as_models(predictions, table),
        **found,
        **of_models(table, found),
    }


def _with_null_values(
    sources: Mapping[str, Mapping[str, str]],
    tables: Mapping[str, Profile | None],
    actual: str,
    predictions: Sequence[str],
) -> dict[str, Mapping[str, Any]]:
    found: dict[str, Mapping[str, Any]] = dict(sources)
    for key, table in tables.items():
        if table and (words := table.null_values([actual, *predictions])):
            found[key] = {**sources[key], "null_values": words}
    return found


def tried(keys: Mapping[str, Any], file: Path, *, may_drop_time: bool) -> Draft:
    """If guessed times or series do not run, a spec without them may, and it then says why."""
    keys = {k: _from(file, v) if k in ("data", "actuals_from") else v for k, v in keys.items()}
    draft = _tried(spec_text(keys, []), file)
    is_plain = not {"actuals_from", "model_column", "quantile_column"} & {*keys}
    if draft.failure and may_drop_time and is_plain and "time" in keys:
        remarks = [f"`time: {keys['time']}` is left out, as it did not run:", str(draft.failure)]
        fewer = {key: value for key, value in keys.items() if key in _NEEDS_NO_TIME}
        simpler = _tried(spec_text(fewer, remarks), file)
        return draft if simpler.failure else simpler
    return draft


def _tried(text: str, file: Path) -> Draft:
    spec = parse_spec(text.encode(), str(file), file.absolute().parent)
    try:
        run(spec)
    except EvalspecError as error:
        return Draft(text, error)
    return Draft(text, None)


def _from(file: Path, source: Mapping[str, Any]) -> str | dict[str, Any]:
    """The source as the spec's folder sees it."""
    path: str = source["path"]
    if "://" not in path and not Path(path).is_absolute():
        whole = Path(path).parent.resolve() / Path(path).name
        path = Path(os.path.relpath(whole, file.resolve().parent)).as_posix()
    return {**source, "path": path} if len(source) > 1 else path


def _listed(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _spelt(names: str | Sequence[str], table: Profile) -> Any:
    if not isinstance(names, str):
        return list(dict.fromkeys(_spelt(name, table) for name in names))
    if not (found := find_column(names, table.cells.columns)):
        raise DataError(
            f"{table.label} has no column {names!r}. {suggest(names, table.cells.columns)}"
        )
    return found[0]


def _numbers(table: Profile, without: Sequence[str], wanted: str) -> list[str]:
    if numbers := [name for name in table.named("number") if name not in without]:
        return numbers
    raise DataError(
        f"{table.label} has no column of numbers that could be {wanted}. "
        "If the actuals are in another file, name it with --actuals-from."
    )


def _actual(table: Profile, predictions: Sequence[str], choose: Chooser) -> str:
    values = [name for name in roles.values_in(table) if name not in predictions]
    likely = roles.likely_actuals(values) or (values if predictions else [])
    if len(likely) == 1:
        return likely[0]
    numbers = _numbers(table, predictions, "the actual")
    return choose("--actual", sorted(numbers, key=lambda name: name not in likely))[0]


def _predictions(table: Profile, actual: str, choose: Chooser, is_sure: bool) -> list[str]:
    values = [name for name in roles.values_in(table) if name != actual]
    if likely := roles.likely_predictions(table, values):
        return likely
    if is_sure and len(values) == 1:
        return values
    return choose("--predictions", _numbers(table, [actual], "a prediction"))
