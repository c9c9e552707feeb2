"""Joins the window's forecasts to their actuals and lookups."""

from evalspec.engine import keys, sql
from evalspec.engine.actuals import Actuals
from evalspec.engine.extent import Extent
from evalspec.engine.lookups import Lookup
from evalspec.engine.series import Series
from evalspec.engine.tables import Value


class Joined:
    """The window's rows of `data`, with `sid`, `t`, `c`, `y` and every value that is used."""

    def __init__(self, extent: Extent) -> None:
        self.extent = extent
        self.session, self.timeline = extent.session, extent.timeline
        self.columns, self.spec = extent.columns, extent.spec
        self.series = Series(extent)
        self.actuals = Actuals(extent, self.series)
        self._lookups = [
            Lookup.of(self.session, self.columns, pairs) for pairs in self.columns.lookup_keys
        ]
        self.traits = self._traits()
        self._refuse_unmatched_lookups()

    @property
    def bare_rows(self) -> str:
        """With `sid`, and nothing of the other tables."""
        return self.series.numbered(self.columns.data, self.extent.data)

    def rows(self, data: str | None = None, *, actuals: bool = True) -> str:
        """The window's rows, or the given rows of `data`.

        Without `actuals` the largest join is spared, and its columns are null.
        """
        table, lookups = self.columns.data, self._lookups
        if self.traits and not data:
            added = [name for each in lookups if each.is_by_series for name in each.names]
            same = self.series.same_key(table)
            rows = sql.left_join(self.extent.data, self.traits, same, ["sid", *added])
            lookups = [each for each in lookups if not each.is_by_series]
        else:
            rows = self.series.numbered(table, data or self.extent.data)
        # The smaller the side that is hashed, the faster the join.
        steps = self.timeline.steps(table, self.extent.span)
        within = f"t BETWEEN {steps[0]} AND {steps[-1]}" if actuals and len(steps) else "FALSE"
        rows = self.actuals.added_to(rows, None if data and actuals else within)
        for lookup in lookups:
            rows = lookup.added_to(rows)
        return self.actuals.with_y(rows, borrowing=actuals)

    def is_trait(self, value: Value) -> bool:
        """Whether a value is in `traits`."""
        own = any(each.is_by_series and value.alias in each.names for each in self._lookups)
        return bool(self.traits) and (own or value in self.columns.series[self.columns.data])

    @property
    def keys_by_actuals(self) -> bool:
        """Whether a lookup is joined on a column of the table of actuals."""
        pairs = (pair for lookup in self.columns.lookup_keys for pair in lookup)
        return any(ours.table is self.columns.actuals for ours, _ in pairs)

    def _traits(self) -> str | None:
        """Each series' key as it is written, `sid`, and the lookups that the key alone finds."""
        rows = self.series.numbers.get(self.columns.data)
        lookups = [each for each in self._lookups if each.is_by_series]
        if not (rows and lookups):
            return rows
        for lookup in lookups:
            rows = lookup.added_to(rows)
        return self.session.keep(rows)

    def _refuse_unmatched_lookups(self) -> None:
        for lookup, pairs in zip(self._lookups, self.columns.lookup_keys, strict=True):
            ours, theirs = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
            rows = (lookup.is_by_series and self.traits) or self.rows(actuals=self.keys_by_actuals)
            matched = sql.only(rows, f"{theirs[0].alias} IS NOT NULL")
            if not self.session.has_rows(matched):
                if not self.session.has_rows(self.extent.data):
                    return
                sides = [(rows, ours), (theirs[0].table.query(), theirs)]
                raise keys.no_match(self.session, sides)
