"""Opens a spec's sources in a private session, and removes what it leaves behind."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date
from os import PathLike, fspath
from pathlib import Path

from evalspec.engine.columns import Columns
from evalspec.engine.rows import Rows
from evalspec.engine.session import DuckDB, Resources
from evalspec.engine.timeline import Timeline
from evalspec.sources import frame_table, open_table
from evalspec.sources.table import Expected, Folders, Table
from evalspec.spec.model import Spec
from evalspec.spec.source import Source


@contextmanager
def open_rows(
    spec: Spec,
    stand_ins: Mapping[str, object] | None = None,
    as_of: date | int | None = None,
    resources: Resources | None = None,
) -> Iterator[Rows]:
    """The spec's rows, with columns and keys checked. Frames or paths may stand in for sources."""
    with tempfile.TemporaryDirectory(prefix="evalspec-") as scratch:
        folders = Folders(spec.origin.folder, Path(scratch))

        def open_source(key: str, source: Source, expected: Expected) -> Table:
            given = (stand_ins or {}).get(key)
            if given is None:
                return open_table(source, expected, folders)
            if isinstance(given, str | PathLike):
                return open_table(
                    _at(source, fspath(given)), expected, replace(folders, base=Path.cwd())
                )
            return frame_table(given, f"the {key} frame", source)

        with closing(DuckDB(folders.scratch, resources or Resources())) as session:
            columns = Columns(spec, open_source, session)
            timeline = Timeline(session, columns, as_of)
            yield Rows(session, columns, timeline, timeline.window())


def _at(source: Source, path: str) -> Source:
    """The same source, read from other files. What only fitted the old place is dropped."""
    is_alike = any(Path(old).suffix == Path(path).suffix for old in source.path)
    dropped = () if is_alike else ("database", "table", "query", "format")
    return source.model_copy(update={"path": (path,), **dict.fromkeys(dropped)})
