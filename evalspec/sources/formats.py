"""The file formats: each one's extensions and reader. A long reader has a module of its own."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from evalspec.sources.delimited import open_delimited
from evalspec.sources.json_lines import open_json_lines
from evalspec.sources.paths import File, reading
from evalspec.sources.piece import Piece, lazy_piece
from evalspec.sources.table import Expected
from evalspec.spec.source import Source


class Format(NamedTuple):
    extensions: tuple[str, ...]
    open: Callable[[File, Source, Expected], Piece]


def _open_parquet(file: File, _source: Source, _expected: Expected) -> Piece:
    frame = pl.scan_parquet(file.path, glob=False, hive_partitioning=False)
    return replace(lazy_piece(file.label, frame, "Parquet"), parquet=str(file.path))


def _open_arrow(file: File, _source: Source, _expected: Expected) -> Piece:
    with reading(file.label, "Arrow"), file.path.open("rb") as stream:
        is_stream = stream.read(6) != b"ARROW1"
        stream.seek(0)
        frame = (
            pl.read_ipc_stream(stream.read()).lazy()
            if is_stream
            else pl.scan_ipc(file.path, glob=False, hive_partitioning=False)
        )
    return lazy_piece(file.label, frame, "Arrow")


def _open_excel(file: File, source: Source, expected: Expected) -> Piece:
    with reading(file.label, "an Excel workbook"), file.path.open("rb") as stream:
        is_workbook = stream.read(2) in (b"PK", b"\xd0\xcf")
    if not is_workbook and file.path.suffix.lower() == ".xls":
        return open_delimited(file, source, expected)  # Many systems export text under this name.
    from evalspec.sources.excel import open_workbook  # Only workbooks pay for its imports.

    return open_workbook(file, source, expected)


FORMATS = {
    "csv": Format((".csv", ".csv.gz", ".txt", ".txt.gz", ".psv"), open_delimited),
    "tsv": Format((".tsv", ".tsv.gz", ".tab"), open_delimited),
    "parquet": Format((".parquet", ".pq", ".parq"), _open_parquet),
    "arrow": Format((".arrow", ".arrows", ".feather", ".ipc"), _open_arrow),
    "jsonl": Format((".jsonl", ".jsonl.gz", ".ndjson", ".ndjson.gz"), open_json_lines),
    "excel": Format((".xlsx", ".xlsm", ".xlsb", ".xls"), _open_excel),
}


def format_of(path: Path) -> str | None:
    name = path.name.lower()
    return next(
        (known for known, entry in FORMATS.items() if name.endswith(entry.extensions)), None
    )
