"""Settles what becomes of each row: scored, left out for a reason, or a fault in the data."""

from collections.abc import Iterator, Mapping
from enum import IntEnum
from typing import NamedTuple, NoReturn

from evalspec.engine import keys, models, sql
from evalspec.engine.calendar import spelt
from evalspec.engine.joins import Joined
from evalspec.engine.timeline import Span
from evalspec.errors import DataError, NothingToScoreError


class Status(IntEnum):
    SCORED = 0
    HISTORY = 1
    SUPERSEDED = 2
    ACTUAL_OVERDUE = 3  # A forecast for a time up to the latest actual.
    NO_ACTUAL = 4
    NO_PREDICTION = 5
    FAULT = 6

    @property
    def reason(self) -> str:
        return "no_actual" if self is Status.ACTUAL_OVERDUE else self.name.lower()


IS_SCORED = f"status = {Status.SCORED:d}"


class Check(NamedTuple):
    condition: str
    complaint: str


class Settled:
    """The joined rows with their `status`, `w` and unit costs."""

    def __init__(self, joined: Joined) -> None:
        self._joined, self._spec, self._columns = joined, joined.spec, joined.columns
        having = [model.present for model in joined.extent.models]
        self._any = sql.any_of(having)
        own_rows = self._spec.when_prediction_missing == "own_rows"
        self._enough = self._any if own_rows else sql.all_of(having)
        self.span = self._scorable_span()
        self._checks = list(self._row_checks())
        self._numbers = [
            value
            for table in self._columns.tables
            for value in table.values.values()
            if value.kind == "number"
        ]
        self._unchecked = sql.extend(self._with_values(joined.rows()), {"fate": self._fate()})
        forecasts = [column for model in joined.extent.models for column in model.columns]
        present = [value.alias for value in self._numbers if not self._was_pivoted(value.alias)]
        infinite = (f"isinf({column})" for column in dict.fromkeys([*present, *forecasts]))
        fault = sql.any_of([*infinite, *(check.condition for check in self._checks)])
        status = f"CASE WHEN {fault} THEN {Status.FAULT:d} ELSE fate END"
        self.rows = sql.extend(self._unchecked, {"status": status})

    def refuse_fault(self) -> NoReturn:
        session, columns = self._joined.session, self._columns
        for value in self._numbers:
            value.refuse_infinite(session)
        for condition, complaint in self._checks:
            first = f"{sql.only(self._unchecked, condition)} ORDER BY file_number, position LIMIT 1"
            for row in session.fetch(first).iter_rows(named=True):
                key = keys.spelt(row, models.row_key(columns))
                raise DataError(f"{columns.data.place(row)}{key and f' ({key})'}: {complaint}")
        raise DataError(f"{columns.data.label} changed while it was being read. Run again.")

    def nothing_to_score(self, left_out: Mapping[str, int]) -> DataError:
        columns, calendar = self._columns, self._joined.timeline.calendar
        counts = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items() if count)
        facts = [f"its rows were left out as {counts}" if counts else "it has no rows to read"]
        for table, times in calendar.counts.items() if calendar else ():
            walls = times["wall"].sort()
            facts.append(f"{table.label} runs from {spelt(walls[0])} to {spelt(walls[-1])}")
        advice = "Check `where`, `window`, and that actuals and predictions are on the same rows."
        if left_out.get("no_prediction") and len(self._joined.extent.models) > 1:
            advice = "If the models share no row, set `when_prediction_missing: own_rows`."
        return NothingToScoreError(
            f"Nothing in {columns.data.label} can be scored: {'; '.join(facts)}. {advice}"
        )

    def _was_pivoted(self, alias: str) -> bool:
        long = [*self._columns.predictions.values(), self._columns.level]
        return self._spec.is_long and alias in [value.alias for value in long if value]

    def _rows_where(self, condition: str, span: Span) -> str:
        """Rows of `data` in a span, joined only if the condition needs it."""
        joined, columns = self._joined, self._columns
        if self._spec.is_long:
            rows = sql.only(joined.extent.data, f"t BETWEEN {span.first} AND {span.last}")
        else:
            rows = joined.timeline.rows(columns.data, span)
        if any(value.table is not columns.data for value in columns.predictions.values()):
            rows = joined.rows(rows)
        return sql.only(rows, condition)

    def _scorable_span(self) -> Span:
        """From the first to the last step that has both forecasts and actuals."""
        timeline, columns, window = self._joined.timeline, self._columns, self._joined.extent.span
        if timeline.calendar is None:
            return Span(0, 0)
        span = Span(window.first, min(window.last, timeline.latest_actual))
        if self._spec.when_actual_missing != "zero":
            steps = timeline.steps(columns.actual.table, span)
            span = Span(timeline.edge(timeline.actual_rows, steps, "min") or 0, span.last)
        steps = timeline.steps(columns.data, Span(max(span.first, window.first), span.last))
        first = timeline.edge(lambda at: self._rows_where(self._enough, at), steps, "min")
        last = timeline.edge(lambda at: self._rows_where(self._enough, at), steps, "max")
        return Span(first or 0, last or 0)

    def _first_prediction(self) -> int:
        """Rows before this step are history. It is 0 if the window has none."""
        timeline, columns, window = self._joined.timeline, self._columns, self._joined.extent.span
        steps = timeline.steps(columns.data, window)
        if timeline.calendar is None or steps.is_empty() or steps[0] == self.span.first:
            return 0
        first = timeline.edge(lambda at: self._rows_where(self._any, at), steps, "min") or 0
        if first > steps[0] and window.first > 0:
            given = sql.any_of(sql.present(value.alias for value in columns.predictions.values()))
            earlier = timeline.rows(columns.data, Span(0, window.first - 1))
            earlier = sql.only(earlier if self._spec.is_long else self._joined.rows(earlier), given)
            if self._joined.session.has_rows(earlier):
                return 0
        return first

    def _with_values(self, rows: str) -> str:
        columns = self._columns
        values = {"w": columns.weight.alias} if columns.weight else {}
        if self._spec.costs and self._spec.costs.vary:
            values |= dict(zip(("unit_high", "unit_low"), columns.unit_costs, strict=True))
        if self._spec.keep_forecasts == "latest" and self._spec.has_cutoffs:
            values["made"] = self._joined.extent.made
            newest = f"max(CASE WHEN {self._any} THEN {values['made']} END)"
            values["newest"] = f"{newest} OVER (PARTITION BY sid, t)"
        return sql.extend(rows, values)

    def _fate(self) -> str:
        latest = self._joined.timeline.latest_actual
        reasons = {}
        if first := self._first_prediction():
            reasons[Status.HISTORY] = f"t < {first}"
        if self._spec.keep_forecasts == "latest" and self._spec.has_cutoffs:
            reasons[Status.SUPERSEDED] = "made < newest"
        reasons[Status.ACTUAL_OVERDUE] = f"y IS NULL AND {self._any} AND t <= {latest}"
        reasons[Status.NO_ACTUAL] = "y IS NULL"
        reasons[Status.NO_PREDICTION] = f"NOT {self._enough}"
        cases = "".join(f" WHEN {test} THEN {status:d}" for status, test in reasons.items())
        complete = f"y IS NOT NULL AND {self._enough}"
        # Testing for the usual case first spares most rows the other tests.
        usual = "" if len(reasons) > 3 else f" WHEN {complete} THEN {Status.SCORED:d}"
        return f"CASE{usual}{cases} ELSE {Status.SCORED:d} END"

    def _row_checks(self) -> Iterator[Check]:
        spec, columns = self._spec, self._columns
        scored = f"fate = {Status.SCORED:d}"
        mend = "Mend it, or drop such rows with `where`."
        if made := columns.cutoff or columns.horizon:
            broken = f" OR {made.alias} <> floor({made.alias})" if columns.horizon else ""
            what = "is missing or not a whole number of steps" if broken else "is missing"
            yield Check(f"({self._any} AND (c IS NULL{broken}))", f"{made.name!r} {what}. {mend}")
        amounts = {"w": f"the weight {spec.weight!r}"} if spec.weight else {}
        if spec.costs and spec.costs.vary:
            for side, cost in zip(("high", "low"), spec.costs.per_unit, strict=True):
                amounts[f"unit_{side}"] = f"the cost per_unit_{side} ({cost})"
        for column, what in amounts.items():
            unusable = f"{column} IS NULL OR {column} < 0 OR isinf({column})"
            yield Check(f"({scored} AND ({unusable}))", f"{what} is missing or negative. {mend}")
        if spec.when_actual_missing == "fail":
            yield Check(
                f"fate IN ({Status.ACTUAL_OVERDUE:d}, {Status.NO_ACTUAL:d})",
                "the actual is missing, and `when_actual_missing` is fail. "
                "Supply it, or leave such times out with `window`.",
            )
        if spec.when_prediction_missing == "fail":
            for model in self._joined.extent.models:
                yield Check(
                    f"(fate = {Status.NO_PREDICTION:d} AND NOT {model.present})",
                    f"{model.name!r} has no prediction, and `when_prediction_missing` is fail. "
                    "Supply it, or set skip_row.",
                )
