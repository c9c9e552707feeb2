"""The window's rows of `data` before any join, and how far back their history must reach."""

from functools import cached_property

import polars as pl

from evalspec.engine import keys, models
from evalspec.engine.columns import Columns
from evalspec.engine.session import Session
from evalspec.engine.tables import Bound
from evalspec.engine.timeline import Span, Timeline
from evalspec.spec.forecasts import SEASONS

SEASONAL = {"seasonal_naive", "trailing_quantile"}


class Extent:
    """`data` has a row for each forecast, with its step `t` and its cutoff's step `c`."""

    def __init__(self, session: Session, columns: Columns, timeline: Timeline, span: Span) -> None:
        self.session, self.columns, self.timeline, self.span = session, columns, timeline, span
        self.spec = spec = columns.spec
        self.data = timeline.rows(columns.data, span)
        self.models = models.wide_models(columns)
        if spec.is_long:
            self.data, self.models = models.pivot(session, columns, self.data)

    @property
    def is_keyed(self) -> bool:
        """Whether series, time and cutoff must identify a row of `data`."""
        spec = self.spec
        looks_up_times = spec.needs("scale") or {*spec.methods} - {"mean"}
        return bool(spec.time and (spec.series or looks_up_times))

    @property
    def made(self) -> str:
        """SQL for when a forecast was made. Two cutoffs can fall in one step."""
        return keys.identity(self.columns.cutoff) if self.columns.cutoff else "c"

    @cached_property
    def cutoffs(self) -> pl.DataFrame:
        return self.cutoffs_of(self.data)

    def cutoffs_of(self, rows: str) -> pl.DataFrame:
        """Each cutoff's step `c`, with the `first` and `last` step that it forecasts."""
        return self.session.fetch(
            f"SELECT c, min(t) AS first, max(t) AS last FROM ({rows}) AS r GROUP BY c"
        )

    @cached_property
    def seasons_back(self) -> int:
        """The most seasons that a seasonal forecast reaches back."""
        assert isinstance(self.spec.season, int)
        ahead = (self.cutoffs["last"] - self.cutoffs["c"]).max() if self.spec.has_cutoffs else 1
        return -(-max(ahead if isinstance(ahead, int) else 1, 1) // self.spec.season)

    @cached_property
    def reach(self) -> Span:
        """The window, and as much before it as any baseline, scale or size looks at."""
        spec, span = self.spec, self.span
        whole = spec.needs("scale") or spec.ranks_series or {*spec.methods} - SEASONAL
        if whole or isinstance(spec.season, str) or spec.when_actual_missing == "zero":
            return Span(0, span.last)
        if not spec.methods or span.first == 0:
            return span
        earliest = self.cutoffs["c"].min() if spec.has_cutoffs else span.first
        start = min(span.first, earliest) if isinstance(earliest, int) else span.first
        seasons = SEASONS if "trailing_quantile" in spec.methods else 1
        return Span(start - seasons * spec.season, span.last)

    def span_of(self, table: Bound) -> Span:
        """The steps of a table that are read."""
        return self.reach if table is self.columns.actual.table else self.span
