"""Totals rows. One is left out only when its label or gaps and its sums both show what it is."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from evalspec.sources.clutter import is_blank
from evalspec.sources.piece import mask
from evalspec.sources.table import ROW

_WORDS = (
    "(?:grand |sub-? ?|sous-|overall )?(?:total[set]?|totaal|totaux)(?: g[ée]n[ée]ral)?"
    "|sum|summe|summa|suma|somme|soma|gesamt(?:summe|ergebnis)?|zwischensumme|insgesamt|ergebnis"
    "|razem|celkem|toplam|итого|всего|合計|合计|総計|总计|小計|小计|합계"
)
_LABEL = rf"^\W*(?:{_WORDS})\W*$"
_MENTION = re.compile(rf"\b(?:{_WORDS})\b")  # `North Total`, but also `Total Care`.
_ENDS = 200  # Rows at each end that are searched for labels.
_ROUNDING = 0.002  # A report adds up its numbers before it rounds them.
_NO_CHANCE = 6  # So many numbers above a row seldom add up to it by chance.


class Totals(NamedTuple):
    """Positions of rows."""

    sure: list[int]
    doubtful: list[int]


def find_totals(frame: pl.DataFrame, numbers: Mapping[str, pl.Series]) -> Totals:
    """`frame` has every column, and `numbers` the values of the used number columns."""
    if len(frame) < 2:
        return Totals([], [])
    columns = [column for column in frame if column.name != ROW]
    others = [column for column in columns if column.name not in numbers]
    last = len(frame) - 1
    labels = _labels(columns)
    totals = _labelled(len(frame), others, numbers, labels) if labels else Totals([], [])
    if last not in labels:
        _judge_unlabelled(last, others, numbers, totals)
    return totals


def _labels(columns: list[pl.Series]) -> dict[int, str]:
    """Cells that mention a total, by position. Only a column with one near an end is searched."""
    labels: list[tuple[int, str]] = []
    for column in (column for column in columns if column.dtype == pl.String):
        ends = {*column.head(_ENDS).to_list(), *column.tail(_ENDS).to_list()}
        if _MENTION.search("\n".join(filter(None, ends)).lower()):
            words = column.unique().drop_nulls()
            words = words.filter(words.str.contains(f"(?i){_MENTION.pattern}"))
            found = column.is_in(words.implode()).arg_true()
            if len(found) * 3 <= len(column) * 2:  # Else it names what every row measures.
                labels += zip(found, column.gather(found).str.to_lowercase(), strict=True)
    return dict(sorted(labels, key=lambda label: -len(label[1])))  # A row's shortest wins.


def _labelled(
    length: int, others: list[pl.Series], numbers: Mapping[str, pl.Series], labels: dict[int, str]
) -> Totals:
    at = pl.Series(sorted(labels))
    is_labelled = mask(length, at)
    label = pl.Series([labels[position] for position in at])
    gaps = mask(len(at), [])
    for column in others:
        if not is_blank(column.filter(~is_labelled)).any():
            gaps |= is_blank(column.gather(at))
    rows = pl.DataFrame({"at": at, "label": label, "gaps": gaps}).with_columns(
        exact=label.str.contains(_LABEL),
        sums=_add_up(numbers, is_labelled, gaps),
        last=at == length - 1,
    )
    gap, exact, sums, last = map(pl.col, ("gaps", "exact", "sums", "last"))
    # A label that recurs on full rows is a series, unless every one of those rows is a sum.
    always = sums.all().over("label")
    empty = pl.all_horizontal(True, *(values.gather(at).is_null() for values in numbers.values()))
    # A mere mention counts at the foot of the table, or as one of a set of subtotals.
    in_place = exact | last | (sums.all() & (pl.len() > 1))
    sure = (exact & always) | (gap & sums & in_place) | (gap & exact & empty)
    doubtful = ~sure & (always | (exact & gap) | (last & (gap | exact) & label.is_unique()))
    return Totals(*(rows.filter(verdict)["at"].to_list() for verdict in (sure, doubtful)))


def _add_up(numbers: Mapping[str, pl.Series], is_labelled: pl.Series, gaps: pl.Series) -> pl.Series:
    """For each labelled row, whether it sums the group above it, the one below, or all rows."""
    at = is_labelled.arg_true()
    filled = matched = pl.zeros(len(at), pl.Int64, eager=True)
    counts = _groups((~is_labelled).cast(pl.Float64), at)
    for values in numbers.values():
        own = values.gather(at)
        sums = _groups(values.set(is_labelled, None).fill_null(0), at)
        close = gaps & False
        for total, count in zip(sums, counts, strict=True):
            # Without gaps, a row that equals its one neighbour shows nothing.
            close |= ((total - own).abs() <= own.abs() * _ROUNDING) & (gaps | (count > 1))
        informative = (own != 0).fill_null(False)
        filled += informative
        matched += (close & informative).fill_null(False)
    return matched >= filled.clip(1, 2)  # Not every column is summed: a price may be averaged.


def _groups(values: pl.Series, at: pl.Series) -> list[pl.Series]:
    running, whole = values.cum_sum().gather(at), values.sum()
    above = running - running.shift(1, fill_value=0)
    below = running.shift(-1, fill_value=whole) - running
    return [above, below, running * 0 + whole]


def _judge_unlabelled(
    last: int, others: list[pl.Series], numbers: Mapping[str, pl.Series], totals: Totals
) -> None:
    pairs = [(values[last], values.head(last)) for values in numbers.values() if values[last]]
    if totals.sure:
        pairs = [(own, above.scatter(totals.sure, None)) for own, above in pairs]
    misses = [(abs(float(part.sum()) / own - 1), part) for own, part in pairs]
    close = [(miss, part) for miss, part in misses if miss <= _ROUNDING]
    if not close or len(close) < min(len(pairs), 2):
        return
    blanks = map(is_blank, others)
    gaps = any(blank[last] and not blank.head(last).any() for blank in blanks)
    addends = [(part != 0).sum() for miss, part in close if gaps or miss < 1e-9]
    if min(addends, default=0) > 2 and sum(addends) >= _NO_CHANCE:
        (totals.sure if gaps else totals.doubtful).append(last)
    elif gaps and min(addends) > 1:
        totals.doubtful.append(last)
