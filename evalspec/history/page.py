"""A history as a page: a row for each run, then a sparkline for each model."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from evalspec.history.runs import Entry
from evalspec.phrases import counted, lean, metric_name, percent
from evalspec.render.document import Block, Heading, Paragraph, Table
from evalspec.render.scorecard import MOST_FORECASTS, shown
from evalspec.scorecard.model import GroupFacts

BARS = "▁▂▃▄▅▆▇█"
LONGEST_SPARKLINE = 60


def page(history: Sequence[Entry], model: str | None) -> Iterator[Block]:
    """The tables follow `model`, or else the latest leader."""
    latest = history[-1].run
    yield Heading(f"{latest.name}: {counted(len(history), 'run')}", 1)
    for stretch in _stretches(history):
        if stretch[0].definition_changed:
            yield Paragraph(
                "The definition changed here. Runs across this line cannot be compared."
            )
        headline = metric_name(stretch[0].run.headline)
        yield Table(
            ["As of", "Model", headline, "Skill", "Bias", "Rows", "Gates", "Findings"],
            [_row(entry, model or latest.leader) for entry in stretch],
            labels=2,
        )
    recent = history[-LONGEST_SPARKLINE:]
    yield Table(
        ["Model", f"Headline over {counted(len(recent), 'run')}"],
        [
            [name, "|".join(_sparkline(stretch, name) for stretch in _stretches(recent))]
            for name in latest.ranking[:MOST_FORECASTS]
        ],
        labels=2,
    )
    yield from _worst(_stretches(history)[-1], model or latest.leader)


def _worst(stretch: Sequence[Entry], model: str) -> Iterator[Block]:
    """The run to look into, among those of today's definition."""
    metric = stretch[-1].run.metrics[0]
    sign = {"low": 1, "high": -1}.get(metric.best or "")
    newest_of_day = {entry.run.run.as_of: entry for entry in stretch}  # As `report` chooses.
    runs = [
        (facts.headline, entry.run)
        for entry in newest_of_day.values()
        if (facts := _facts(entry, model)) and facts.headline is not None
    ]
    if sign and len({value for value, _ in runs}) > 1:
        value, run = max(runs, key=lambda pair: sign * pair[0])
        yield Paragraph(
            f"The worst run of {model} is as of {run.run.as_of}: {metric_name(metric.name)} is "
            f"{shown(run, metric, value)}. To see why, pass `--as-of {run.run.as_of}` to "
            "`evalspec report`."
        )


def _stretches(history: Sequence[Entry]) -> list[list[Entry]]:
    return [list(runs) for _, runs in groupby(history, lambda entry: entry.run.run.spec_hash)]


def _facts(entry: Entry, model: str) -> GroupFacts | None:
    return next((each for each in entry.run.overall if each.model == model), None)


def _row(entry: Entry, model: str) -> list[str]:
    run, failed, warnings = entry.run, len(entry.failed_gates), len(entry.warnings)
    facts = _facts(entry, model) or _facts(entry, run.leader) or run.overall[0]
    gates = f"{failed} of {len(run.gates)} FAILED" if failed else f"{len(run.gates)} passed"
    return [
        run.run.as_of,
        facts.model,
        shown(run, run.metrics[0], facts.headline),
        "" if facts.skill is None else percent(facts.skill),
        "" if facts.relative_bias is None else lean(facts.relative_bias),
        f"{run.rows.scored:,}",
        gates if run.gates else "none",
        str(len(run.findings)) + f" ({counted(warnings, 'warning')})" * bool(warnings),
    ]


def _sparkline(stretch: Sequence[Entry], model: str) -> str:
    """Each definition has its own scale. A dot is a run with no value."""
    values = [facts.headline if (facts := _facts(entry, model)) else None for entry in stretch]
    known = [value for value in values if value is not None]
    low, high = min(known, default=0), max(known, default=0)

    def bar(value: float) -> str:
        return BARS[round((value - low) / (high - low) * 7) if high > low else 3]

    return "".join("·" if value is None else bar(value) for value in values)
