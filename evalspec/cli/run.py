"""`evalspec run`: score, store and print."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evalspec.cli.console import format_option, progress, report_failure, show
from evalspec.errors import SpecError
from evalspec.render.document import Item, Paragraph

if TYPE_CHECKING:
    from evalspec.scorecard.model import Scorecard

out_option = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="scorecards",
    show_default=True,
    help="The folder of stored runs.",
)
strict_option = click.option(
    "--strict", is_flag=True, help="Exit with 1 on a warning that is not accepted."
)


@click.command("run")
@click.argument("specs", nargs=-1, required=True, type=click.Path(), metavar="SPEC...")
@out_option
@format_option("markdown", "json")
@strict_option
@click.option(
    "--as-of",
    metavar="DATE",
    help="Hide the actuals after this day. FIRST..LAST backfills a run for each day.",
)
@click.option("--data", type=click.Path(), help="Read the predictions from here instead.")
@click.option("--engine", type=click.Choice(["duckdb", "spark"]), help="Overrides the spec's.")
@click.option("--memory-limit", metavar="SIZE", help="Such as 4GB. Past it, rows spill to disk.")
@click.option("--threads", type=click.IntRange(1, 4096), help="By default, one for each core.")
def command(
    specs: tuple[str, ...], out: Path, form: str, strict: bool, as_of: str | None, **options: Any
) -> None:
    """Score each SPEC, store its scorecard and print it.

    One that fails does not stop the others. The exit status is the worst.
    """
    statuses, days = [], _days(as_of)
    broken: set[str] = set()
    for index, (path, day) in enumerate(product(specs, days)):
        if path in broken:
            continue
        try:
            card = _score(path, out, as_of=day, **options)
            if len(days) > 1 and form == "text":
                show([Item(f"{card.name} as of {day}:", _in_brief(card))])
            else:
                _print(card, path, form, is_first=not index)
            warns = strict and any(finding.trips_strict for finding in card.findings)
            statuses.append(int(warns or not all(gate.passed for gate in card.gates)))
        except BrokenPipeError:
            raise
        except Exception as error:
            statuses.append(report_failure(error))
            if isinstance(error, SpecError):  # It would fail alike on every day.
                broken.add(path)
            if len(specs) * len(days) > 1:
                when = f" as of {day}" * (len(days) > 1 and path not in broken)
                show([Paragraph(f"{path} was not scored{when}.")], err=True)
    if len(days) > 1 and min(statuses) <= 1:
        show([Paragraph("`evalspec history` shows the runs side by side.")], err=True, gap=True)
    raise click.exceptions.Exit(max(statuses))


def _days(as_of: str | None) -> Sequence[str | None]:
    if as_of is None or ".." not in as_of:
        return [as_of]
    wrong = f"--as-of {as_of!r} is not a range of days. Write one such as 2025-03-01..2025-03-31."
    try:
        first, last = map(date.fromisoformat, as_of.split(".."))
    except ValueError:
        raise SpecError(wrong) from None
    if last < first:
        raise SpecError(wrong)
    return [str(first + timedelta(day)) for day in range((last - first).days + 1)]


def _in_brief(card: Scorecard) -> str:
    from evalspec.phrases import counted, metric_name
    from evalspec.render.scorecard import shown

    value = next(each.headline for each in card.overall if each.model == card.leader)
    counts = {
        "failed gate": sum(not gate.passed for gate in card.gates),
        "warning": sum(finding.trips_strict for finding in card.findings),
    }
    score = (
        f"{metric_name(card.headline)} of {card.leader} is {shown(card, card.metrics[0], value)}"
    )
    return ", ".join([score, *(counted(n, noun) for noun, n in counts.items() if n)]) + "."


def _score(path: str, out: Path, engine: str | None, **options: Any) -> Scorecard:
    from evalspec.spec.loader import load_spec

    spec = load_spec(path)
    if engine:
        spec = spec.model_copy(update={"engine": engine})
    with progress(spec.name) as stage:
        from evalspec.api import run

        card = run(spec, **options, progress=stage)
        stage("storing the scorecard")
        from evalspec.changes.of_runs import since_last_run
        from evalspec.scorecard import store

        earlier = store.summaries(out / card.name, newest_first=True)
        card = card.model_copy(update={"since_last_run": since_last_run(card, earlier)})
        store.save(card, out)
    return card


def _print(card: Scorecard, path: str, form: str, *, is_first: bool) -> None:
    from evalspec.render import scorecard as page
    from evalspec.render.findings import finding_blocks

    if form == "text":
        show(page.opening(card), gap=not is_first)
        show(page.findings(card, path), err=True, gap=True)
        show(page.results(card), gap=True)
        return
    gap = "" if is_first or form == "json" else "\n"
    click.echo(gap + (card.to_json() if form == "json" else card.to_markdown()), nl=False)
    failed = (gate for gate in card.gates if not gate.passed)
    items = [Item("Failed gate:", f"{gate.description}. {gate.reason}") for gate in failed]
    show([*finding_blocks(card.findings, path), *items], err=True)
