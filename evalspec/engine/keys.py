"""Compares rows by their keys, and words the errors for keys that repeat or never match."""

from collections.abc import Mapping, Sequence
from typing import Any

from evalspec.engine.session import Session
from evalspec.engine.tables import Bound, Value
from evalspec.errors import DataError
from evalspec.sources.table import ParquetFiles


def spelt(row: Mapping[str, Any], values: Sequence[Value]) -> str:
    """A row's key, for a message."""

    def show(cell: object) -> str:
        text = str(cell).removesuffix(" 00:00:00")
        return repr(text) if isinstance(cell, str) else text.removesuffix(".0")

    return ", ".join(f"{value.name} = {show(row[value.alias])}" for value in values)


def identity(value: Value) -> str:
    """SQL that is equal for two rows when they have the same key."""
    return value.instant or value.operand


def refuse_repeats(session: Session, rows: str, key: Sequence[Value], advice: str) -> None:
    aliases = ", ".join(f"min({value.alias}) AS {value.alias}" for value in key)
    ends = (f"{f}(file_number * {2**40} + position) AS at_{f}" for f in ("min", "max"))
    found = session.fetch(
        f"SELECT {aliases}, {', '.join(ends)}, count(*) AS times FROM ({rows}) AS r "
        f"GROUP BY {', '.join(map(identity, key))} HAVING count(*) > 1 ORDER BY at_min LIMIT 1"
    )
    for row in found.iter_rows(named=True):
        table = key[0].table
        first, last = (_place(table, row[end]) for end in ("at_min", "at_max"))
        raise DataError(
            f"{last}: {spelt(row, key)} is there {row['times']:,} times, first at {first}. {advice}"
        )


def _place(table: Bound, combined: int) -> str:
    if not isinstance(table.rows.content, ParquetFiles):
        return table.place({"position": combined})
    return table.place({"file_number": combined >> 40, "position": combined % 2**40})


def no_match(session: Session, sides: Sequence[tuple[str, Sequence[Value]]]) -> DataError:
    """The error for two tables that share no key, with examples from each."""
    examples = []
    for rows, key in sides:
        aliases = ", ".join(value.alias for value in key)
        some = session.fetch(
            f"SELECT DISTINCT {aliases} FROM ({rows}) AS r ORDER BY {aliases} LIMIT 3"
        )
        shown = "; ".join(spelt(row, key) for row in some.iter_rows(named=True)) or "no rows"
        examples.append(f"{key[0].table.label} has {shown}")
    return DataError(
        f"The keys of two tables do not match at all: {examples[0]}, but {examples[1]}. Keys are "
        "text as written, so 00123 is not 123. Write them alike, under `columns` if need be."
    )
