"""Opens a spec's sources in a private session, and removes what it leaves behind."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import date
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
    frames: Mapping[str, object] | None = None,
    as_of: date | int | None = None,
    resources: Resources | None = None,
) -> Iterator[Rows]:
    """The spec's rows, with columns and keys checked. `frames` stand in for sources, by key."""
    with tempfile.TemporaryDirectory(prefix="evalspec-") as scratch:
        folders = Folders(spec.origin.folder, Path(scratch))

        def open_source(key: str, source: Source, expected: Expected) -> Table:
            if frames and key in frames:
                return frame_table(frames[key], f"the {key} frame", source)
            return open_table(source, expected, folders)

        with closing(DuckDB(folders.scratch, resources or Resources())) as session:
            columns = Columns(spec, open_source, session)
            timeline = Timeline(session, columns, as_of)
            yield Rows(session, columns, timeline, timeline.window())
