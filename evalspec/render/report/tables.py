"""The report's tables. A cell shows text, and sorts by the number behind it."""

from collections.abc import Sequence
from operator import lt
from typing import NamedTuple

from evalspec.phrases import amount, lean, metric_name, percent
from evalspec.render.scorecard import money, shown, total_costs
from evalspec.scorecard.model import Comparison, GroupFacts, Scorecard, SlicingFacts, Summary

MOST_ROWS = 6000  # Of all the slicings together. It keeps the file under 5 MB.
MOST_COMPARISONS = 500
MOST_IN_ORDER = 60  # Of more groups than this, a reader wants the costliest first.
LONGEST_LABEL = 80


class Cell(NamedTuple):
    text: str
    value: float | None = None
    hint: str | None = None


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    labels: int = 1  # How many columns at the left hold words.
    note: str | None = None


def clipped(text: str, most: int = LONGEST_LABEL) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."


def label(value: str | None) -> str:
    return "(missing)" if value is None else clipped(value)


def overall(card: Scorecard) -> Table:
    scores = {(each.model, each.metric): each for each in card.scores if not each.slice}
    roles = {model: each.role for (model, _), each in scores.items()}
    headline, rows = card.metrics[0], []
    for name in dict.fromkeys([*card.ranking, *roles]):
        first = scores[name, headline.name]
        values = [
            Cell(shown(card, metric, score.value), score.value, score.undefined)
            for metric in card.metrics
            for score in [scores[name, metric.name]]
        ]
        rows.append(
            [
                Cell(
                    label(name)
                    + " (baseline)" * (roles[name] == "baseline" or name == card.reference)
                ),
                values[0],
                _between(first.low, first.high, headline.unit),
                _share(first.skill),
                *values[1:],
                _count(first.n),
            ]
        )
    title, *others = (metric_name(metric.name) for metric in card.metrics)
    return _table(["Model", title, "Interval", "Skill", *others, "Rows"], rows)


def comparisons(card: Scorecard) -> Table:
    """Each pair of models once, from the side of the better ranked, and the best first."""
    places = {name: place for place, name in enumerate(card.ranking)}

    def pair(each: Comparison) -> tuple[int, int]:
        return places[each.model], places.get(each.against, len(places))

    found = (each for each in card.comparisons if not each.slice and each.skill is not None)
    overall = sorted((each for each in found if lt(*pair(each))), key=pair)
    rows = [
        [
            *(Cell(label(name)) for name in (each.model, each.against, metric_name(each.metric))),
            _share(each.skill),
            _between(each.low, each.high, "percent"),
            _count(each.n),
        ]
        for each in overall[:MOST_COMPARISONS]
    ]
    header = ["Model", "Against", "On", "Skill", "Interval", "Shared rows"]
    return _table(header, rows, 3, _shortened(len(rows), len(overall), "first"))


def groups(card: Scorecard, slicing: SlicingFacts) -> Table:
    kept, most = slicing.groups, MOST_ROWS // len(card.slicings)
    if len(kept) > most or slicing.count > MOST_IN_ORDER:
        kept = sorted(kept, key=lambda group: -(group.share_of_loss or 0))[:most]
    totals = total_costs(card, slicing)
    rows = [
        [
            *(Cell(label(value)) for value in group.slice.values()),
            *_facts(card, group),
            _share(group.share_of_loss),
            Cell(money(card, total), total),
            Cell(group.cheaper_if or ""),
        ]
        for group in kept
        for total in [totals.get((group.model, *group.slice.values()))]
    ]
    header = [*slicing.names, *_facts_header(card), f"Share of {'cost' if card.costs else 'error'}"]
    header += ["total_cost", "Cheaper if"]
    note = _shortened(len(kept), len(slicing.groups), "costliest")
    return _table(header, rows, len(slicing.names) + 1, note)


def calibration(card: Scorecard) -> Table:
    rows = [
        [Cell(label(each.model)), *map(_share, (each.level, each.below, each.at_or_below))]
        for each in card.calibration
    ]
    return _table(["Model", "Quantile", "Actuals below", "At or below"], rows)


def runs(card: Scorecard, past: Sequence[Summary]) -> Table:
    rows = [
        [
            Cell(run.run.as_of),
            Cell(run.run.created_at),
            *_facts(run, leader),
            Cell(f"{sum(gate.passed for gate in run.gates)} of {len(run.gates)}" * bool(run.gates)),
        ]
        for run in reversed(past)
        for leader in run.overall
        if leader.model == run.leader
    ]
    header = ["As of", "Run at", "Best model", *_facts_header(card)[1:], "Gates passed"]
    return _table(header, rows, 3)


def _facts_header(card: Summary) -> list[str]:
    return ["Model", metric_name(card.headline), "Bias", "Skill", "Rows"]


def _facts(card: Summary, group: GroupFacts) -> list[Cell]:
    bias = group.relative_bias
    return [
        Cell(label(group.model)),
        Cell(shown(card, card.metrics[0], group.headline), group.headline),
        Cell("" if bias is None else lean(bias), bias),
        _share(group.skill),
        _count(group.n),
    ]


def _count(n: int) -> Cell:
    return Cell(f"{n:,}", n)


def _share(value: float | None) -> Cell:
    return Cell("" if value is None else percent(value), value)


def _between(low: float | None, high: float | None, unit: str) -> Cell:
    if low is None or high is None:
        return Cell("")
    return Cell(f"{amount(low, unit)} to {amount(high, unit)}", low)


def _shortened(kept: int, of: int, which: str) -> str | None:
    return f"The {which} {kept:,} of {of:,} rows. The JSON has them all." if kept < of else None


def _table(
    header: list[str], rows: list[list[Cell]], labels: int = 1, note: str | None = None
) -> Table:
    filled = [i for i in range(len(header)) if i < labels or any(row[i].text for row in rows)]
    return Table([header[i] for i in filled], [[r[i] for i in filled] for r in rows], labels, note)
