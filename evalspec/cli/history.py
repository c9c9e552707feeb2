"""`evalspec history`: past runs as a table."""

from pathlib import Path

import click

from evalspec.cli.console import format_option, show, show_json
from evalspec.cli.run import out_option
from evalspec.errors import DataError, SpecError, suggest
from evalspec.render.document import Item


@click.command("history")
@click.argument("spec", type=click.Path(path_type=Path))
@out_option
@format_option("json", "csv")
@click.option("--last", type=click.IntRange(1), metavar="N", help="Only the newest N runs.")
@click.option("--model", help="The model in the table; by default the latest winner.")
def command(spec: Path, out: Path, form: str, last: int | None, model: str | None) -> None:
    """Show the stored runs of SPEC, oldest first.

    SPEC may also be the folder of its runs, such as scorecards/demand.
    """
    from evalspec.history import runs
    from evalspec.history.page import page
    from evalspec.scorecard.store import summaries
    from evalspec.spec.loader import load_spec

    home = spec if spec.is_dir() else out / load_spec(spec).name
    found = list(summaries(home))
    skipped = [str(each) for each in found if isinstance(each, DataError)]
    show([Item("Skipped:", reason) for reason in skipped], err=True)
    history = runs.entries([each for each in found if not isinstance(each, DataError)])
    if not history:
        raise DataError(f"{home} has no stored runs that open. Run the spec first, or check --out.")
    history = history[-last:] if last else history
    models = {each.model: None for entry in history for each in entry.run.overall}
    if model is not None and model not in models:
        raise SpecError(f"No run in {home} has the model {model!r}. {suggest(model, models)}")
    if form == "json":
        show_json({"name": home.name, "runs": runs.as_json(history), "skipped": skipped})
    elif form == "csv":
        click.echo(runs.as_csv(history), nl=False)
    else:
        show(page(history, model))
