"""Opens a spec's sources in a private session, and removes what it leaves behind."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date
from os import PathLike, fspath
from pathlib import Path

from evalspec.engine.columns import Columns
from evalspec.engine.extent import Extent
from evalspec.engine.rows import Rows
from evalspec.engine.session import DuckDB, Resources, Session
from evalspec.engine.timeline import Timeline
from evalspec.sources import frame_table, open_table
from evalspec.sources.remote import require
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
    with (
        tempfile.TemporaryDirectory(prefix="evalspec-") as scratch,
        closing(_start(spec, stand_ins or {}, Path(scratch), resources or Resources())) as session,
    ):
        folders = Folders(spec.origin.folder, Path(scratch))

        def open_source(key: str, source: Source, expected: Expected) -> Table:
            given = (stand_ins or {}).get(key)
            if isinstance(given, str | PathLike):
                source = _at(source, fspath(given))
                return session.own(source) or open_table(
                    source, expected, replace(folders, base=Path.cwd())
                )
            if given is None:
                return session.own(source) or open_table(source, expected, folders)
            label = f"the {key} frame"
            return session.own(source, given, label) or frame_table(given, label, source)

        columns = Columns(spec, open_source, session)
        timeline = Timeline(session, columns, as_of)
        yield Rows(Extent(session, columns, timeline, timeline.window()))


def _start(
    spec: Spec, stand_ins: Mapping[str, object], scratch: Path, resources: Resources
) -> Session:
    """A Spark frame is scored where it is, whatever the spec's `engine`."""
    frames = [
        each for each in stand_ins.values() if type(each).__module__.startswith("pyspark.sql")
    ]
    if spec.engine == "duckdb" and not frames:
        return DuckDB(scratch, resources)
    require("spark", "with Spark", "pyspark", "pandas", "pyarrow")
    from evalspec.engine.spark.dialect import refuse_untranslatable
    from evalspec.engine.spark.session import Spark

    refuse_untranslatable(spec)
    return Spark(scratch, getattr(frames[0], "sparkSession", None) if frames else None)


def _at(source: Source, path: str) -> Source:
    """The same source, read from other files. What only fitted the old place is dropped."""
    is_alike = any(Path(old).suffix == Path(path).suffix for old in source.path)
    dropped = () if is_alike else ("database", "table", "query", "format")
    return source.model_copy(update={"path": (path,), **dict.fromkeys(dropped)})
