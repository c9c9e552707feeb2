"""Which reader opens which file. A format is one entry of `FORMATS`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from evalspec.errors import DataError, SpecError
from evalspec.sources.combined import Combined
from evalspec.sources.delimited import open_delimited
from evalspec.sources.paths import File, find_files, reading
from evalspec.sources.piece import Piece
from evalspec.sources.table import Expected, Folders, Table
from evalspec.sources.typed import open_arrow, open_json_lines, open_parquet
from evalspec.spec.source import Source


class Format(NamedTuple):
    extensions: tuple[str, ...]
    open: Callable[[File, Source, Expected], Piece]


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
    "parquet": Format((".parquet", ".pq", ".parq"), open_parquet),
    "arrow": Format((".arrow", ".arrows", ".feather", ".ipc"), open_arrow),
    "jsonl": Format((".jsonl", ".jsonl.gz", ".ndjson", ".ndjson.gz"), open_json_lines),
    "excel": Format((".xlsx", ".xlsm", ".xlsb", ".xls"), _open_excel),
}


def open_table(source: Source, expected: Expected, folders: Folders) -> Table:
    if not source.path or (source.format and source.format not in FORMATS):
        raise SpecError(f"Give a `path` to files in one of these formats: {', '.join(FORMATS)}.")
    files = find_files(source.path, folders.base, lambda path: _is_data(path, source.format))
    pieces = [_open(file, source, expected) for file in files]
    return Combined(", ".join(source.path), pieces, source)


def _open(file: File, source: Source, expected: Expected) -> Piece:
    name = source.format or _format_of(file.path)
    if not name:
        raise DataError(
            f"The name of {file.label} does not tell its format. "
            f"Give `format`: {', '.join(FORMATS)}."
        )
    with reading(file.label, "a file"):
        if not file.path.stat().st_size:
            raise DataError(f"{file.label} is empty. Export it again.")
    return replace(FORMATS[name].open(file, source, expected), partitions=file.partitions)


def _format_of(path: Path) -> str | None:
    name = path.name.lower()
    return next(
        (known for known, entry in FORMATS.items() if name.endswith(entry.extensions)), None
    )


def _is_data(path: Path, given: str | None) -> bool:
    """Whether a folder's file belongs to the table."""
    if path.stem.lower() in ("readme", "license"):
        return False
    found = _format_of(path)
    if given and found:
        return FORMATS[found].open is FORMATS[given].open
    return bool(found or (given and path.suffix.lower() not in (".md", ".crc", ".yaml", ".yml")))
