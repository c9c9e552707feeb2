"""The slots that each series fills: the cheap way to see repeats, gaps and full panels.

A row's slot is its step, or its cutoff and horizon packed into one number.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import polars as pl

from evalspec.engine import sql
from evalspec.engine.session import Session
from evalspec.engine.tables import Value
from evalspec.errors import DataError

BITS = 62


def word_and_bit(position: str) -> tuple[str, str]:
    """SQL for the word that a whole number from 0 falls in, and its bit there."""
    return f"({position} // {BITS})", f"(CAST(1 AS BIGINT) << CAST({position} % {BITS} AS INT))"


class _Facts(NamedTuple):
    keys: int
    runs: int
    are_alike: bool  # In their first and last slot.
    any_blank: bool
    any_untidy: bool


class Slots:
    """`keys` has a row for each way that a series' key is written. Nothing waits for the runner.

    Most series are runs, which fill each slot from their first to their last once. The others
    take a second pass, for a bit at each of their slots.
    """

    def __init__(self, session: Session, rows: str, series: Sequence[Value], slot: str) -> None:
        self._session, self._series = session, series
        names = [value.alias for value in series]
        rows = sql.extend(rows, {"slot": f"CAST({slot} AS BIGINT)"})
        # The hashes cancel along a run, and only there, but for a chance of one in 2^64.
        links = "bit_xor(xor(hash(slot), hash(slot + 1)))"
        ends = {"n": "count(*)", "start": "min(slot)", "stop": "max(slot) + 1", "links": links}
        is_run = "n = stop - start AND links = xor(hash(start), hash(stop))"
        self.keys = session.keep(sql.extend(_grouped(rows, names, ends), {"is_run": is_run}))
        self._rows, self.words = rows, cache(self._words)

    def _words(self) -> str:
        """The bits of the series that are not runs. If there is none, no row is read."""
        names, (word, bit) = [value.alias for value in self._series], word_and_bit("slot")
        same = sql.all_of(f"r.{name} = k.{name}" for name in names)
        others = sql.only(self.keys, "NOT is_run")
        rows = f"SELECT r.* FROM ({self._rows}) AS r JOIN ({others}) AS k ON {same}"
        rows = sql.extend(rows, {"word": word, "flag": bit})
        counts = {"n": "count(*)", "flags": "bit_or(flag)"}
        return self._session.keep(_grouped(rows, [*names, "word"], counts))

    @cached_property
    def _facts(self) -> _Facts:
        blank = sql.any_of(f"{value.text} IS NULL" for value in self._series)
        untidy = sql.any_of(f"{v.text} <> CAST({v.alias} AS VARCHAR)" for v in self._series)
        facts = {
            "keys": "count(*)",
            "runs": "count(CASE WHEN is_run THEN 1 END)",
            "are_alike": "min(start) = max(start) AND min(stop) = max(stop)",
            "any_blank": f"bool_or({blank})",
            "any_untidy": f"bool_or({untidy})",
        }
        return _Facts(*self._session.row(_grouped(self.keys, [], facts)))

    def refuse_blank_keys(self) -> None:
        for value in self._series if self._facts.any_blank else ():
            if row := value.table.first(self._session, f"{value.text} IS NULL"):
                raise DataError(
                    f"{value.table.place(row)}: the series key {value.name!r} is missing. "
                    "Fill it in, or drop such rows with `where`."
                )

    def may_repeat(self) -> bool:
        """Whether two rows share a slot, or a series' key is written in two ways."""
        has_rows = self._session.has_rows
        if self.has_gaps and has_rows(sql.only(self.words(), "n > bit_count(flags)")):
            return True
        texts = {f"key{index}": value.text for index, value in enumerate(self._series)}
        ways = _grouped(sql.extend(self.keys, texts), [*texts], {"ways": "count(*)"})
        return bool(self._facts.any_untidy) and has_rows(sql.only(ways, "ways > 1"))

    @property
    def has_gaps(self) -> bool:
        """Whether a series lacks a slot between its first and its last, if none is repeated."""
        return self._facts.runs < self._facts.keys

    def all_filled(self, series: int) -> bool:
        """Whether that many series each fill every slot that any does, if none is repeated."""
        if self._facts.runs:
            return self._facts.runs == series and self._facts.are_alike
        words = _grouped(
            self.words(), ["word"], {"n": "sum(n)", "used": "bit_count(bit_or(flags))"}
        )
        query = f"SELECT sum(n) = sum(used) * {series} FROM ({words}) AS w"
        return bool(self._session.row(query)[0])


def _grouped(rows: str, keys: Sequence[str], aggregates: Mapping[str, str]) -> str:
    by = f" GROUP BY {', '.join(keys)}" if keys else ""
    return f"SELECT {', '.join([*keys, sql.listed(aggregates)])} FROM ({rows}) AS r{by}"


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
