"""Database tables and queries. The used columns are copied to Parquet, which the engine scans."""

from pathlib import Path

from evalspec.errors import DataError
from evalspec.sources.databases.spool import database_piece
from evalspec.sources.paths import File, reading
from evalspec.sources.piece import Piece
from evalspec.sources.remote import require
from evalspec.spec.source import Source

FORMATS = ("sqlite", "duckdb")
EXTENSIONS = (".sqlite", ".sqlite3", ".db", ".db3", ".duckdb", ".ddb")
_ADBC = ("adbc_driver_manager", "pyarrow")


def open_server(source: Source, scratch: Path) -> Piece:
    require("databases", "PostgreSQL", "adbc_driver_postgresql", *_ADBC)
    from evalspec.sources.databases.postgres import Postgres

    assert source.database
    return database_piece(Postgres(source.database), source, scratch)


def open_file(file: File, source: Source, scratch: Path) -> Piece:
    # Both kinds of file are often called `.db`, so the first bytes tell which it is.
    with reading(file.label, "a database"), file.path.open("rb") as stream:
        start = stream.read(18)
    if start.startswith(b"SQLite format 3\0"):
        require("databases", "SQLite", "adbc_driver_sqlite", *_ADBC)
        from evalspec.sources.databases.sqlite import SQLite

        # SQLite would pad a page that is cut short with zeros, and read them as rows.
        page = int.from_bytes(start[16:], "big")  # 1 stands for 65536.
        if file.path.stat().st_size % (page if page > 1 else 1 << 16):
            raise DataError(f"{file.label} cannot be read: it is cut off. Copy it again.")
        return database_piece(SQLite(file, source), source, scratch)
    if start[8:12] == b"DUCK":
        from evalspec.sources.databases.duck import DuckFile

        return database_piece(DuckFile(file, scratch), source, scratch)
    raise DataError(
        f"{file.label} is not a SQLite or DuckDB file. "
        "Check `path`, and give `table` or `query` only for a database."
    )
