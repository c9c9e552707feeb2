"""The actuals, one for each series and step: as history, and beside the forecasts of them."""

from functools import cached_property

import polars as pl

from evalspec.engine import keys, sql
from evalspec.engine.extent import Extent
from evalspec.engine.series import Series
from evalspec.errors import DataError

MOST_LAGS = 4  # More would take longer than a join.
MOST_FILLED_STEPS = 10_000_000


class Actuals:
    def __init__(self, extent: Extent, series: Series) -> None:
        self._extent, self._series = extent, series
        self._session, self._timeline = extent.session, extent.timeline
        self._columns, self._spec = extent.columns, extent.spec
        self._is_patchy = False  # Whether an actual is on only some of the rows that share it.
        if self._columns.actual.table is self._columns.data and self._are_shared:
            self._is_patchy = self._session.has_rows(sql.only(self._in_data, "is_patchy"))

    def added_to(self, rows: str, steps: str | None) -> str:
        """The rows with the columns of `actuals_from`, at the steps that meet a condition."""
        table = self._columns.actuals
        if not table:
            return rows
        names = table.aliases(self._columns.series_and_time(table))
        names += self.lags if self._columns.actual.table is table else []
        actuals = sql.only(self._apart, steps) if steps else self._apart
        return sql.left_join(rows, actuals, sql.SAME_STEP, names)

    def with_y(self, rows: str, *, borrowing: bool) -> str:
        """The rows with `y`. One that lacks it may borrow another cutoff's or model's."""
        actual = self._columns.actual.alias
        if self._is_patchy and borrowing:
            shared = f"SELECT sid, t, {actual} AS shared FROM ({self._in_data}) AS a"
            rows, actual = sql.left_join(rows, shared, sql.SAME_STEP, ["shared"]), "shared"
        return sql.extend(rows, {"y": self._arrived(actual)})

    @property
    def _are_shared(self) -> bool:
        """Whether several rows of `data` can stand for one actual."""
        return self._extent.is_keyed and (self._spec.has_cutoffs or self._spec.is_long)

    @cached_property
    def history(self) -> str:
        """Every actual that has arrived: `sid`, `t`, `y`, and `n`, the rows that it stands for."""
        alias = self._columns.actual.alias
        if self._columns.actual.table is not self._columns.data:
            rows = sql.extend(self._apart, {"n": "1"})
        elif self._spec.when_actual_missing == "zero":
            rows = self._session.keep(self._filled(self._in_data, [], "n"))
        else:
            rows = self._in_data
        arrived = f"{alias} IS NOT NULL AND t <= {self._timeline.arrived}"
        listed = ", ".join(["sid", "t", f"{alias} AS y", "n", *self.lags])
        return f"SELECT {listed} FROM ({rows}) AS h WHERE {arrived}"

    @cached_property
    def history_steps(self) -> pl.Series:
        """Every step at which `history` may have a row."""
        if self._spec.when_actual_missing == "zero":
            return pl.int_range(self._timeline.latest_actual + 1, eager=True)
        return self._timeline.steps(self._columns.actual.table, self._extent.reach)

    @cached_property
    def lags(self) -> list[str]:
        """Columns beside each actual, with those of one, two... seasons earlier.

        A scale needs the first. If no series has a gap, counting rows back is faster than a join.
        """
        spec, table = self._spec, self._columns.actual.table
        is_plain = isinstance(spec.season, int) and spec.when_actual_missing != "zero"
        if not (spec.needs("scale") and is_plain and self._series.has_one_row_a_step(table)):
            return []
        wanted = self._extent.seasons_back if "seasonal_naive" in spec.methods else 1
        return [f"lag{index}" for index in range(wanted if wanted <= MOST_LAGS else 1)]

    def _kept_with_lags(self, actuals: str, names: list[str]) -> str:
        """Narrow keys sort faster and take less memory."""
        if not self.lags:
            return self._session.keep(actuals)
        series = self._series.count if self._series.numbers else 0
        last = max(self.history_steps.tail(1), default=0)
        narrow = {"sid": sql.narrowed("sid", series), "t": sql.narrowed("t", last)}
        rows = f"SELECT {sql.listed(narrow)}, {', '.join(names)} FROM ({actuals}) AS a"
        lag = f"lag({self._columns.actual.alias}, {{}}) OVER (PARTITION BY sid ORDER BY t)".format
        lags = {name: lag(back * self._spec.season) for back, name in enumerate(self.lags, 1)}
        kept = self._session.keep(sql.extend(rows, lags))
        wide = {"sid": "CAST(sid AS INT)", "t": "CAST(t AS BIGINT)"}
        return f"SELECT {sql.listed(wide)}, {', '.join([*names, *lags])} FROM ({kept}) AS k"

    def _arrived(self, actual: str) -> str:
        timeline = self._timeline
        zero_here = self._columns.actual.table is self._columns.data or not self._spec.time
        if self._spec.when_actual_missing == "zero" and zero_here:
            return f"CASE WHEN t <= {timeline.latest_actual} THEN coalesce({actual}, 0) END"
        hides = timeline.arrived < self._extent.span.last
        return f"CASE WHEN t <= {timeline.arrived} THEN {actual} END" if hides else actual

    @cached_property
    def _apart(self) -> str:
        """`actuals_from`: one row for each `sid` and `t`."""
        table, actual = self._columns.actuals, self._columns.actual
        assert table
        names = table.aliases(self._columns.series_and_time(table))
        rows = self._series.numbered(table, self._timeline.rows(table, self._extent.span_of(table)))
        rows = f"SELECT {', '.join(['sid', 't', *names])} FROM ({rows}) AS a"
        if table is not actual.table:
            return self._session.keep(rows)
        if self._spec.when_actual_missing == "zero" and self._spec.time:
            rows = self._filled(rows, [name for name in names if name != actual.alias])
        return self._finite(self._kept_with_lags(rows, names))

    @cached_property
    def _in_data(self) -> str:
        """The actuals in `data`: one row for each `sid` and `t`."""
        columns, y = self._columns, self._columns.actual.alias
        rows = self._series.numbered(
            columns.data, self._timeline.rows(columns.data, self._extent.reach)
        )
        if self._extent.is_keyed and not self._are_shared:
            is_reused = self._spec.methods or self.lags
            plain = f"SELECT sid, t, {y} FROM ({rows}) AS r"
            plain = self._kept_with_lags(plain, [y]) if is_reused else plain
            return self._finite(sql.extend(plain, {"n": "1"}))
        if self._extent.is_keyed:
            parts = f"min({y}) AS {y}, max({y}) AS other, 1 AS n"
            parts += f", count({y}) NOT IN (0, count(*)) AS is_patchy"
        else:
            given = f"coalesce({y}, 0)" if self._spec.when_actual_missing == "zero" else y
            parts = f"avg({given}) AS {y}, count({given}) / greatest(count(DISTINCT c), 1) AS n"
        kept = self._session.keep(f"SELECT sid, t, {parts} FROM ({rows}) AS r GROUP BY sid, t")
        self._finite(kept)
        if self._extent.is_keyed:
            self._refuse_two_actuals(kept, rows)
        return kept

    def _refuse_two_actuals(self, actuals: str, rows: str) -> None:
        y = self._columns.actual.alias
        clash = self._session.fetch(f"{sql.only(actuals, f'{y} <> other')} ORDER BY sid, t LIMIT 1")
        for found in clash.iter_rows(named=True):
            same = sql.only(rows, f"sid = {found['sid']} AND t = {found['t']}")
            both = self._session.fetch(f"{sql.only(same, f'{y} IS NOT NULL')} ORDER BY {y}")
            one, other = both.row(0, named=True), both.row(-1, named=True)
            table = self._columns.data
            key = keys.spelt(one, self._columns.series_and_time(table))
            raise DataError(
                f"{table.place(other)}: {key} has two different "
                f"actuals: {other[y]:.12g} here and {one[y]:.12g} at {table.place(one)}. "
                "Make them agree, or keep the actuals in their own table under `actuals_from`."
            )

    def _finite(self, actuals: str) -> str:
        actual = self._columns.actual
        if self._session.has_rows(sql.only(actuals, f"isinf({actual.alias})")):
            actual.refuse_infinite(self._session)
        return actuals

    def _filled(self, rows: str, others: list[str], counter: str | None = None) -> str:
        """With an actual of 0 at each step that lacks one, from a series' first row on."""
        y, latest = self._columns.actual.alias, self._timeline.latest_actual
        if latest > MOST_FILLED_STEPS:
            raise DataError(
                f"`when_actual_missing: zero` would fill over {MOST_FILLED_STEPS:,} steps of each "
                "series. Check that `time` holds regular steps, such as days."
            )
        # A filled row keeps whatever is the same on all of its series' rows, such as a category.
        steady = "".join(
            f", CASE WHEN min({v}) = max({v}) THEN min({v}) END AS {v}" for v in others
        )
        starts = f"SELECT sid, min(t) AS start{steady} FROM ({rows}) AS a GROUP BY sid"
        grid = (
            f"SELECT *, unnest(generate_series(start, {latest})) AS t FROM ({starts}) AS s "
            f"WHERE start <= {latest}"
        )
        selected = {name: f"coalesce(g.{name}, a.{name})" for name in ("sid", "t")}
        selected[y] = f"coalesce(a.{y}, CASE WHEN g.t IS NOT NULL THEN 0 END)"
        selected |= {name: f"coalesce(a.{name}, g.{name})" for name in others}
        selected |= {counter: f"greatest(coalesce(a.{counter}, 1), 1)"} if counter else {}
        return (
            f"SELECT {sql.listed(selected)} FROM ({grid}) AS g "
            f"FULL JOIN ({rows}) AS a ON g.sid = a.sid AND g.t = a.t"
        )
