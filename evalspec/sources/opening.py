"""Opens a source as a table: finds its files or its database, and a reader for each."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from evalspec.errors import DataError, SpecError
from evalspec.sources import databases
from evalspec.sources.combined import Combined
from evalspec.sources.formats import FORMATS, format_of
from evalspec.sources.paths import File, find_files, reading
from evalspec.sources.piece import Piece
from evalspec.sources.remote import require
from evalspec.sources.table import Expected, Folders, Table
from evalspec.spec.source import Source

if TYPE_CHECKING:
    from evalspec.sources.s3.copies import Copies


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
        return (source.format or format_of(path)) == "parquet" and not _names_a_database(source)

    return Copies(urls, folders.scratch, partial(_is_data, source), is_parquet)


def _open(file: File, source: Source, expected: Expected, folders: Folders) -> Piece:
    name = source.format or format_of(file.path)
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


def _is_data(source: Source, path: Path) -> bool:
    """Whether a folder's file belongs to the table."""
    if path.stem.lower() in ("readme", "license"):
        return False
    if _names_a_database(source):
        return _is_database(path)
    given, found = source.format, format_of(path)
    if given and found:
        return FORMATS[found].open is FORMATS[given].open
    return bool(found or (given and path.suffix.lower() not in (".md", ".crc", ".yaml", ".yml")))
