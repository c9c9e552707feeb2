"""The scored rows: every step from the joined tables to what the metrics' terms are written on."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

from evalspec.engine import grain, keys, models, sql
from evalspec.engine.blocks import plan_blocks
from evalspec.engine.extent import Extent
from evalspec.engine.groupings import Groupings
from evalspec.engine.history import History
from evalspec.engine.joins import Joined
from evalspec.engine.models import Forecast
from evalspec.engine.status import IS_SCORED, Settled, Status
from evalspec.engine.timeline import Span
from evalspec.engine.unforecast import count_unforecast
from evalspec.errors import DataError, NothingToScoreError, suggest
from evalspec.metrics.row import Row, number
from evalspec.spec.rules import forecast_names

FEW_ROWS = 1_000_000  # Up to this many, joined rows are kept rather than joined again each pass.
# What a `grain` gives each of its sums, for rows that are not summed.
AS_GIVEN = {"period": "t", "t_last": "t", "summands": "1"}


class Rows:
    """`sql` has every row of the window; `status` tells which of them are scored."""

    def __init__(self, extent: Extent) -> None:
        self.session, self.timeline = extent.session, extent.timeline
        self.columns, self.spec = extent.columns, extent.spec
        self.joined = joined = Joined(extent)
        self.count = self.timeline.count(self.columns.data, extent.span)
        self.settled = Settled(joined)
        self.blocks = plan_blocks(self.spec, self.timeline.calendar, self.settled.span)
        self.is_kept = len(self.columns.tables) > 1 and self.count <= FEW_ROWS
        rows = self.session.keep(self.settled.rows) if self.is_kept else self.settled.rows
        history = History(joined, sql.only(rows, IS_SCORED))
        self.groupings = Groupings(joined, history, sql.only(rows, IS_SCORED))
        self.sliced = self.groupings.added_to(rows)
        self.forecasts = self._forecasts()
        self.sql = self._finished(history.added_to(self.sliced) if self.spec.time else self.sliced)

    @property
    def outline(self) -> str:
        """The rows' groups at the least cost: they may lack actuals, and their `status`."""
        if self.is_kept:
            return self.sliced
        joined, columns = self.joined, self.columns
        values = filter(None, [*columns.dimensions.values(), *columns.predictions.values()])
        needs_actuals = joined.keys_by_actuals or any(v.table is columns.actuals for v in values)
        return self.groupings.added_to(joined.rows(actuals=needs_actuals))

    @cached_property
    def blank(self) -> Row:
        """What every forecast's row has: the costs and the user's own metrics."""
        row, costs = Row(own=self.columns.own_metrics), self.spec.costs
        if not costs:
            return row
        high, low = ("unit_high", "unit_low") if costs.vary else self.columns.unit_costs
        quadratic = costs.growth == "quadratic"
        return replace(row, unit_high=high, unit_low=low, target=costs.target, quadratic=quadratic)

    def without_baselines(self) -> "Rows":
        """The same rows, for a further pass that the history need not be joined for."""
        if self.spec.grain:  # The sums are kept, and cost nothing more.
            return self
        rows = copy(self)
        rows.forecasts = {model.name: model for model in self.models}
        rows.sql = sql.extend(sql.extend(self.sliced, AS_GIVEN), self._shares())
        return rows

    def _finished(self, rows: str) -> str:
        rows = self._summed(rows) if self.spec.grain else sql.extend(rows, AS_GIVEN)
        if "mean" in self.spec.methods and not self.spec.time:
            rows = sql.extend(rows, {"mean": self._overall_mean(rows)})
        return sql.extend(rows, self._shares())

    @property
    def scored(self) -> str:
        return sql.only(self.sql, IS_SCORED)

    @property
    def models(self) -> list[Forecast]:
        return [forecast for forecast in self.forecasts.values() if forecast.is_model]

    @property
    def baseline_names(self) -> list[str]:
        """The reference first. A model that serves as a baseline is among them."""
        return forecast_names(self.spec, [model.name for model in self.joined.extent.models])

    def may_be_absent(self, forecast: Forecast) -> bool:
        own_rows = self.spec.when_prediction_missing == "own_rows" and len(self.models) > 1
        return own_rows or not forecast.is_model

    def previous_window(self) -> "Rows":
        rows = Rows(self._extent_of(self.timeline.window(previous=True)))
        rows.joined.series.check()
        return rows

    def _extent_of(self, span: Span) -> Extent:
        return Extent(self.session, self.columns, self.timeline, span)

    def totals(self, aggregates: Mapping[str, str], condition: str = "TRUE") -> dict[str, Any]:
        """Some aggregates over the scored rows, in a pass of their own."""
        query = f"SELECT {sql.listed(aggregates)} FROM ({self.scored}) AS r WHERE {condition}"
        return self.session.fetch(query).row(0, named=True)

    def largest(self, size: str, shown: Mapping[str, str], most: int) -> list[dict[str, Any]]:
        """The scored rows with the largest `size`, each with its key in words as `row`."""
        key = [] if self.spec.grain else models.row_key(self.columns)
        selected = {value.alias: value.alias for value in key} | {"size": size, "t": "t", **shown}
        ties = ", ".join(name for name in selected if name != "size")
        found = self.session.fetch(
            f"SELECT {sql.listed(selected)} FROM ({self.scored}) AS r WHERE {size} IS NOT NULL "
            f"ORDER BY size DESC, {ties} LIMIT {most}"
        )
        calendar = self.timeline.calendar
        return [
            {name: row[name] for name in ("size", *shown)}
            | {"row": keys.spelt(row, key) or (calendar.label(row["t"]) if calendar else "")}
            for row in found.iter_rows(named=True)
        ]

    def lacking(self) -> dict[str, int]:
        """Of the rows left out for want of a prediction, how many each model lacks."""
        counts = (f"count(CASE WHEN NOT {model.present} THEN 1 END)" for model in self.models)
        listed = sql.listed({f"m{index}": count for index, count in enumerate(counts)})
        rows = sql.only(self.settled.rows, f"status = {Status.NO_PREDICTION:d}")
        found = self.session.fetch(f"SELECT {listed} FROM ({rows}) AS r").row(0)
        return {model.name: n for model, n in zip(self.models, found, strict=True) if n}

    def latest_after_window(self) -> int | None:
        """The last step with an actual and a forecast, if there is one after the window."""
        later = Span(self.joined.extent.span.last + 1, self.timeline.latest_actual)
        if not self.timeline.count(self.columns.data, later):
            return None
        try:
            settled = Settled(Joined(self._extent_of(later)))
        except NothingToScoreError:
            return None
        query = f"SELECT max(t) AS t FROM ({settled.rows}) AS r WHERE {IS_SCORED}"
        latest: int | None = self.session.fetch(query).item()
        return latest

    def outside_window(self) -> int:
        data, span = self.columns.data, self.joined.extent.span
        outside = self.timeline.count(data, Span()) - self.count if self.spec.window else 0
        if outside and self.spec.is_long:
            rows = self.timeline.rows(data, Span())
            others = sql.only(rows, f"t NOT BETWEEN {span.first} AND {span.last}")
            return models.count_keys(self.session, self.columns, others)
        return outside

    def unforecast(self) -> tuple[int, float]:
        """How many actuals at scored times have no row in `data`, and their volume."""
        return count_unforecast(self.joined, self.settled.span)

    def _forecasts(self) -> dict[str, Forecast]:
        columns = self.columns
        found = {model.name: model for model in self.joined.extent.models}
        baselines = [each for each in self.spec.baseline if each.method != "none"]
        for name, each in zip(self.baseline_names, baselines, strict=True):
            if each.model and name not in found:
                raise DataError(
                    f"{columns.data.label} has no forecasts to score from the baseline {name!r}. "
                    f"{suggest(name, found)}"
                )
            if not each.model:
                column = each.method or columns.baselines[each.name].alias
                found[name] = Forecast(name, Row(column), is_model=False)
        return {name: self._dressed(each, i) for i, (name, each) in enumerate(found.items())}

    def _dressed(self, forecast: Forecast, index: int) -> Forecast:
        own_share = forecast.is_model and self.spec.when_prediction_missing == "own_rows"
        row = replace(
            self.blank,
            column=forecast.row.column,
            quantiles=forecast.row.quantiles,
            centre=f"centre{index}",
            share=(f"share{index}" if own_share else "share") if self._is_shared else "1",
        )
        return replace(forecast, row=row)

    @property
    def _is_shared(self) -> bool:
        spec = self.spec
        return spec.needs("share") and spec.has_cutoffs and spec.keep_forecasts == "all"

    def _shares(self) -> dict[str, str]:
        """One over the number of cutoffs that forecast a row's series and time."""

        def share(condition: str) -> str:
            count = f"sum(CASE WHEN {condition} THEN 1 ELSE 0 END) OVER (PARTITION BY sid, period"
            # With no `series`, rows that share a time and a cutoff are different things.
            alike = (
                "1"
                if self.spec.series or self.spec.grain
                else f"{count}, {self.joined.extent.made})"
            )
            return f"{alike} / nullif({count}), 0)"

        if not self._is_shared:
            return {}
        own = [model for model in self.models if model.row.share != "share"]
        shares = {model.row.share: share(f"{IS_SCORED} AND {model.present}") for model in own}
        return shares | {"share": share(IS_SCORED)}

    def _summed(self, rows: str) -> str:
        later = ["mean"] * (not self.spec.time)
        amounts = {
            c: None for each in self.forecasts.values() for c in each.columns if c not in later
        }
        steady = {
            grouping.column: (grouping.tidied, f"The slice {dimension.name!r}")
            for dimension, grouping in self.groupings.of.items()
        }
        if self.spec.costs and self.spec.costs.vary:
            for side in ("high", "low"):
                steady[f"unit_{side}"] = (f"unit_{side}", f"The cost per_unit_{side}")
        for value in self.columns.metric_operands:
            if value.alias not in amounts:
                steady[value.alias] = (value.alias, f"The column {value.name!r}")
        return grain.summed(self.joined, rows, list(amounts), steady)

    def _overall_mean(self, rows: str) -> str:
        weight = "w" if self.spec.weight else "1"
        mean = f"sum(y * {weight}) / nullif(sum({weight}), 0)"
        # Held within the actuals, so that the mean of equal values is that value exactly.
        exact = f"least(greatest({mean}, min(y)), max(y))"
        found = self.session.fetch(f"SELECT {exact} AS mean FROM ({rows}) AS r WHERE {IS_SCORED}")
        return number(found.item() or 0)
