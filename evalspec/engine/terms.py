"""Names the aggregates that a run needs, so that metrics share the ones they have in common."""

import polars as pl

from evalspec.metrics.recipe import Term
from evalspec.metrics.row import Blend

# Taken in every run, to account for the rows.
VOLUME = Term("abs(y)", weighted=False)
SUMMANDS = Term("summands", weighted=False)
FIRST, LAST = Term("t", "min", weighted=False), Term("t_last", "max", weighted=False)


class Terms:
    """The distinct aggregates to compute, each under a short name."""

    def __init__(self, *, weighted: bool) -> None:
        self._weighted = weighted
        self._names: dict[tuple[str, str], str] = {}
        self._values: dict[str, str] = {}
        self._blends: dict[str, dict[str, str]] = {}

    def name(self, term: Term) -> str:
        name = self._name(self.row_value(term), term.reduce)
        if isinstance(term.sql, Blend) and term.reduce == "sum":
            parts = term.sql.factors.items()
            self._blends[name] = {self.row_value(term._replace(sql=sql)): by for sql, by in parts}
        return name

    def blend(self, name: str) -> str | None:
        """SQL for a sum from others, if those are taken anyway."""
        parts = [(self._names.get((v, "sum")), by) for v, by in self._blends.get(name, {}).items()]
        if not parts or not all(part for part, _ in parts):
            return None
        return " + ".join(f"{by} * sum({part})" for part, by in parts)

    def product(self, one: str, other: str) -> str:
        """The sum of two terms' product on each row, for when each row is its own block."""
        factors = sorted(
            value for value in (self._values[one], self._values[other]) if value != "1"
        )
        both = " * ".join(f"({value})" for value in factors)
        return self._name(both if len(factors) == 2 else "".join(factors) or "1", "sum")

    def row_value(self, term: Term) -> str:
        if not (term.weighted and self._weighted):
            return term.sql
        if term.reduce != "sum":
            return f"CASE WHEN w > 0 THEN {term.sql} END"
        return "w" if term.sql == "1" else f"w * ({term.sql})"

    def _name(self, value: str, reduce: str) -> str:
        name = self._names.setdefault((value, reduce), f"{reduce}_{len(self._names)}")
        self._values[name] = value
        return name

    @property
    def additive(self) -> dict[str, tuple[str, str]]:
        """Those that roll up from a cube: all but medians."""
        return {name: key for key, name in self._names.items() if key[1] != "median"}


def reduction(name: str) -> pl.Expr:
    """How a term of `Terms` rolls up."""
    column = pl.col(name)
    return {"sum": column.sum, "min": column.min, "max": column.max}[name[:3]]()
