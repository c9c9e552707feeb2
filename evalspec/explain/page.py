"""An explanation, in words and tables."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from evalspec.explain.model import Explanation, Outcomes, Training
from evalspec.phrases import amount, counted, figure, lean, metric_name, percent
from evalspec.render.document import Block, Heading, Item, Paragraph, Table

ASK = (
    "Which is right depends on your costs. What does it cost when the forecast is 20% high, and "
    "when it is 20% low? Give the answers as `costs` in a spec, or for a bare file as in "
    "--if-20pct-high 1 --if-20pct-low 3, to see the cheapest forecast and how to train for it."
)


def page(found: Explanation) -> Iterator[Block]:
    yield Heading(f"What each metric asks you to forecast for {found.actual}", 1)
    yield Paragraph("If you had to forecast one number for every row, each would pick its own.")
    yield _table(found, "Forecast", found.best_constant, found.scores)
    if within := found.within_series:
        yield Heading("Within series")
        yield Paragraph(
            f"The same, with one number for each of {counted(within.series, 'series')}."
        )
        yield _table(found, "Mean forecast", within.mean_constant, within.scores)
    if found.costs and found.training:
        yield Heading("Training for your costs")
        yield Paragraph(found.costs.in_words)
        yield from _training(found.training)
    else:
        yield Paragraph(ASK)
    yield Heading("Rows and method")
    hindsight = "Each number is the best in hindsight on these rows. It is not a model's score."
    used = f"The figures stand on {found.rows.scored:,} of {counted(found.rows.read, 'row')}."
    yield from (Item("", line) for line in [used, hindsight, *found.notes])


def _table(
    found: Explanation, title: str, constants: Mapping[str, float | None], scores: Outcomes
) -> Table:
    currency = found.costs.currency if found.costs else None
    least = scores.get("cost", {}).get("cost")

    def cells(name: str) -> tuple[str, ...]:
        score = scores[name]
        cost = score.get("cost")
        return (
            found.aims_at[name],
            _shown(constants[name], partial(figure, digits=5)),
            _shown(score["relative_bias"], lean),
            _shown(score["rmse"], figure),
            _shown(score["mae"], figure),
            _shown(score["mape"], percent),
            _shown(cost, partial(amount, unit="cost", currency=currency)),
            percent(cost / least - 1) if cost and least else "",
        )

    alike: dict[tuple[str, ...], list[str]] = {}
    for name in scores:
        alike.setdefault(cells(name), []).append(metric_name(name))
    header = ["Follow", "Aims at", title, "Bias", "RMSE", "MAE", "MAPE"]
    header += ["Cost per row", "Extra cost"][: bool(found.costs) + bool(least)]
    rows = [[", ".join(names), *row][: len(header)] for row, names in alike.items()]
    return Table(header, rows, labels=2)


def _shown(value: float | None, show: Callable[[float], str]) -> str:
    return "undefined" if value is None else show(value)


def _training(training: Training) -> Iterator[Block]:
    if training.helper:
        first, *rest = ([line] for line in training.helper.split("\n"))
        yield Table(first, rest)  # One column keeps its lines and their indents.
    if training.objectives:
        rows = [
            [library, objective.code or "has no such loss: use one of the others"]
            for library, objective in training.objectives.items()
        ]
        yield Table(["Library", "Objective"], rows, labels=2)
    yield from map(Paragraph, training.notes)
