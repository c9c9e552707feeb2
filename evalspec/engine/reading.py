"""From a spec's sources, or what stands in for them, to its rows."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from os import PathLike, fspath
from pathlib import Path

from evalspec.engine.columns import Columns
from evalspec.engine.extent import Extent
from evalspec.engine.rows import Rows
from evalspec.engine.session import Session
from evalspec.engine.timeline import Timeline
from evalspec.sources.frames import frame_table
from evalspec.sources.opening import open_table
from evalspec.sources.table import Expected, Folders, Table
from evalspec.spec.model import Spec
from evalspec.spec.source import Source


def read_rows(
    session: Session,
    spec: Spec,
    stand_ins: Mapping[str, object],
    as_of: date | int | None,
    scratch: Path,
) -> Rows:
    folders = Folders(spec.origin.folder, scratch)

    def open_source(key: str, source: Source, expected: Expected) -> Table:
        given = stand_ins.get(key)
        if isinstance(given, str | PathLike):
            source, here = _at(source, fspath(given)), replace(folders, base=Path.cwd())
            return session.own(source) or open_table(source, expected, here)
        if given is None:
            return session.own(source) or open_table(source, expected, folders)
        label = f"the {key} frame"
        return session.own(source, given, label) or frame_table(given, label, source)

    columns = Columns(spec, open_source, session)
    timeline = Timeline(session, columns, as_of)
    return Rows(Extent(session, columns, timeline, timeline.window()))


def _at(source: Source, path: str) -> Source:
    """The same source, read from other files. What only fitted the old place is dropped."""
    is_alike = any(Path(old).suffix == Path(path).suffix for old in source.path)
    dropped = () if is_alike else ("database", "table", "query", "format")
    return source.model_copy(update={"path": (path,), **dict.fromkeys(dropped)})
