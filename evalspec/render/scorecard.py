"""The scorecard as a page. Its limits keep it within a pull request comment."""

from collections.abc import Iterator
from itertools import pairwise

from evalspec.phrases import amount, chosen_percent, counted, lean, metric_name, percent
from evalspec.render.document import Block, Heading, Item, Paragraph, Table, as_markdown, as_text
from evalspec.render.findings import finding_blocks
from evalspec.scorecard.model import GroupFacts, MetricFacts, Scorecard, SlicingFacts, Summary

MOST_CHARACTERS = 65_000  # GitHub refuses a comment of over 65,536.
LONGEST_SENTENCES = 1500
MOST_FORECASTS = 25
MOST_METRICS = 20
METRICS_A_TABLE = 5
MOST_SLICINGS = 15
MOST_GATES = 30
LONGEST_LABEL = 40
CUT = Paragraph("The rest of this section does not fit here. The JSON has it all.")
REASONS = {
    "outside_window": "outside the window",
    "history": "earlier than every forecast",
    "superseded": "superseded by a newer forecast",
    "no_actual": "with no actual",
    "no_prediction": "with no prediction",
}


def markdown(card: Scorecard) -> str:
    """While it is too long for a comment, its longest section loses its last block."""
    parts = [[*opening(card)], [*findings(card)], *([*section(card)] for section in SECTIONS)]
    sections = [[*map(_clipped, part)] for part in parts if part]
    sizes = [len(as_markdown(section).encode()) for section in sections]
    while sum(sizes) > MOST_CHARACTERS:
        longest = sizes.index(max(sizes))
        sections[longest] = _cut(sections[longest])
        sizes[longest] = len(as_markdown(sections[longest]).encode())
    return as_markdown(block for section in sections for block in section)


def _clipped(block: Block) -> Block:
    if isinstance(block, Paragraph | Item) and len(block.text) > LONGEST_SENTENCES:
        return block._replace(text=f"{block.text[:LONGEST_SENTENCES]}...")
    return block


def _cut(section: list[Block]) -> list[Block]:
    return [*[block for block in section if block is not CUT][:-1], CUT]


def text(card: Scorecard) -> str:
    return as_text(page(card))


def page(card: Scorecard) -> list[Block]:
    return [*opening(card), *findings(card), *results(card)]


def opening(card: Scorecard) -> Iterator[Block]:
    span = f", {card.window.start} to {card.window.end}" if card.window else ""
    yield Heading(f"{card.name}{span}", 1)
    yield Paragraph(card.verdict)
    if failed := sum(not gate.passed for gate in card.gates):
        yield Paragraph(f"{failed} of {counted(len(card.gates), 'gate')} failed.")


def findings(card: Scorecard, file: str | None = None) -> Iterator[Block]:
    if card.findings:
        yield Heading("Findings")
        yield from finding_blocks(card.findings, file)


def results(card: Scorecard) -> Iterator[Block]:
    for section in SECTIONS:
        yield from section(card)


def shown(card: Summary, metric: MetricFacts, value: float | None) -> str:
    """A score with its unit, and with its side if it is a bias."""
    if value is None:
        return "undefined"
    if metric.best == "zero":
        return lean(value, metric.unit)
    return amount(value, metric.unit, card.costs.currency if card.costs else None)


def rows_in_words(card: Summary) -> str:
    rows = card.rows
    reasons = ", ".join(
        f"{n:,} {REASONS.get(reason, reason)}" for reason, n in rows.left_out.items()
    )
    left_out = f" Left out: {reasons}." if reasons else ""
    return f"{rows.scored:,} of {counted(rows.read, 'row')} scored.{left_out}"


def intervals_in_words(card: Scorecard) -> str:
    intervals = card.intervals
    noun = {"times": "block", "rows": "row", "series": "series"}[intervals.blocks]
    blocks = counted(intervals.count, noun)
    if length := intervals.length:
        blocks += f" of {length}{' in `time`' * length.isdigit()}"
    if intervals.count < 3:
        return f"There are no intervals: they need 3 blocks, and the data gives {blocks}."
    return f"The {_confidence(card)} intervals come from how the errors vary over {blocks}."


def total_costs(card: Scorecard, slicing: SlicingFacts) -> dict[tuple[str | None, ...], float]:
    """By model and then group, if `total_cost` is scored beside the headline."""
    if not any(metric.id == "total_cost" for metric in card.metrics[1:]):
        return {}
    return {
        (each.model, *each.slice.values()): each.value
        for each in card.scores
        if each.metric_id == "total_cost" and each.value is not None
        if [*each.slice] == slicing.names
    }


def money(card: Summary, value: float | None) -> str:
    currency = card.costs.currency if card.costs else None
    return "" if value is None else amount(value, "cost", currency)


def _confidence(card: Scorecard) -> str:
    return chosen_percent(card.intervals.confidence)


def _short(label: str | None) -> str:
    if label is None:
        return "(missing)"
    return label if len(label) <= LONGEST_LABEL else f"{label[: LONGEST_LABEL - 3]}..."


def _gates(card: Scorecard) -> Iterator[Block]:
    if card.gates:
        yield Heading("Gates")
    for gate in sorted(card.gates, key=lambda gate: gate.passed)[:MOST_GATES]:
        yield Item(
            "Passed:" if gate.passed else "FAILED:",
            f"{gate.description}. {gate.reason or ''}".strip(),
        )
    if len(card.gates) > MOST_GATES:
        yield Paragraph(f"The JSON has {len(card.gates) - MOST_GATES} more gates.")


def _changes(card: Scorecard) -> Iterator[Block]:
    if card.since_last_run:
        yield Heading("Since the last run")
        yield from (Item("", change) for change in card.since_last_run)


def _overall(card: Scorecard) -> Iterator[Block]:
    scores = {(each.model, each.metric): each for each in card.scores if not each.slice}
    headline, *others = card.metrics
    roles = {model: each.role for (model, _), each in scores.items()}
    every = [*card.ranking, *(name for name in roles if name not in card.ranking)]
    names = {
        name: _short(name) + " (baseline)" * (roles[name] == "baseline" or name == card.reference)
        for index, name in enumerate(every)
        if index < MOST_FORECASTS or name == card.reference
    }

    rows = [
        [
            label,
            f"{score.n:,}",
            shown(card, headline, score.value),
            _between(score.low, score.high, headline.unit, is_bias=headline.best == "zero"),
            "" if score.skill is None else percent(score.skill),
            _between(score.skill_low, score.skill_high, "percent"),
        ]
        for name, label in names.items()
        for score in [scores[name, headline.name]]
    ]
    yield Heading("Overall")
    name, interval = _short(metric_name(headline.name)), f"{_confidence(card)} interval"
    yield _without_blank_columns(["Model", "Rows", name, interval, "Skill", interval], rows)
    for start in range(0, min(len(others), MOST_METRICS), METRICS_A_TABLE):
        some = others[start : start + METRICS_A_TABLE]
        yield Table(
            ["Model", *(_short(metric_name(metric.name)) for metric in some)],
            [
                [label, *(shown(card, m, scores[name, m.name].value) for m in some)]
                for name, label in names.items()
            ],
        )
    reasons: dict[tuple[str, str], list[str]] = {}
    for each in scores.values():
        if each.undefined and each.model in names:
            reasons.setdefault((each.metric, each.undefined), []).append(_short(each.model))
    for (metric, reason), models in list(reasons.items())[:MOST_METRICS]:
        whose = f" for {', '.join(models)}" * (len(models) < len(names))
        yield Item("", f"{metric_name(metric)} is undefined{whose}: {reason}.")
    if len(names) < len(every) or len(others) > MOST_METRICS:
        yield Paragraph("The JSON has more models or metrics than fit here.")


def _ranking(card: Scorecard) -> Iterator[Block]:
    """Each model against the next, where the verdict and the overall table leave that open."""
    own_rows = {each.n for each in card.overall}
    if len(card.ranking) < 3 and len(own_rows) < 2:
        return
    duels = {
        (each.model, each.against): each
        for each in card.comparisons
        if not each.slice and each.metric == card.headline
    }
    headline = card.metrics[0]
    rows = [
        [
            *map(_short, pair),
            f"{duel.n:,}",
            *(shown(card, headline, value) for value in (duel.value, duel.against_value)),
            "" if duel.skill is None else percent(duel.skill),
            _between(duel.low, duel.high, "percent"),
        ]
        for pair in pairwise(card.ranking[:MOST_FORECASTS])
        if (duel := duels.get(pair))
    ]
    if rows and headline.best:
        yield Heading("Each model against the next")
        name, interval = _short(metric_name(headline.name)), f"{_confidence(card)} interval"
        header = ["Model", "Next", "Shared rows", name, "Next's", "Lead", interval]
        yield _without_blank_columns(header, rows)._replace(labels=2)


def _between(low: float | None, high: float | None, unit: str, *, is_bias: bool = False) -> str:
    end = lean if is_bias else amount
    return "" if low is None or high is None else f"{end(low, unit)} to {end(high, unit)}"


def _without_blank_columns(header: list[str], rows: list[list[str]]) -> Table:
    kept = [index for index in range(len(header)) if any(row[index] for row in rows)]
    return Table(
        [header[index] for index in kept], [[row[index] for index in kept] for row in rows]
    )


def _costs(card: Scorecard) -> Iterator[Block]:
    costs = card.costs
    if costs is None:
        return
    yield Heading("Costs")
    alike = [metric_name(m.name) for m in card.metrics if m.symmetric and m.best != "zero"]
    label = f" These metrics count too high and too low alike: {', '.join(alike)}."
    yield Paragraph(costs.in_words + label * bool(alike and costs.target_quantile != 0.5))
    yield Table(
        ["Cost per row", "From too high", "From too low"],
        [
            [
                _short(each.model),
                *(amount(side, "cost", costs.currency) for side in (each.high, each.low)),
            ]
            for each in costs.split[:MOST_FORECASTS]
        ],
    )


def _slicings(card: Scorecard) -> Iterator[Block]:
    if card.slicings:
        yield Heading(f"Where {_short(card.leader)} loses the most")
    for slicing in card.slicings[:MOST_SLICINGS]:
        yield _worst(card, slicing)
        if slicing.note:
            yield Paragraph(slicing.note)
    if len(card.slicings) > MOST_SLICINGS:
        yield Paragraph(f"The JSON has {len(card.slicings) - MOST_SLICINGS} more slicings.")


def _worst(card: Scorecard, slicing: SlicingFacts) -> Table:
    totals = total_costs(card, slicing)

    def cells(group: GroupFacts) -> list[str]:
        return [
            ", ".join(map(_short, group.slice.values())),
            f"{group.n:,}",
            shown(card, card.metrics[0], group.headline),
            "" if group.skill is None else percent(group.skill),
            "" if group.relative_bias is None else lean(group.relative_bias),
            "" if group.share_of_loss is None else percent(group.share_of_loss),
            money(card, totals.get((group.model, *group.slice.values()))),
            group.cheaper_if or "",
        ]

    facts = {(*g.slice.values(),): g for g in slicing.groups if g.model == card.leader}
    some = f" ({len(slicing.worst)} of {slicing.count:,})" * (slicing.count > len(slicing.worst))
    header = [
        ", ".join(map(_short, slicing.names)) + some,
        "Rows",
        _short(metric_name(card.headline)),
        "Skill",
        "Bias",
    ]
    header += [f"Share of {'cost' if card.costs else 'error'}", "total_cost", "Cheaper if"]
    return _without_blank_columns(
        header, [cells(facts[*group.values(),]) for group in slicing.worst]
    )


def _method(card: Scorecard) -> Iterator[Block]:
    yield Heading("Rows and method")
    lines = [rows_in_words(card), intervals_in_words(card), *card.notes[:MOST_GATES]]
    if card.reference:
        skill = "Skill is the share of the baseline's error that a model removes."
        lines.insert(1, f"{skill} The baseline is {card.reference}.")
    yield from (Item("", line) for line in filter(None, [card.spec.get("description"), *lines]))


SECTIONS = (_gates, _changes, _overall, _ranking, _costs, _slicings, _method)
