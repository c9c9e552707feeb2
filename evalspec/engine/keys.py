"""Checks that keys identify rows, and numbers the series so that joins are on integers."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from evalspec.engine import sql
from evalspec.engine.session import Session
from evalspec.engine.tables import Bound, Value
from evalspec.errors import DataError
from evalspec.sources.table import ParquetFiles

BITS = 62


def bitmap(position: str) -> tuple[str, str]:
    """SQL for the word that a whole number from 0 falls in, and its bit there."""
    return f"({position} // {BITS})", f"(CAST(1 AS BIGINT) << CAST({position} % {BITS} AS INT))"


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


def survey_keys(session: Session, rows: str, series: Sequence[Value], slot: str) -> str:
    """One cheap pass, which keeps a bitmap of the slots that each series fills."""
    word, bit = bitmap(slot)
    keys = "".join(f"{value.alias}, " for value in series)
    return session.keep(
        f"SELECT {keys}word, count(*) AS n, bit_or(flag) AS flags "
        f"FROM ({sql.extend(rows, {'word': word, 'flag': bit})}) AS r GROUP BY {keys}word"
    )


def may_repeat(session: Session, bitmaps: str, series: Sequence[Value]) -> bool:
    """Whether two rows share a slot. Raises if a series' key is missing."""
    blank = sql.any_of(f"{value.text} IS NULL" for value in series)
    keys = "".join(f"{value.text}, " for value in series)
    by_word = (
        f"SELECT sum(n) > bit_count(bit_or(flags)) AS shared, bool_or({blank}) AS blank "
        f"FROM ({bitmaps}) AS b GROUP BY {keys}word"
    )
    shared, is_blank = session.fetch(
        f"SELECT bool_or(shared) AS shared, bool_or(blank) AS blank FROM ({by_word}) AS w"
    ).row(0)
    for value in series if is_blank else ():
        if row := value.table.first(session, f"{value.text} IS NULL"):
            raise DataError(
                f"{value.table.place(row)}: the series key {value.name!r} is missing. "
                "Fill it in, or drop such rows with `where`."
            )
    return bool(shared)


def all_filled(session: Session, bitmaps: str, series_count: str) -> bool:
    """Whether each series fills every slot that any does, given that no two rows share one."""
    words = f"SELECT sum(n) AS n, bit_count(bit_or(flags)) AS slots FROM ({bitmaps}) AS b"
    query = f"SELECT sum(n) = sum(slots) * ({series_count}) FROM ({words} GROUP BY word) AS w"
    return bool(session.fetch(query).item())


def has_gaps(session: Session, bitmaps: str, series: Sequence[Value]) -> bool:
    """Whether a series lacks a slot between its first and its last."""
    lowest = "(flags & -flags)"
    runs = {
        "start": f"word * {BITS} + bit_count({lowest} - 1)",
        "is_broken": f"((flags + {lowest}) & flags) <> 0",
    }
    keys = ", ".join(value.text for value in series) or "()"
    gappy = "bool_or(is_broken) OR max(start + n) - min(start) <> sum(n)"
    query = f"SELECT 1 FROM ({sql.extend(bitmaps, runs)}) AS b GROUP BY {keys} HAVING {gappy}"
    return not session.fetch(f"{query} LIMIT 1").is_empty()


def cutoff_slot(cutoffs: pl.DataFrame) -> str:
    """SQL that packs cutoffs and horizons densely, given each cutoff's `first` and `last` step."""
    known = cutoffs.drop_nulls("c").sort("c")
    if known.is_empty():
        return "t"
    least = (known["first"] - known["c"]).sort()[0]
    horizons = (known["last"] - known["c"]).sort()[-1] - least + 1
    start, gap = known["c"][0], math.gcd(*known["c"].diff().drop_nulls().unique()) or 1
    beyond = ((known["c"][-1] - start) // gap + 1) * horizons
    if beyond > 2**61:
        return "t"
    return f"coalesce((c - ({start})) // {gap} * {horizons} + t - c - ({least}), t + {beyond})"


def number_series(
    session: Session, bitmaps: Mapping[Bound, str], series: Mapping[Bound, list[Value]]
) -> dict[Bound, str]:
    """For each table, its keys as they are written, and the `sid` that all tables share."""
    texts = {
        table: {f"key{index}": value.text for index, value in enumerate(series[table])}
        for table in bitmaps
    }
    distinct = {
        table: sql.extend(
            f"SELECT DISTINCT {', '.join(v.alias for v in series[table])} FROM ({rows}) AS b",
            texts[table],
        )
        for table, rows in bitmaps.items()
    }
    keys = ", ".join(next(iter(texts.values())))
    every = " UNION ALL ".join(f"SELECT {keys} FROM ({rows}) AS d" for rows in distinct.values())
    numbered = session.keep(
        f"SELECT {keys}, CAST(row_number() OVER (ORDER BY {keys}) AS INT) AS sid "
        f"FROM (SELECT DISTINCT {keys} FROM ({every}) AS e) AS d"
    )
    return {
        table: session.keep(
            f"SELECT {', '.join(value.alias for value in series[table])}, sid "
            f"FROM ({rows}) AS d JOIN ({numbered}) AS n USING ({keys})"
        )
        for table, rows in distinct.items()
    }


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
