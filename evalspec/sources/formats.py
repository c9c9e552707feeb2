"""Which reader opens which file. A format is one entry of `FORMATS`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from evalspec.errors import DataError, SpecError
from evalspec.sources import databases
from evalspec.sources.combined import Combined
from evalspec.sources.delimited import open_delimited
from evalspec.sources.paths import File, find_files, reading
from evalspec.sources.piece import Piece
from evalspec.sources.remote import require
from evalspec.sources.table import Expected, Folders, Table
from evalspec.sources.typed import open_arrow, open_json_lines, open_parquet
from evalspec.spec.source import Source

if TYPE_CHECKING:
    from evalspec.sources.s3.copies import Copies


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
    if source.database:
        piece = databases.open_server(source, folders.scratch)
        return Combined(piece.label, [piece], source)
    if not source.path:
        raise SpecError(
            f"`table: {source.table}` alone is a table of Spark's catalog. Give the `database` "
            "or the `path` that holds it, or set `engine: spark`."
        )
    urls = [path for path in source.path if "://" in path]
    local = [path for path in source.path if path not in urls]
    files = find_files(local, folders.base, partial(_is_data, source))
    copies = _copy_objects(urls, source, folders) if urls else None
    files += copies.files if copies else []
    pieces = [_open(file, source, expected, folders) for file in files]
    is_one_database = len(pieces) == 1 and _names_a_database(source)
    label = pieces[0].label if is_one_database else ", ".join(source.path)
    return Combined(label, pieces, source, copies.complete if copies else None)


def _copy_objects(urls: list[str], source: Source, folders: Folders) -> "Copies":
    if schemes := sorted({url.partition("://")[0] for url in urls} - {"s3"}):
        raise SpecError(f"A `path` cannot start with {schemes[0]}://. Give a local path or s3://.")
    require("s3", "s3:// paths", "boto3")
    from evalspec.sources.s3.copies import Copies

    def is_parquet(path: Path) -> bool:
        return (source.format or _format_of(path)) == "parquet" and not _names_a_database(source)

    return Copies(urls, folders.scratch, partial(_is_data, source), is_parquet)


def _open(file: File, source: Source, expected: Expected, folders: Folders) -> Piece:
    name = source.format or _format_of(file.path)
    is_database = _names_a_database(source) or (not name and _is_database(file.path))
    if not name and not is_database:
        raise DataError(
            f"The name of {file.label} does not tell its format. "
            f"Give `format`: {', '.join([*FORMATS, *databases.FORMATS])}."
        )
    with reading(file.label, "a file"):
        if not file.path.stat().st_size:
            raise DataError(f"{file.label} is empty. Export it again.")
    if name and not is_database:
        piece = FORMATS[name].open(file, source, expected)
    else:
        piece = databases.open_file(file, source, folders.scratch)
    return replace(piece, partitions=file.partitions)


def _names_a_database(source: Source) -> bool:
    return bool(source.table or source.query) or source.format in databases.FORMATS


def _is_database(path: Path) -> bool:
    return path.suffix.lower() in databases.EXTENSIONS


def _format_of(path: Path) -> str | None:
    name = path.name.lower()
    return next(
        (known for known, entry in FORMATS.items() if name.endswith(entry.extensions)), None
    )


def _is_data(source: Source, path: Path) -> bool:
    """Whether a folder's file belongs to the table."""
    if path.stem.lower() in ("readme", "license"):
        return False
    if _names_a_database(source):
        return _is_database(path)
    given, found = source.format, _format_of(path)
    if given and found:
        return FORMATS[found].open is FORMATS[given].open
    return bool(found or (given and path.suffix.lower() not in (".md", ".crc", ".yaml", ".yml")))
