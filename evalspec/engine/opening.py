"""Opens a spec's sources in a private session, and removes what it leaves behind."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from evalspec.engine.duck import DuckDB
from evalspec.engine.session import Resources, Session
from evalspec.errors import DataError
from evalspec.sources.remote import require
from evalspec.spec.model import Spec

if TYPE_CHECKING:
    from evalspec.engine.rows import Rows


@contextmanager
def open_rows(
    spec: Spec,
    stand_ins: Mapping[str, object] | None = None,
    as_of: date | int | None = None,
    resources: Resources | None = None,
) -> Iterator[Rows]:
    """The spec's rows. Frames or paths may stand in for sources.

    Keys may be checked as late as the end of the block, so let no result out before that.
    """
    with (
        tempfile.TemporaryDirectory(prefix="evalspec-") as scratch,
        closing(_start(spec, stand_ins or {}, Path(scratch), resources or Resources())) as session,
    ):
        from evalspec.engine.reading import read_rows  # Imported while the session connects.

        rows = read_rows(session, spec, stand_ins or {}, as_of, Path(scratch))
        try:
            yield rows
        except DataError:
            rows.joined.series.check()  # Bad keys may be the cause.
            raise
        rows.joined.series.check()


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
