"""Baselines and scales: what the actuals up to each row's cutoff say about it."""

from functools import cached_property

import polars as pl

from evalspec.engine import sql
from evalspec.engine.calendar import common_gap
from evalspec.engine.joins import Joined
from evalspec.engine.session import query_for
from evalspec.errors import DataError
from evalspec.metrics.row import Row, number
from evalspec.spec.forecasts import SEASONS

# Some forecast hubs have cutoffs at or after the time, and no baseline may see its own actual.
KNOWN = "least(c, t - 1)"
IN_ORDER = "PARTITION BY sid ORDER BY t"
# Rounds of swaps that sort eight values. They run many times as fast as sorting a list a row.
SORTING_ROUNDS = ("02 13 46 57", "04 15 26 37", "01 23 45 67", "24 35", "14 36", "12 34 56")
CHANGES = {Row.scale: "abs(change)", Row.squared_scale: "change * change"}


class History:
    def __init__(self, joined: Joined, scored: str) -> None:
        self._joined, self._scored = joined, scored
        self._session, self._spec = joined.session, joined.spec

    def added_to(self, rows: str) -> str:
        """The rows, with a column for each baseline by its method's name, and for the scales."""
        spec = self._spec
        running: list[str] = [method for method in ("mean", "naive") if method in spec.methods]
        if scales := [name for name in CHANGES if spec.needs(name)]:
            if spec.has_cutoffs:
                running += scales
            else:
                means = {name: f"avg({CHANGES[name]})" for name in scales}
                before = self.before_scoring(self._changes(self._joined.actuals.history), means)
                rows = sql.left_join(rows, self._session.keep(before), sql.SAME_SERIES, scales)
        if running:
            rows = self._with_running(rows, running)
        if "seasonal_naive" in spec.methods or "trailing_quantile" in spec.methods:
            rows = self._with_anchor(rows)
        if "seasonal_naive" in spec.methods:
            rows = self._with_seasonal_naive(rows)
        if "trailing_quantile" in spec.methods:
            rows = self._with_trailing_quantile(rows)
        return rows

    def before_scoring(self, actuals: str, aggregates: dict[str, str]) -> str:
        """For each series, aggregates over its actuals before its first scored time."""
        return (
            f"SELECT h.sid, {sql.listed(aggregates)} FROM ({actuals}) AS h "
            f"JOIN ({self._starts}) AS s ON h.sid = s.sid WHERE h.t < s.start GROUP BY h.sid"
        )

    @cached_property
    def _starts(self) -> str:
        return self._session.keep(
            f"SELECT sid, min(t) AS start FROM ({self._scored}) AS r GROUP BY sid"
        )

    @cached_property
    def _seasons(self) -> str:
        """Each series' season, from its column."""
        season = self._joined.columns.season
        assert season
        m = season.alias
        seasons = self._session.keep(
            f"SELECT sid, min({m}) AS low, max({m}) AS high, count(*) - count({m}) AS blank "
            f"FROM ({self._scored}) AS r GROUP BY sid"
        )
        fault = "blank > 0 OR low <> high OR low < 1 OR low > 1e9 OR low <> floor(low)"
        for sid, *_ in self._session.fetch(f"{sql.only(seasons, fault)} LIMIT 1").iter_rows():
            row = self._session.fetch(f"{sql.only(self._scored, f'sid = {sid}')} LIMIT 1")
            raise DataError(
                f"{self._joined.columns.data.place(row.row(0, named=True))}: this row's series "
                f"needs one whole number from 1 up as its season, in {season.name!r} of "
                f"{season.table.label}. It is missing, differs between rows, or is not whole."
            )
        return f"SELECT sid, CAST(low AS BIGINT) AS m FROM ({seasons}) AS s"

    def _with_season(self, rows: str) -> str:
        if isinstance(self._spec.season, int):
            return sql.extend(rows, {"m": str(self._spec.season)})
        return sql.left_join(rows, self._seasons, sql.SAME_SERIES, ["m"])

    def _changes(self, history: str) -> str:
        """The history, with each actual's change from one season earlier by the calendar."""
        if lags := self._joined.actuals.lags:
            return f"SELECT sid, t, y, n, y - {lags[0]} AS change FROM ({history}) AS h"
        earlier = f"SELECT sid, t, y AS earlier FROM ({history}) AS h"
        paired = sql.left_join(
            self._with_season(history), earlier, "r.sid = j.sid AND r.t - m = j.t", ["earlier"]
        )
        return f"SELECT sid, t, y, n, y - earlier AS change FROM ({paired}) AS p"

    def _with_running(self, rows: str, wanted: list[str]) -> str:
        """Adds what is summed over all of a series' actuals up to the cutoff."""
        if not self._spec.has_cutoffs:
            # A scored row's own actual is in the history, so what came before it can ride on that.
            states = _with_mean(self._before_each(wanted), wanted)
            return sql.left_join(rows, states, sql.SAME_STEP, wanted)
        states = _with_mean(_running(self._between_cutoffs(wanted), wanted), wanted)
        kept = self._session.keep(f"SELECT sid, t, {', '.join(wanted)} FROM ({states}) AS s")
        if same := self._same_place():
            return sql.sure_join(rows, kept, same, wanted)
        return sql.left_join(rows, kept, "r.sid = j.sid AND least(r.c, r.t - 1) = j.t", wanted)

    def _same_place(self) -> str | None:
        """A row's series and cutoff as one dense number, if a full panel has few enough."""
        if (cutoffs := self._shared_cutoffs) is None:
            return None
        first, gap, series = cutoffs[0], common_gap(cutoffs) or 1, self._joined.series.count
        if ((cutoffs[-1] - first) // gap + 1) * series > sql.MOST_DENSE_KEYS:
            return None
        place = f"({{}} - ({first})) // {gap} * {series} + {{}}".format
        return f"{place(f'coalesce(r.c, {first})', 'r.sid')} = {place('j.t', 'j.sid')}"

    def _before_each(self, wanted: list[str]) -> str:
        over = f"OVER ({IN_ORDER} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)"
        sums = {"naive": f"lag(y) OVER ({IN_ORDER})"}
        if "mean" in wanted:
            # Numbering the rows is faster than summing their ones.
            count = f"row_number() OVER ({IN_ORDER}) - 1" if self._spec.series else f"sum(n) {over}"
            sums["average"] = f"sum(y * n) {over} / nullif({count}, 0)"
        return f"SELECT sid, t, {sql.listed(sums)} FROM ({self._joined.actuals.history}) AS h"

    def _between_cutoffs(self, wanted: list[str]) -> str:
        """The actuals summed from one cutoff to the next, as a window over fewer rows is faster."""
        joined = self._joined
        asked, known = self._asked()
        steps = joined.actuals.history_steps.filter(joined.actuals.history_steps <= known[-1])
        next_cutoff = query_for(self._session, t=steps, upto=known[known.search_sorted(steps)])
        history = sql.only(joined.actuals.history, f"t <= {known[-1]}")
        history = self._changes(history) if CHANGES.keys() & wanted else history
        parts = {"last": "max_by(y, t)"} if wanted[0] not in CHANGES else {}
        parts |= {"total": "sum(y * n)", "weight": "sum(n)"} if "mean" in wanted else {}
        for name in CHANGES.keys() & wanted:
            parts |= {f"{name}_total": f"sum({CHANGES[name]})", "changes": "count(change)"}
        history = sql.left_join(history, next_cutoff, "r.t = j.t", ["upto"])
        summed = f"SELECT sid, upto AS t, {sql.listed(parts)} FROM ({history}) AS h GROUP BY 1, 2"
        # A series may have no actual since the cutoff before, and actuals between others' cutoffs.
        keys = sql.listed({name: f"coalesce(a.{name}, s.{name})" for name in ("sid", "t")})
        return (
            f"SELECT {keys}, {', '.join(parts)} FROM ({asked}) AS a "
            f"FULL JOIN ({summed}) AS s ON a.sid = s.sid AND a.t = s.t"
        )

    @cached_property
    def _shared_cutoffs(self) -> pl.Series | None:
        """The cutoffs in order, if every series has them all and each is before its times."""
        if not self._joined.series.is_complete:
            return None
        cutoffs = self._joined.extent.cutoffs.drop_nulls("c")
        are_before = cutoffs.height and (cutoffs["first"] > cutoffs["c"]).all()
        return cutoffs["c"].sort() if are_before else None

    def _asked(self) -> tuple[str, pl.Series]:
        """The `sid` and `t` at which rows look at their history, and those steps in order."""
        joined = self._joined
        if (known := self._shared_cutoffs) is not None:
            series = f"SELECT DISTINCT sid FROM ({joined.traits}) AS s"
            steps = query_for(self._session, t=known)
            return f"SELECT sid, t FROM ({series}) AS s CROSS JOIN ({steps}) AS c", known
        data = joined.bare_rows
        asked = self._session.keep(f"SELECT DISTINCT sid, {KNOWN} AS t FROM ({data}) AS d")
        found = self._session.fetch(f"SELECT DISTINCT t FROM ({asked}) AS a WHERE t IS NOT NULL")
        return asked, found["t"].sort() if found.height else pl.Series([-1])

    @property
    def _anchors(self) -> str:
        """The actuals that a seasonal forecast can be."""
        joined, season = self._joined, self._spec.season
        steps = joined.timeline.steps(joined.columns.data, joined.extent.span)
        if isinstance(season, str) or steps.is_empty():
            return joined.actuals.history
        first, last = steps[0] - 1, steps[-1] - 1
        if self._spec.has_cutoffs and len(known := joined.extent.cutoffs["c"].drop_nulls().sort()):
            first, last = min(first, known[0]), min(last, known[-1])
        return sql.only(joined.actuals.history, f"t BETWEEN {first - season} AND {last}")

    def _with_anchor(self, rows: str) -> str:
        """Adds the latest step that is whole seasons earlier, and known at the cutoff."""
        anchor = f"t - (t - {KNOWN} + m - 1) // m * m"
        return sql.extend(self._with_season(rows), {"anchor": anchor})

    def _with_seasonal_naive(self, rows: str) -> str:
        joined, lags = self._joined, self._joined.actuals.lags
        came_with_actual = joined.columns.actual.table is joined.columns.actuals and lags
        if came_with_actual and len(lags) >= joined.extent.seasons_back:
            cases = (f"WHEN t - c <= {i} * m THEN {lag}" for i, lag in enumerate(lags, 1))
            return sql.extend(rows, {"seasonal_naive": f"CASE {' '.join(cases)} END"})
        earlier = f"SELECT sid, t, y AS seasonal_naive FROM ({self._anchors}) AS h"
        return sql.left_join(rows, earlier, "r.sid = j.sid AND anchor = j.t", ["seasonal_naive"])

    def _with_trailing_quantile(self, rows: str) -> str:
        names = [f"s{index}" for index in range(SEASONS)]
        at_anchor, seasons = "r.sid = j.sid AND anchor = j.t", self._sorted_seasons(names)
        target = self._spec.costs.target if self._spec.costs else 0.5
        if target is None:  # Each row has its own level.
            rows = sql.left_join(rows, self._session.keep(seasons), at_anchor, [*names, "seen"])
            return _with_quantile(rows, "unit_low / nullif(unit_low + unit_high, 0)")
        quantiles = _with_quantile(seasons, number(target))
        found = f"SELECT sid, t, trailing_quantile FROM ({quantiles}) AS q"
        return sql.left_join(rows, self._session.keep(found), at_anchor, ["trailing_quantile"])

    def _sorted_seasons(self, names: list[str]) -> str:
        """For each anchor, the actuals of its last seasons in order, and how many were `seen`."""
        joined, history = self._joined, self._joined.actuals.history
        anchors = self._with_anchor(joined.bare_rows)
        # An anchor with no actual of its own still has earlier seasons.
        gaps = (
            f"SELECT DISTINCT sid, anchor AS t FROM ({anchors}) AS a WHERE anchor >= 0 AND NOT "
            f"EXISTS (SELECT 1 FROM ({history}) AS h WHERE h.sid = a.sid AND h.t = a.anchor)"
        )
        merged = self._with_season(
            f"SELECT sid, t, y FROM ({history}) AS h UNION ALL "
            f"SELECT sid, t, NULL AS y FROM ({gaps}) AS g"
        )
        over = "OVER (PARTITION BY sid, t % m ORDER BY t)"
        lags = {names[0]: "y"} | {
            name: f"CASE WHEN lag(t, {back}) {over} > t - {SEASONS} * m "
            f"THEN lag(y, {back}) {over} END"
            for back, name in enumerate(names[1:], 1)
        }
        rows = f"SELECT sid, t, m, {sql.listed(lags)} FROM ({merged}) AS h"
        seen = " + ".join(f"CASE WHEN {name} IS NULL THEN 0 ELSE 1 END" for name in names)
        filled = sql.listed({name: f"coalesce({name}, {sql.INFINITY})" for name in names})
        first_needed = f"t >= {self._first_anchor}"
        rows = f"SELECT sid, t, {seen} AS seen, {filled} FROM ({rows}) AS l WHERE {first_needed}"
        for swaps in SORTING_ROUNDS:
            moved = dict(zip(names, names, strict=True))
            for low, high in map(tuple, swaps.split()):
                pair = f"(s{low}, s{high})"
                moved |= {f"s{low}": f"least{pair}", f"s{high}": f"greatest{pair}"}
            rows = f"SELECT sid, t, seen, {sql.listed(moved)} FROM ({rows}) AS o"
        return rows

    @property
    def _first_anchor(self) -> str:
        earliest = self._joined.extent.cutoffs.select("c", "first").min_horizontal().min()
        return f"{earliest or 0!s} - m - 1"  # An empty window has no earliest.


def _with_quantile(seasons: str, level: str) -> str:
    rows = sql.extend(seasons, {"spot": f"least(greatest({level} * (seen + 1), 1), seen)"})
    between = "".join(
        f" WHEN spot <= {i + 2} THEN s{i} + (s{i + 1} - s{i}) * (spot - {i + 1})"
        for i in range(SEASONS - 1)
    )
    value = f"CASE WHEN seen = 0 THEN NULL WHEN spot <= 1 THEN s0{between} END"
    return sql.extend(rows, {"trailing_quantile": value})


def _running(steps: str, wanted: list[str]) -> str:
    over = f"OVER ({IN_ORDER} ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)"
    sums = {"naive": f"last_value(last IGNORE NULLS) {over}"} if wanted[0] not in CHANGES else {}
    if "mean" in wanted:
        sums["average"] = f"sum(total) {over} / nullif(sum(weight) {over}, 0)"
    for name in CHANGES.keys() & wanted:
        sums[name] = f"sum({name}_total) {over} / nullif(sum(changes) {over}, 0)"
    return f"SELECT sid, t, {sql.listed(sums)} FROM ({steps}) AS s"


def _with_mean(rows: str, wanted: list[str]) -> str:
    # The mean of a flat series must be its value exactly, or a perfect baseline would not score 0.
    flat = f"abs(average - naive) <= {number(1e-13)} * abs(naive)"
    mean = {"mean": f"CASE WHEN {flat} THEN naive ELSE average END"}
    return sql.extend(rows, mean if "mean" in wanted else {})
