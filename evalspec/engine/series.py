"""Checks that keys identify rows, and numbers the series so that joins are on integers."""

from collections.abc import Mapping
from functools import cached_property

from evalspec.engine import keys, models, sql
from evalspec.engine.extent import Extent
from evalspec.engine.session import Session
from evalspec.engine.slots import Slots, cutoff_slot
from evalspec.engine.tables import Bound, Value
from evalspec.spec.model import Spec


class Series:
    """`numbers` has, for each table, its series' keys as they are written and their `sid`.

    It is empty when nothing tells series apart, and then every `sid` is 0.
    """

    def __init__(self, extent: Extent) -> None:
        self._extent, self._session, self._columns = extent, extent.session, extent.columns
        self._filled: dict[Bound, Slots] = {}
        self._proven: dict[Bound, Slots] = {}  # Where no two rows share a slot.
        spec = extent.spec
        self._unchecked = [t for t in self._columns.timed if spec.series or self._is_unique(t)]
        self.numbers: dict[Bound, str] = {}
        if _tells_series_apart(spec):
            self.check()
            if spec.series:
                self.numbers = _number(self._session, self._filled, self._columns.series)
                self._refuse_no_shared_series()

    def start_check(self) -> None:
        """Sets the runner to work on all that `check` may need, without waiting for it."""
        for table in self._unchecked:
            self._slots(table).words()

    def check(self) -> None:
        """Refuses missing and repeated keys. If no join needs them, this can come last."""
        while self._unchecked:
            self._check(self._unchecked.pop(0))

    def numbered(self, table: Bound, rows: str) -> str:
        """Some rows of a table, with their `sid`."""
        if table not in self.numbers:
            return sql.extend(rows, {"sid": "0"})
        return sql.left_join(rows, self.numbers[table], self.same_key(table), ["sid"])

    def same_key(self, table: Bound) -> str:
        return sql.all_of(f"r.{v.alias} = j.{v.alias}" for v in self._columns.series[table])

    @cached_property
    def is_complete(self) -> bool:
        """Whether every series of both tables has a row at each time and cutoff that any has."""
        if not (self.numbers and (filled := self._proven.get(self._columns.data))):
            return False
        return filled.all_filled(self.count)

    @cached_property
    def count(self) -> int:
        """They are numbered from 1."""
        every = " UNION ALL ".join(f"SELECT sid FROM ({n}) AS n" for n in self.numbers.values())
        return int(self._session.row(f"SELECT max(sid) FROM ({every}) AS e")[0] or 0)

    def has_one_row_a_step(self, table: Bound) -> bool:
        """Whether that is shown for every series, from its first step to its last."""
        if table not in self._proven or self._is_slotted_by_cutoff(table):
            return False
        return not self._proven[table].has_gaps

    def _is_unique(self, table: Bound) -> bool:
        """Whether a repeated key is an error. A long table is checked as it is pivoted."""
        extent = self._extent
        return table is not self._columns.data or (extent.is_keyed and not extent.spec.is_long)

    def _is_slotted_by_cutoff(self, table: Bound) -> bool:
        return table is self._columns.data and self._extent.spec.has_cutoffs

    def _rows(self, table: Bound) -> str:
        return self._extent.timeline.rows(table, self._extent.span_of(table))

    def _slots(self, table: Bound) -> Slots:
        if table not in self._filled:
            rows, series = self._rows(table), self._columns.series[table]
            self._filled[table] = Slots(self._session, rows, series, self._slot(table, rows))
        return self._filled[table]

    def _check(self, table: Bound) -> None:
        columns, filled = self._columns, self._slots(table)
        filled.refuse_blank_keys()
        if self._is_unique(table) and filled.may_repeat():
            is_data = table is columns.data
            key = models.row_key(columns) if is_data else columns.series_and_time(table)
            also = " or `cutoff`" if is_data else ""
            advice = f"Keep one, or add the column that tells them apart to `series`{also}."
            keys.refuse_repeats(self._session, self._rows(table), key, advice)
        elif self._is_unique(table):
            self._proven[table] = filled

    def _slot(self, table: Bound, rows: str) -> str:
        extent = self._extent
        if not self._is_unique(table):
            return "0"
        if not self._is_slotted_by_cutoff(table):
            return "t"
        is_window = extent.span_of(table) == extent.span
        return cutoff_slot(extent.cutoffs if is_window else extent.cutoffs_of(rows))

    def _refuse_no_shared_series(self) -> None:
        extent, columns, session = self._extent, self._columns, self._session
        if not columns.actuals:
            return
        ours, theirs = self.numbers.values()
        shared = f"SELECT sid FROM ({ours}) AS a JOIN ({theirs}) AS b USING (sid)"
        if not session.has_rows(shared) and extent.timeline.count(columns.data, extent.span):
            raise keys.no_match(session, [(t.query(), columns.series[t]) for t in self.numbers])


def _tells_series_apart(spec: Spec) -> bool:
    plain = spec.time and spec.average == "rows" and not (spec.grain or spec.is_long)
    joins = spec.actuals_from or spec.methods or spec.has_cutoffs
    return bool(not plain or joins or spec.needs("scale") or spec.ranks_series)


def _number(
    session: Session, filled: Mapping[Bound, Slots], series: Mapping[Bound, list[Value]]
) -> dict[Bound, str]:
    """Keys that differ only in type or outer spaces get one `sid`, the same in all tables."""
    texts = {
        table: {f"key{index}": value.text for index, value in enumerate(series[table])}
        for table in filled
    }
    distinct = {table: sql.extend(each.keys, texts[table]) for table, each in filled.items()}
    names = ", ".join(next(iter(texts.values())))
    every = " UNION ALL ".join(f"SELECT {names} FROM ({rows}) AS d" for rows in distinct.values())
    numbered = session.keep(
        f"SELECT {names}, CAST(row_number() OVER (ORDER BY {names}) AS INT) AS sid "
        f"FROM (SELECT DISTINCT {names} FROM ({every}) AS e) AS d"
    )
    return {
        table: session.keep(
            f"SELECT {', '.join(value.alias for value in series[table])}, sid "
            f"FROM ({rows}) AS d JOIN ({numbered}) AS n USING ({names})"
        )
        for table, rows in distinct.items()
    }
