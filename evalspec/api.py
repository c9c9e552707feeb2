"""The whole way of the data: a spec and its tables in, a scorecard out."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import date, datetime
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from evalspec.engine.opening import open_rows
from evalspec.engine.session import Resources
from evalspec.errors import SpecError
from evalspec.spec.loader import load_spec, spec_from
from evalspec.spec.model import Spec
from evalspec.spec.scope import moment
from evalspec.spec.source import Source

if TYPE_CHECKING:
    from evalspec.scorecard.model import Scorecard

FRAME = "(a frame)"


def run(
    spec: Spec | Mapping[str, Any] | str | PathLike[str],
    data: object = None,
    actuals: object = None,
    *,
    as_of: date | int | str | None = None,
    memory_limit: str | None = None,
    threads: int | None = None,
    progress: Callable[[str], object] = str,
) -> Scorecard:
    """Score a spec, given as a path, a mapping or a loaded spec. Nothing is stored.

    `data` and `actuals` stand in for the sources `data` and `actuals_from`: each is a Polars,
    pandas, Arrow or Spark frame, or a path. `as_of` hides the actuals after that day.
    `progress` is called with the name of each stage. Raises `SpecError` or `DataError`.
    """
    given = {"data": data, "actuals_from": actuals}
    stand_ins = {key: table for key, table in given.items() if table is not None}
    loaded, day = _loaded(spec, stand_ins), as_day(as_of)
    progress("reading and checking the tables")
    with open_rows(loaded, stand_ins, day, Resources(memory_limit, threads)) as rows:
        from evalspec.assembly.card import scorecard, study_of  # While the engine is at work.

        progress(f"scoring {rows.count:,} rows")
        study = study_of(rows)
        progress("looking for findings")
        return scorecard(study, day)


def as_day(as_of: date | int | str | None) -> date | int | None:
    try:
        day = moment(as_of) if isinstance(as_of, str) else as_of
    except ValueError:
        raise SpecError(f"--as-of {as_of!r} is not a day. Write one such as 2025-03-01.") from None
    return day.date() if isinstance(day, datetime) else day


def _loaded(
    spec: Spec | Mapping[str, Any] | str | PathLike[str], stand_ins: Mapping[str, object]
) -> Spec:
    if isinstance(spec, Mapping):
        mapping = dict(spec)
        for key, table in stand_ins.items():
            source = mapping.get(key) or {}
            if isinstance(source, Mapping) and not {"path", "database", "table"} & {*source}:
                path = fspath(table) if isinstance(table, str | PathLike) else FRAME
                mapping[key] = {**source, "path": path}
        return spec_from(mapping)
    if not isinstance(spec, Spec | str | PathLike):
        raise SpecError(f"The spec is of type {type(spec).__name__}. Pass a path or a mapping.")
    loaded = spec if isinstance(spec, Spec) else load_spec(spec)
    if "actuals_from" in stand_ins and not loaded.actuals_from:
        if not (loaded.series or loaded.time):
            raise SpecError(
                "Actuals are matched on `series` and `time`. Give the spec one or both."
            )
        return loaded.model_copy(update={"actuals_from": Source(path=(FRAME,))})
    return loaded
