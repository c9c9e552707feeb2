"""What each section of the report shows."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from evalspec.phrases import counted, figure, metric_name
from evalspec.render.report import charts, tables
from evalspec.render.report.charts import GREY, INK, Bar, Chart, Series
from evalspec.render.report.tables import Table
from evalspec.scorecard.model import MetricFacts, Scorecard, SlicingFacts, Summary, Trend

MOST_BARS = 20
MOST_CHARTED_SLICINGS = 12
MOST_RUNS = 120
ORDERED = (["horizon"], ["size_decile"])
PALE = "#b8c2cc"
BIAS = "Bias: above 0 is too high"


class Section(NamedTuple):
    title: str
    text: str
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()


def sections(card: Scorecard, past: Sequence[Summary]) -> Iterator[Section]:
    yield _models(card)
    yield from _costs(card)
    yield from _over_time(card)
    for index, slicing in enumerate(card.slicings):
        yield _slicing(card, slicing, is_charted=index < MOST_CHARTED_SLICINGS)
    yield from _calibration(card)
    yield from _past_runs(card, past)


def _colours(card: Summary) -> dict[str, str]:
    """The best models are drawn, each in one colour throughout. The tables have them all."""
    return dict(zip(card.ranking, charts.COLOURS, strict=False))


def _by_model(card: Summary, values: Callable[[str], charts.Values]) -> list[Series]:
    return [Series(tables.label(name), c, values(name)) for name, c in _colours(card).items()]


def _percent(value: float) -> str:
    return f"{_number(value * 100)}%"


def _number(value: float) -> str:
    for size, letter in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e4, "k")):
        if size <= abs(value) < 1e15:
            return figure(value / (1e3 if letter == "k" else size)) + letter
    return figure(value)


def _format(metric: MetricFacts) -> charts.Format:
    return _percent if metric.unit == "percent" else _number


def _title(card: Summary, metric: MetricFacts) -> str:
    currency = card.costs.currency if card.costs and metric.unit == "cost" else None
    ways = {
        "low": ": lower is better",
        "high": ": higher is better",
        "zero": ": above 0 is too high",
    }
    money = f" in {currency}" if currency else ""
    return f"{metric_name(metric.name)}{money}{ways.get(metric.best or '', '')}"


def _models(card: Scorecard) -> Section:
    colours, drawn = _colours(card), []
    scores = {(each.model, each.metric): each for each in card.scores if not each.slice}
    baselines = [each.model for each in scores.values() if each.role == "baseline"]
    names = list(dict.fromkeys([*card.ranking[:MOST_BARS], *baselines]))
    for metric in card.metrics:
        bars = [
            Bar(name, colours.get(name, PALE), score.value, score.low, score.high)
            for name in names
            if (score := scores[name, metric.name]).value is not None
        ]
        if bars and (metric.name == card.headline or metric.id == "cost"):
            drawn.append(charts.intervals(_title(card, metric), bars, _format(metric)))
    text = "The thin lines are intervals. " * (card.intervals.count >= 3)
    if card.reference:
        text += "Skill is the share of a rival's error that a model removes. "
        text += f"The first table's rival is {card.reference}."
    if len({each.n for each in card.overall}) > 1:
        text += (
            " The models were scored on different rows, so their own scores do not rank them."
            " The second table compares each pair on the rows that both have."
        )
    shown = [tables.overall(card), tables.comparisons(card)]
    return Section("Models against baselines", text, drawn, [each for each in shown if each.rows])


def _costs(card: Scorecard) -> Iterator[Section]:
    costs = card.costs
    if costs is None:
        return
    drawn = []
    if costs.curve:
        shapes = [Series("Your costs", charts.COLOURS[-1], [point.cost for point in costs.curve])]
        if costs.curve[0].headline is not None and card.metrics[0].aims_at != "costs":
            assumed = [point.headline for point in costs.curve]
            shapes.append(Series(f"What {metric_name(card.headline)} assumes", INK, assumed, True))
        ticks = {-0.5: "50% low", -0.2: "20% low", 0: "exact", 0.2: "20% high", 0.5: "50% high"}
        title = "Cost of a miss, where 20% on the cheaper side is 1"
        drawn.append(charts.curves(title, [p.miss for p in costs.curve], shapes, _number, ticks))
    if split := costs.split[:MOST_BARS]:
        sides = [
            Series("From too low", charts.COLOURS[-1], [each.low for each in split]),
            Series("From too high", GREY, [each.high for each in split]),
        ]
        title = f"Cost per row{f' in {costs.currency}' if costs.currency else ''}, by side"
        drawn.append(charts.bars(title, [each.model for each in split], sides, _number))
    yield Section("What a miss costs", costs.in_words, drawn)


def _over_time(card: Scorecard) -> Iterator[Section]:
    trends = {trend.model: trend for trend in card.trends if trend.model in _colours(card)}
    times = sorted({time for trend in trends.values() for time in trend.times}, key=_in_time)
    if len(times) < 2:
        return

    def along(trend: Trend, field: str) -> charts.Values:
        return list(map(dict(zip(trend.times, getattr(trend, field), strict=True)).get, times))

    def of(field: str) -> list[Series]:
        return _by_model(card, lambda name: along(trends[name], field))

    leader = trends[card.leader]
    actuals = [Series("Actual", INK, along(leader, "actual"))]
    actuals += [  # Models that are scored on their own rows have their own actuals.
        Series(f"Actual on the rows of {each.name}", each.colour, each.values, True)
        for each in of("actual")
        if each.values != actuals[0].values
    ]
    amounts = "Actual and forecast, " + ("mean per row" if leader.is_mean else "in total")
    drawn = [
        charts.lines(amounts, times, [*actuals, *of("forecast")], _number),
        charts.lines("Error (WMAPE)", times, of("wmape"), _percent),
        charts.lines(BIAS, times, of("relative_bias"), _percent),
    ]
    why = "These are means, since a time can be forecast from several cutoffs."
    yield Section("Over time", why * leader.is_mean, drawn)


def _in_time(time: str) -> tuple[int, str]:
    return (int(time), "") if time.removeprefix("-").isdecimal() else (0, time)


def _slicing(card: Scorecard, slicing: SlicingFacts, *, is_charted: bool) -> Section:
    facts = {(group.model, *group.slice.values()): group for group in slicing.groups}
    keys, notes = list(dict.fromkeys(key[1:] for key in facts)), [slicing.note]
    is_ordered = slicing.names in ORDERED and slicing.kept == slicing.count
    if slicing.names == ["size_decile"]:
        notes.append("From the smallest tenth (1) to the largest (10).")
    if not is_ordered and len(keys) > MOST_BARS and is_charted:
        keys = [tuple(group.values()) for group in slicing.worst]
        notes.append(f"The charts show the {len(keys)} groups where {card.leader} loses the most.")
    labels = [", ".join(map(tables.label, key)) for key in keys]

    def chart(title: str, field: str, show: charts.Format) -> Chart:
        series = _by_model(card, lambda name: [getattr(facts[name, *key], field) for key in keys])
        return (charts.lines if is_ordered else charts.bars)(title, labels, series, show)

    headline = card.metrics[0]
    wanted = [(_title(card, headline), "headline", _format(headline))]
    wanted.append((BIAS, "relative_bias", _percent))
    return Section(
        f"By {' and '.join(slicing.names)}",
        " ".join(filter(None, notes)),
        [chart(*each) for each in wanted if is_charted],
        [tables.groups(card, slicing)],
    )


def _calibration(card: Scorecard) -> Iterator[Section]:
    if not card.calibration:
        return
    shares = {(each.model, each.level): each for each in card.calibration}
    levels = sorted({0, 1, *(level for _, level in shares)})

    def chart(title: str, field: str) -> Chart:
        def values(name: str) -> charts.Values:
            return [getattr(shares.get((name, level)), field, None) for level in levels]

        drawn = [each for each in _by_model(card, values) if {*each.values} != {None}]
        ticks = {step / 4: _percent(step / 4) for step in range(5)}
        ideal = Series("Calibrated", GREY, levels, True)
        return charts.curves(title, levels, [ideal, *drawn], _percent, ticks)

    yield Section(
        "Calibration",
        "A quantile is calibrated when its level lies between the share of actuals below it and "
        "the share at or below it. The two differ when actuals tie with it, as zeros do.",
        [
            chart("Share of actuals below each quantile", "below"),
            chart("Share at or below each quantile", "at_or_below"),
        ],
        [tables.calibration(card)],
    )


def _past_runs(card: Scorecard, past: Sequence[Summary]) -> Iterator[Section]:
    alike = [run for run in past if run.run.spec_hash == card.run.spec_hash]
    runs, notes = alike[-MOST_RUNS:], list(card.since_last_run)
    if unlike := len(past) - len(alike):
        notes.append(f"Left out: {counted(unlike, 'run')} of a spec that scored differently.")
    if len(runs) < len(alike):
        notes.append(f"These are the last {len(runs)} of {len(alike):,} runs.")
    if len(runs) < 2:
        yield Section("Past runs", " ".join([*notes, "A trend shows from the second stored run."]))
        return
    facts = [{each.model: each for each in run.overall} for run in runs]
    ends = [str(run.window.end) if run.window else run.run.as_of for run in runs]
    notes += ["Each run is drawn at its last scored time."] * bool(card.window)

    def chart(title: str, field: str, show: charts.Format) -> Chart:
        series = _by_model(card, lambda name: [getattr(f.get(name), field, None) for f in facts])
        return charts.lines(title, ends, series, show)

    headline = card.metrics[0]
    drawn = [
        chart(_title(card, headline), "headline", _format(headline)),
        chart(BIAS, "relative_bias", _percent),
    ]
    yield Section("Past runs", " ".join(notes), drawn, [tables.runs(card, runs)])
