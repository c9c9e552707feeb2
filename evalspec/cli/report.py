"""`evalspec report`: the latest stored run as one HTML file."""

from importlib.util import find_spec
from pathlib import Path

import click

from evalspec.cli.console import show
from evalspec.cli.run import out_option
from evalspec.errors import DataError, EvalspecError, SpecError
from evalspec.render.document import Paragraph, printable


@click.command("report")
@click.argument("path", type=click.Path(), metavar="SPEC")
@out_option
@click.option(
    "--file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write.  [default: OUT/NAME/report.html]",
)
@click.option("--as-of", metavar="DATE", help="Report the stored run as of this day instead.")
def command(path: str, out: Path, file: Path | None, as_of: str | None) -> None:
    """Write the latest stored run of SPEC as one HTML file, and print its path."""
    if not all(map(find_spec, ("jinja2", "matplotlib"))):
        raise SpecError('The report needs an extra. Install it with: pip install ".[report]"')
    from evalspec.render.report.page import html
    from evalspec.scorecard import store
    from evalspec.spec.loader import load_spec

    spec = load_spec(path)
    home = out / spec.name
    if not (home / "latest.json").is_file():
        raise DataError(
            f"{home} holds no stored run. Run `evalspec run {path}` first, with the same --out."
        )
    stored = list(store.summaries(home))
    past = [run for run in stored if not isinstance(run, DataError)]
    chosen = [each.run.id for each in past if each.run.as_of == as_of]
    if as_of is not None and not chosen:
        raise DataError(
            f"{home} holds no run as of {as_of}. `evalspec history {path}` lists the stored "
            "days, and `evalspec run --as-of` adds one."
        )
    card = store.load_scorecard(home / (chosen[-1] if chosen else "latest.json"))
    notes = [f"Left out of the trend: {run}" for run in stored if isinstance(run, DataError)]
    if card.run.spec_hash != spec.digest():
        notes.append(f"{path} has changed since the run that this reports. Run it again.")
    show(map(Paragraph, notes), err=True)

    page = html(card, past)
    file = file or home / (f"report-{as_of}.html" if chosen else "report.html")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(page.encode())
    except OSError as error:
        raise EvalspecError(
            f"{file} cannot be written: {error.strerror}. Choose another place with --file."
        ) from None
    click.echo(printable(str(file)))
