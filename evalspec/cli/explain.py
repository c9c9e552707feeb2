"""`evalspec explain`: the forecast that each metric asks for."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evalspec.cli.console import progress, show
from evalspec.errors import SpecError

if TYPE_CHECKING:
    from evalspec.spec.model import Spec

AMOUNT = click.FloatRange(0, min_open=True)


@click.command("explain")
@click.argument("path", type=click.Path(), metavar="SPEC|FILE")
@click.option("--actual", metavar="COLUMN", help="Read a data FILE, and explain this column.")
@click.option("--if-20pct-high", type=AMOUNT, metavar="COST", help="For a FILE: 20% too high.")
@click.option("--if-20pct-low", type=AMOUNT, metavar="COST", help="For a FILE: 20% too low.")
@click.option("--when-actual-is", type=AMOUNT, metavar="NUMBER", help="Makes those costs money.")
@click.option("--growth", type=click.Choice(["linear", "quadratic"]), help="Of those costs.")
@click.option("--currency", help="Shown beside money.")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
@click.option("--as-of", metavar="DATE", help="Hide the actuals after this day.")
@click.option("--memory-limit", metavar="SIZE", help="Such as 4GB. Past it, rows spill to disk.")
@click.option("--threads", type=click.IntRange(1, 4096), help="By default, one for each core.")
def command(
    path: str,
    actual: str | None,
    form: str,
    as_of: str | None,
    memory_limit: str | None,
    threads: int | None,
    **costs: Any,
) -> None:
    """Show the forecast that each metric asks for, and what following it would cost.

    Give a SPEC, or a data FILE with --actual.
    """
    spec = _spec(path, actual, {key: value for key, value in costs.items() if value is not None})
    with progress(Path(path).name) as stage:
        from evalspec.api import as_day
        from evalspec.engine.session import Resources
        from evalspec.explain.explanation import explain
        from evalspec.explain.page import page

        stage("finding the best constants")
        found = explain(spec, as_day(as_of), Resources(memory_limit, threads))
    if form == "json":
        click.echo(found.model_dump_json())
    else:
        show(page(found))


def _spec(path: str, actual: str | None, costs: dict[str, Any]) -> Spec:
    from evalspec.explain.explanation import spec_of_column
    from evalspec.spec.loader import load_spec

    suffix = Path(path).suffix.lower()
    if actual is None:
        if suffix not in (".yaml", ".yml", ".json"):
            raise SpecError(f"{path} is not a YAML spec. For a data file, add --actual COLUMN.")
        if costs:
            raise SpecError(f"The cost options are for a data file. Write `costs` in {path}.")
        return load_spec(path)
    if suffix in (".yaml", ".yml"):
        raise SpecError(f"{path} is a spec, which names its own actual. Leave out --actual.")
    if costs and not {"if_20pct_high", "if_20pct_low"} <= costs.keys():
        raise SpecError("Costs need two answers. Give both --if-20pct-high and --if-20pct-low.")
    return spec_of_column(path, actual, costs)
