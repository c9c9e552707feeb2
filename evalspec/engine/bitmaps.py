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


class Bitmaps:
    """One cheap pass, which keeps the slots that each series fills. Nothing waits for it."""

    def __init__(self, session: Session, rows: str, series: Sequence[Value], slot: str) -> None:
        self._session, self._series = session, series
        word, bit = word_and_bit(slot)
        keys = [value.alias for value in series]
        by_word = ", ".join([*keys, "word"])
        self._words = session.keep(
            f"SELECT {by_word}, count(*) AS n, bit_or(flag) AS flags "
            f"FROM ({sql.extend(rows, {'word': word, 'flag': bit})}) AS r GROUP BY {by_word}"
        )
        lowest = "(flags & -flags)"
        start = f"word * {BITS} + bit_count({lowest} - 1)"
        facts = {
            "is_shared": "bool_or(n > bit_count(flags))",
            "is_broken": f"bool_or(((flags + {lowest}) & flags) <> 0)",
            "start": f"min({start})",
            "stop": f"max({start} + n)",
            "n": "sum(n)",
        }
        listed = sql.listed(dict(zip(keys, keys, strict=True)) | facts)
        # One row for each way that a series' key is written.
        self.keys = session.keep(f"SELECT {listed} FROM ({self._words}) AS b{_grouped(keys)}")

    def may_repeat(self) -> bool:
        """Whether two rows share a slot. Raises if a series' key is missing."""
        session, series = self._session, self._series
        flaws = {
            "shared": "is_shared",
            "blank": sql.any_of(f"{value.text} IS NULL" for value in series),
            "untidy": sql.any_of(f"{v.text} <> CAST({v.alias} AS VARCHAR)" for v in series),
        }
        found = sql.listed({name: f"bool_or({flaw})" for name, flaw in flaws.items()})
        shared, is_blank, is_untidy = session.row(f"SELECT {found} FROM ({self.keys}) AS k")
        for value in series if is_blank else ():
            if row := value.table.first(session, f"{value.text} IS NULL"):
                raise DataError(
                    f"{value.table.place(row)}: the series key {value.name!r} is missing. "
                    "Fill it in, or drop such rows with `where`."
                )
        if shared or not is_untidy:
            return bool(shared)
        # One series may be written in two ways, and then has two bitmaps.
        by_word = _grouped([*(value.text for value in series), "word"])
        overlaps = "sum(n) > bit_count(bit_or(flags))"
        return session.has_rows(f"SELECT word FROM ({self._words}) AS b{by_word} HAVING {overlaps}")

    def all_filled(self, series_count: str) -> bool:
        """Whether each series fills every slot that any does, given that no two rows share one."""
        words = f"SELECT sum(n) AS n, bit_count(bit_or(flags)) AS slots FROM ({self._words}) AS b"
        query = f"SELECT sum(n) = sum(slots) * ({series_count}) FROM ({words} GROUP BY word) AS w"
        return bool(self._session.row(query)[0])

    def has_gaps(self) -> bool:
        """Whether a series lacks a slot between its first and its last."""
        by_series = _grouped([value.text for value in self._series])
        gappy = "bool_or(is_broken) OR max(stop) - min(start) <> sum(n)"
        query = f"SELECT count(*) AS ways FROM ({self.keys}) AS k{by_series} HAVING {gappy}"
        return self._session.has_rows(query)


def _grouped(keys: Sequence[str]) -> str:
    return f" GROUP BY {', '.join(keys)}" if keys else ""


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
