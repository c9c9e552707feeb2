"""Student's t for whole degrees of freedom. SciPy takes longer to import than a small run."""

import math
from functools import cache
from statistics import NormalDist

import polars as pl

EXACT_UP_TO = 200


def central(t: float, freedom: int) -> float:
    """The chance of a value between -t and t, by the finite series in cosines."""
    angle = math.atan(t / math.sqrt(freedom))
    odd = freedom % 2
    term, total = (math.cos(angle) if odd else 1.0), 0.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    series = math.sin(angle) * total
    return (angle + series) * 2 / math.pi if odd else series


def tail(t: float, freedom: int) -> float:
    """The chance of a value above t. Past the exact range it errs on the high side."""
    return max((1 - central(t, min(freedom, EXACT_UP_TO))) / 2, 0)


@cache
def critical(confidence: float, freedom: int) -> float:
    """The t that a central interval of this confidence ends at."""
    if freedom > EXACT_UP_TO:
        z = NormalDist().inv_cdf((1 + confidence) / 2)
        # The Cornish-Fisher expansion.
        terms = (
            (z**3 + z) / 4,
            (5 * z**5 + 16 * z**3 + 3 * z) / 96,
            (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        )
        return z + sum(term / freedom**power for power, term in enumerate(terms, 1))
    low, high = 0.0, math.pi / 2
    for _ in range(52):
        middle = (low + high) / 2
        inside = central(math.tan(middle) * math.sqrt(freedom), freedom)
        low, high = (middle, high) if inside < confidence else (low, middle)
    return math.tan(low) * math.sqrt(freedom)


def criticals(confidence: float, freedoms: pl.Series) -> pl.Series:
    distinct = freedoms.unique().drop_nulls()
    values = pl.Series([critical(confidence, each) for each in distinct], dtype=pl.Float64)
    return freedoms.replace_strict(distinct, values, default=None, return_dtype=pl.Float64)


def tails(ts: pl.Series, freedoms: pl.Series) -> pl.Series:
    """`tail` for many values. Three digits of t are plenty, and leave few distinct ones."""
    pairs = pl.DataFrame({"t": ts.round_sig_figs(3), "freedom": freedoms})
    distinct = pairs.unique()
    chances = pl.Series("p", [tail(*pair) for pair in distinct.iter_rows()], dtype=pl.Float64)
    return pairs.join(distinct.with_columns(chances), on=pairs.columns, maintain_order="left")["p"]
