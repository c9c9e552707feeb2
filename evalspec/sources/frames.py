"""Polars, pandas and Arrow frames as tables."""

import sys
from dataclasses import replace
from typing import Any

import polars as pl

from evalspec.errors import SpecError
from evalspec.sources.combined import Combined
from evalspec.sources.paths import reading
from evalspec.sources.piece import key, lazy_piece
from evalspec.sources.table import Table
from evalspec.spec.source import Source


def frame_table(frame: object, label: str, source: Source) -> Table:
    pandas = sys.modules.get("pandas")  # If it is not imported, this is not its frame.
    if pandas and isinstance(frame, pandas.DataFrame):
        names, columns = _from_pandas(frame)
        piece = replace(lazy_piece(label, columns.lazy(), "a frame"), names=names)
    else:
        piece = lazy_piece(label, _lazy(frame, label), "a frame")
    return Combined(label, [piece], source)


def _lazy(frame: Any, label: str) -> pl.LazyFrame:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy()
    is_arrow = hasattr(frame, "__arrow_c_stream__") or hasattr(frame, "__arrow_c_array__")
    if not is_arrow or not (hasattr(frame, "schema") or hasattr(frame, "columns")):
        raise SpecError(
            f"{label} is of type {type(frame).__name__}. Pass a Polars, pandas or Arrow frame."
        )
    with reading(label, "an Arrow table"):
        return pl.DataFrame(frame).lazy()


def _from_pandas(frame: Any) -> tuple[list[str], pl.DataFrame]:
    levels = [
        (name, frame.index.get_level_values(level).to_series())
        for level, name in enumerate(frame.index.names)
        if name is not None and name not in list(frame.columns)
    ]
    named = [*levels, *frame.items()]
    columns = [_series(column).alias(key(i)) for i, (_, column) in enumerate(named)]
    return [str(name) for name, _ in named], pl.DataFrame(columns)


def _series(column: Any) -> pl.Series:
    if str(column.dtype).startswith("period"):
        column = column.dt.to_timestamp()
    elif column.dtype == "category":
        column = column.astype(object)
    if column.dtype != object and not str(column.dtype).startswith(("interval", "complex")):
        try:
            return pl.Series(pl.from_pandas(column))
        except (ImportError, TypeError, ValueError):  # Some types need pyarrow, or are not Arrow's.
            pass
    cells = [None if gap else cell for cell, gap in zip(column, column.isna(), strict=True)]
    kinds = set(map(type, cells)) - {type(None)}
    if len(kinds) == 1 or kinds == {int, float}:
        values = pl.Series(cells, strict=False)
        if values.dtype != pl.Object and values.null_count() == column.isna().sum():
            return values
    return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
