"""One bit for each row of a series: the cheap way to see repeats, gaps and full panels.

A row's bit is at its slot: its step, or its cutoff and horizon packed into one number.
"""

import math
from collections.abc import Sequence

import polars as pl

from evalspec.engine import sql
from evalspec.engine.session import Session
from evalspec.engine.tables import Value
from evalspec.errors import DataError

BITS = 62


def word_and_bit(position: str) -> tuple[str, str]:
    """SQL for the word that a whole number from 0 falls in, and its bit there."""
    return f"({position} // {BITS})", f"(CAST(1 AS BIGINT) << CAST({position} % {BITS} AS INT))"


def filled_slots(session: Session, rows: str, series: Sequence[Value], slot: str) -> str:
    """One cheap pass, which keeps a bitmap of the slots that each series fills."""
    word, bit = word_and_bit(slot)
    keys = "".join(f"{value.alias}, " for value in series)
    return session.keep(
        f"SELECT {keys}word, count(*) AS n, bit_or(flag) AS flags "
        f"FROM ({sql.extend(rows, {'word': word, 'flag': bit})}) AS r GROUP BY {keys}word"
    )


def may_repeat(session: Session, bitmaps: str, series: Sequence[Value]) -> bool:
    """Whether two rows share a slot. Raises if a series' key is missing."""
    flaws = {
        "shared": "n > bit_count(flags)",
        "blank": sql.any_of(f"{value.text} IS NULL" for value in series),
        "untidy": sql.any_of(f"{v.text} <> CAST({v.alias} AS VARCHAR)" for v in series),
    }
    found = sql.listed({name: f"bool_or({flaw})" for name, flaw in flaws.items()})
    shared, is_blank, is_untidy = session.fetch(f"SELECT {found} FROM ({bitmaps}) AS b").row(0)
    for value in series if is_blank else ():
        if row := value.table.first(session, f"{value.text} IS NULL"):
            raise DataError(
                f"{value.table.place(row)}: the series key {value.name!r} is missing. "
                "Fill it in, or drop such rows with `where`."
            )
    if shared or not is_untidy:
        return bool(shared)
    # One series may be written in two ways, and then has two bitmaps.
    keys = ", ".join(value.text for value in series)
    by_word = f"GROUP BY {keys}, word HAVING sum(n) > bit_count(bit_or(flags))"
    return not session.fetch(f"SELECT word FROM ({bitmaps}) AS b {by_word} LIMIT 1").is_empty()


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
    grouped = f" GROUP BY {', '.join(value.text for value in series)}" if series else ""
    gappy = "bool_or(is_broken) OR max(start + n) - min(start) <> sum(n)"
    query = f"SELECT count(*) FROM ({sql.extend(bitmaps, runs)}) AS b{grouped} HAVING {gappy}"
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
