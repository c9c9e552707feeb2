"""Joins the forecasts to their actuals and lookups, once the keys are shown to be sound."""

from functools import cached_property

import polars as pl

from evalspec.engine import keys, models, sql
from evalspec.engine.columns import Columns
from evalspec.engine.lookups import Lookup
from evalspec.engine.session import Session
from evalspec.engine.tables import Bound, Value
from evalspec.engine.timeline import Span, Timeline
from evalspec.errors import DataError
from evalspec.spec.model import Spec
from evalspec.spec.scope import SIZE_DECILE

SEASONS = 8  # How many the trailing quantile looks back over.
MOST_LAGS = 4  # More would take longer than a join.
MOST_FILLED_STEPS = 10_000_000
SEASONAL = {"seasonal_naive", "trailing_quantile"}


def needs(spec: Spec, need: str) -> bool:
    return any(need in measure.metric.needs for measure in spec.measures)


def has_cutoffs(spec: Spec) -> bool:
    return bool(spec.cutoff or spec.horizon)


def looks_up_times(spec: Spec) -> bool:
    return needs(spec, "scale") or bool({*spec.methods} - {"mean"})


def ranks_series(spec: Spec) -> bool:
    return bool(spec.series) and any(
        dimension.column == SIZE_DECILE for slicing in spec.slicings for dimension in slicing
    )


class Joined:
    """The window's rows of `data`, with `sid`, `t`, `c`, `y` and every value that is used."""

    def __init__(self, session: Session, columns: Columns, timeline: Timeline, span: Span) -> None:
        self.session, self.columns, self.timeline, self.span = session, columns, timeline, span
        self.spec = spec = columns.spec
        self.data = timeline.rows(columns.data, span)
        self.models = models.wide_models(columns)
        if spec.is_long:
            self.data, self.models = models.pivot(session, columns, self.data)
        self._slots: dict[Bound, str] = {}  # Bitmaps in which each row has its own bit.
        self._numbers = self._check_keys()
        self._borrows = False  # Whether an actual is on only some of the rows that share it.
        if columns.actual.table is columns.data and self._shares_actuals:
            patchy = f"{sql.only(self._own_actuals, 'is_patchy')} LIMIT 1"
            self._borrows = not session.fetch(patchy).is_empty()
        self._lookups = [Lookup.of(session, columns, pairs) for pairs in columns.lookup_keys]
        self.traits = self._traits()
        self._refuse_unmatched_lookups()

    def rows(self, data: str | None = None, *, actuals: bool = True) -> str:
        """Without `actuals` the largest join is spared, and its columns are null."""
        lookups = self._lookups
        if self.traits and not data:
            added = [name for each in lookups if each.is_by_series for name in each.names]
            same = self._same_series(self.columns.data)
            rows = sql.left_join(self.data, self.traits, same, ["sid", *added])
            lookups = [each for each in lookups if not each.is_by_series]
        else:
            rows = self.numbered(self.columns.data, data or self.data)
        if self.columns.actuals:
            names = self.columns.actuals.aliases(self._key_of(self.columns.actuals))
            names += self.lags if self.columns.actual.table is self.columns.actuals else []
            # The smaller the side that is hashed, the faster the join.
            steps = self.timeline.steps(self.columns.data, self.span)
            within = f"t BETWEEN {steps[0]} AND {steps[-1]}" if actuals and len(steps) else "FALSE"
            table = self._actuals if data and actuals else sql.only(self._actuals, within)
            rows = sql.left_join(rows, table, "r.sid = j.sid AND r.t = j.t", names)
        for lookup in lookups:
            rows = lookup.added_to(rows)
        actual = self.columns.actual.alias
        if self._borrows and actuals:
            shared = f"SELECT sid, t, {actual} AS shared FROM ({self._own_actuals}) AS a"
            rows = sql.left_join(rows, shared, "r.sid = j.sid AND r.t = j.t", ["shared"])
            actual = "shared"
        return sql.extend(rows, {"y": self._arrived(actual)})

    def numbered(self, table: Bound, rows: str) -> str:
        if table not in self._numbers:
            return sql.extend(rows, {"sid": "0"})
        return sql.left_join(rows, self._numbers[table], self._same_series(table), ["sid"])

    def is_trait(self, value: Value) -> bool:
        """Whether a value is in `traits`."""
        own = any(each.is_by_series and value.alias in each.names for each in self._lookups)
        return bool(self.traits) and (own or value in self.columns.series[self.columns.data])

    @cached_property
    def is_complete(self) -> bool:
        """Whether every series of both tables has a row at each time and cutoff that any has."""
        if not (self._numbers and (slots := self._slots.get(self.columns.data))):
            return False
        every = " UNION ALL ".join(f"SELECT sid FROM ({n}) AS n" for n in self._numbers.values())
        return keys.all_filled(self.session, slots, f"SELECT max(sid) FROM ({every}) AS e")

    def _same_series(self, table: Bound) -> str:
        return sql.all_of(f"r.{v.alias} = j.{v.alias}" for v in self.columns.series[table])

    def _traits(self) -> str | None:
        """Each series' key as it is written, `sid`, and the lookups that the key alone finds."""
        rows = self._numbers.get(self.columns.data)
        lookups = [each for each in self._lookups if each.is_by_series]
        if not (rows and lookups):
            return rows
        for lookup in lookups:
            rows = lookup.added_to(rows)
        return self.session.keep(rows)

    @property
    def keys_by_actuals(self) -> bool:
        """Whether a lookup is joined on a column of the table of actuals."""
        pairs = (pair for lookup in self.columns.lookup_keys for pair in lookup)
        return any(ours.table is self.columns.actuals for ours, _ in pairs)

    @property
    def made(self) -> str:
        """SQL for when a forecast was made. Two cutoffs can fall in one step."""
        return keys.identity(self.columns.cutoff) if self.columns.cutoff else "c"

    @cached_property
    def cutoffs(self) -> pl.DataFrame:
        """Each cutoff's step, with the first and last step that it forecasts."""
        return self.session.fetch(
            f"SELECT c, min(t) AS first, max(t) AS last FROM ({self.data}) AS r GROUP BY c"
        )

    @cached_property
    def history(self) -> str:
        """Every actual that has arrived: `sid`, `t`, `y`, and `n`, the rows that it stands for."""
        alias = self.columns.actual.alias
        if self.columns.actual.table is not self.columns.data:
            rows = sql.extend(self._actuals, {"n": "1"})
        elif self.spec.when_actual_missing == "zero":
            rows = self.session.keep(self._filled(self._own_actuals, [], "n"))
        else:
            rows = self._own_actuals
        arrived = f"{alias} IS NOT NULL AND t <= {self.timeline.arrived}"
        listed = ", ".join(["sid", "t", f"{alias} AS y", "n", *self.lags])
        return f"SELECT {listed} FROM ({rows}) AS h WHERE {arrived}"

    @cached_property
    def seasons_back(self) -> int:
        """The most seasons that a seasonal forecast reaches back."""
        assert isinstance(self.spec.season, int)
        ahead = (self.cutoffs["last"] - self.cutoffs["c"]).max() if has_cutoffs(self.spec) else 1
        return -(-max(ahead if isinstance(ahead, int) else 1, 1) // self.spec.season)

    @cached_property
    def lags(self) -> list[str]:
        """Columns beside each actual, with those of one, two... seasons earlier.

        A scale needs the first. If no series has a gap, counting rows back is faster than a join.
        """
        spec, table = self.spec, self.columns.actual.table
        is_plain = isinstance(spec.season, int) and spec.when_actual_missing != "zero"
        is_by_step = table in self._slots and not (table is self.columns.data and has_cutoffs(spec))
        if not (needs(spec, "scale") and is_plain and is_by_step):
            return []
        if keys.has_gaps(self.session, self._slots[table], self.columns.series[table]):
            return []
        seasonal = "seasonal_naive" in spec.methods and self.seasons_back <= MOST_LAGS
        return [f"lag{index}" for index in range(self.seasons_back if seasonal else 1)]

    def _with_lags(self, actuals: str) -> str:
        lag = f"lag({self.columns.actual.alias}, {{}}) OVER (PARTITION BY sid ORDER BY t)".format
        season = self.spec.season
        return sql.extend(actuals, {n: lag(i * season) for i, n in enumerate(self.lags, 1)})

    @cached_property
    def history_steps(self) -> pl.Series:
        """Every step at which `history` may have a row."""
        if self.spec.when_actual_missing == "zero":
            return pl.int_range(self.timeline.latest_actual + 1, eager=True)
        return self.timeline.steps(self.columns.actual.table, self._reach)

    def _arrived(self, actual: str) -> str:
        timeline = self.timeline
        zero_here = self.columns.actual.table is self.columns.data or not self.spec.time
        if self.spec.when_actual_missing == "zero" and zero_here:
            return f"CASE WHEN t <= {timeline.latest_actual} THEN coalesce({actual}, 0) END"
        hides = timeline.arrived < self.span.last
        return f"CASE WHEN t <= {timeline.arrived} THEN {actual} END" if hides else actual

    @cached_property
    def _reach(self) -> Span:
        """The window, and as much before it as any baseline, scale or size looks at."""
        spec, span = self.spec, self.span
        whole = needs(spec, "scale") or ranks_series(spec) or {*spec.methods} - SEASONAL
        if whole or isinstance(spec.season, str) or spec.when_actual_missing == "zero":
            return Span(0, span.last)
        if not spec.methods or span.first == 0:
            return span
        earliest = self.cutoffs["c"].min() if has_cutoffs(spec) else span.first
        start = min(span.first, earliest) if isinstance(earliest, int) else span.first
        seasons = SEASONS if "trailing_quantile" in spec.methods else 1
        return Span(start - seasons * spec.season, span.last)

    def _key_of(self, table: Bound) -> list[Value]:
        return [*self.columns.series[table], *filter(None, [self.columns.time.get(table)])]

    @property
    def _is_keyed(self) -> bool:
        """Whether series, time and cutoff must identify a row of `data`."""
        return bool(self.spec.time and (self.spec.series or looks_up_times(self.spec)))

    @property
    def _shares_actuals(self) -> bool:
        return self._is_keyed and (has_cutoffs(self.spec) or self.spec.is_long)

    def _check_keys(self) -> dict[Bound, str]:
        columns, spec, session = self.columns, self.spec, self.session
        bitmaps = {}
        for table in columns.timed:
            is_data = table is columns.data
            unique = not is_data or (self._is_keyed and not spec.is_long)
            if not (unique or spec.series):
                continue
            span = self._reach if table is columns.actual.table else self.span
            rows = self.timeline.rows(table, span)
            slot = self._slot(span, rows) if is_data and unique else "t" if unique else "0"
            bitmaps[table] = keys.survey_keys(session, rows, columns.series[table], slot)
            if keys.may_repeat(session, bitmaps[table], columns.series[table]) and unique:
                key = models.row_key(columns) if is_data else self._key_of(table)
                also = "" if not is_data else " or `cutoff`"
                advice = f"Keep one, or add the column that tells them apart to `series`{also}."
                keys.refuse_repeats(session, rows, key, advice)
            elif unique:
                self._slots[table] = bitmaps[table]
        if not (spec.series and self._tells_series_apart):
            return {}
        numbers = keys.number_series(session, bitmaps, columns.series)
        if columns.actuals:
            ours, theirs = numbers.values()
            shared = f"SELECT sid FROM ({ours}) AS a JOIN ({theirs}) AS b USING (sid) LIMIT 1"
            if session.fetch(shared).is_empty() and self.timeline.count(columns.data, self.span):
                raise keys.no_match(session, [(t.query(), columns.series[t]) for t in numbers])
        return numbers

    def _slot(self, span: Span, rows: str) -> str:
        if not has_cutoffs(self.spec):
            return "t"
        query = f"SELECT c, min(t) AS first, max(t) AS last FROM ({rows}) AS r GROUP BY c"
        return keys.cutoff_slot(self.cutoffs if span == self.span else self.session.fetch(query))

    @property
    def _tells_series_apart(self) -> bool:
        spec = self.spec
        plain = spec.time and spec.average == "rows" and not (spec.grain or spec.is_long)
        joins = spec.actuals_from or spec.methods or has_cutoffs(spec)
        return bool(not plain or joins or needs(spec, "scale") or ranks_series(spec))

    @cached_property
    def _actuals(self) -> str:
        """The table of actuals: one row for each `sid` and `t`."""
        table, actual = self.columns.actuals, self.columns.actual
        assert table
        span = self._reach if table is actual.table else self.span
        names = table.aliases(self._key_of(table))
        rows = self.numbered(table, self.timeline.rows(table, span))
        rows = f"SELECT {', '.join(['sid', 't', *names])} FROM ({rows}) AS a"
        if table is not actual.table:
            return self.session.keep(rows)
        if self.spec.when_actual_missing == "zero" and self.spec.time:
            rows = self._filled(rows, [name for name in names if name != actual.alias])
        return self._finite(self.session.keep(self._with_lags(rows)))

    @cached_property
    def _own_actuals(self) -> str:
        """The actuals in `data`: one row for each `sid` and `t`."""
        columns, y = self.columns, self.columns.actual.alias
        rows = self.numbered(columns.data, self.timeline.rows(columns.data, self._reach))
        if self._is_keyed and not self._shares_actuals:
            plain = self._with_lags(f"SELECT sid, t, {y}, 1 AS n FROM ({rows}) AS r")
            return self._finite(
                self.session.keep(plain) if self.spec.methods or self.lags else plain
            )
        if self._is_keyed:
            parts = f"min({y}) AS {y}, max({y}) AS other, 1 AS n"
            parts += f", count({y}) NOT IN (0, count(*)) AS is_patchy"
        else:
            given = f"coalesce({y}, 0)" if self.spec.when_actual_missing == "zero" else y
            parts = f"avg({given}) AS {y}, count({given}) / greatest(count(DISTINCT c), 1) AS n"
        kept = self.session.keep(f"SELECT sid, t, {parts} FROM ({rows}) AS r GROUP BY sid, t")
        self._finite(kept)
        if self._is_keyed:
            self._refuse_two_actuals(kept, rows)
        return kept

    def _refuse_two_actuals(self, actuals: str, rows: str) -> None:
        y = self.columns.actual.alias
        clash = self.session.fetch(f"{sql.only(actuals, f'{y} <> other')} ORDER BY sid, t LIMIT 1")
        for found in clash.iter_rows(named=True):
            same = sql.only(rows, f"sid = {found['sid']} AND t = {found['t']}")
            both = self.session.fetch(f"{sql.only(same, f'{y} IS NOT NULL')} ORDER BY {y}")
            one, other = both.row(0, named=True), both.row(-1, named=True)
            table = self.columns.data
            raise DataError(
                f"{table.place(other)}: {keys.spelt(one, self._key_of(table))} has two different "
                f"actuals: {other[y]:.12g} here and {one[y]:.12g} at {table.place(one)}. "
                "Make them agree, or keep the actuals in their own table under `actuals_from`."
            )

    def _finite(self, actuals: str) -> str:
        actual = self.columns.actual
        if self.session.fetch(f"{sql.only(actuals, f'isinf({actual.alias})')} LIMIT 1").height:
            refuse_infinite(self.session, actual)
        return actuals

    def _filled(self, rows: str, others: list[str], counter: str | None = None) -> str:
        """With an actual of 0 at each step that lacks one, from a series' first row on."""
        y, latest = self.columns.actual.alias, self.timeline.latest_actual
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

    def _refuse_unmatched_lookups(self) -> None:
        for lookup, pairs in zip(self._lookups, self.columns.lookup_keys, strict=True):
            ours, theirs = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
            rows = (lookup.is_by_series and self.traits) or self.rows(actuals=self.keys_by_actuals)
            matched = sql.only(rows, f"{theirs[0].alias} IS NOT NULL")
            if self.session.fetch(f"SELECT sid FROM ({matched}) AS m LIMIT 1").is_empty():
                if self.session.fetch(f"SELECT t FROM ({self.data}) AS d LIMIT 1").is_empty():
                    return
                sides = [(rows, ours), (theirs[0].table.query(), theirs)]
                raise keys.no_match(self.session, sides)


def refuse_infinite(session: Session, value: Value) -> None:
    if row := value.table.first(session, f"isinf({value.alias})"):
        raise DataError(
            f"{value.table.place(row)}: {value.name!r} is {row[value.alias]}, which cannot be "
            "scored. Mend it, or drop such rows with `where`."
        )
