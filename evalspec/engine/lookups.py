"""A table that adds columns to the rows, with one row for each of its keys."""

from typing import NamedTuple, Self

from evalspec.engine import keys, sql
from evalspec.engine.columns import Columns
from evalspec.engine.session import Session
from evalspec.engine.tables import Value


class Lookup(NamedTuple):
    table: str
    condition: str
    names: list[str]
    is_by_series: bool  # Whether its keys are among the series', so one look serves a series.

    @classmethod
    def of(cls, session: Session, columns: Columns, pairs: list[tuple[Value, Value]]) -> Self:
        """`pairs` has each key as the rows have it, and as the lookup does."""
        own = [theirs for _, theirs in pairs]
        table = own[0].table
        rows = table.query(sql.all_of(sql.present(value.operand for value in own)))
        keys.refuse_repeats(session, rows, own, "A lookup needs one row for each key.")
        series = columns.series[columns.data]
        return cls(
            session.keep(rows),
            sql.all_of(_same(*pair) for pair in pairs),
            table.aliases(),
            all(ours in series and not ours.instant for ours, _ in pairs),
        )

    def added_to(self, rows: str) -> str:
        return sql.left_join(rows, self.table, self.condition, self.names)


def _same(ours: Value, theirs: Value) -> str:
    if ours.instant and theirs.instant:
        return f"{ours.instant} = {theirs.instant}"
    as_they_are = (ours.dtype.is_integer() and theirs.dtype.is_integer()) or (
        ours.dtype.is_temporal() and theirs.dtype.is_temporal()
    )
    return f"{ours.alias} = {theirs.alias}" if as_they_are else f"{ours.text} = {theirs.text}"
