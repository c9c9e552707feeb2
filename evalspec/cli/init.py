"""`evalspec init`: write a first spec for a data file."""

import re
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from evalspec.cli import questions
from evalspec.cli.console import show
from evalspec.errors import EvalspecError, SpecError, suggest
from evalspec.render.document import Paragraph, loggable

column = partial(click.option, metavar="COLUMN")
number = partial(click.option, type=questions.amount, metavar="NUMBER")


@click.command("init")
@click.argument("file", type=click.Path())
@click.option(
    "--out",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The spec to write; by default FILE's name with .yaml, in this folder.",
)
@column("--actual", help="What happened.")
@column("--predictions", "--prediction", multiple=True, help="A forecast. Repeat it for more.")
@column("--series", multiple=True, help="Identifies one thing being forecast. Repeat it for more.")
@column("--time", help="The time that a forecast is for.")
@column("--cutoff", help="The last time whose actual was known.")
@click.option("--actuals-from", type=click.Path(), help="A second file, if FILE has no actuals.")
@number("--if-20pct-high", help="What it costs when the forecast is 20% high.")
@number("--if-20pct-low", help="What it costs when the forecast is 20% low.")
@number("--when-actual-is", help="The actual that those answers are for. It makes them money.")
@click.option("--currency", help="Shown beside money.")
@click.option("--sheet", help="The Excel sheet.")
@click.option("--table", help="The table of a SQLite or DuckDB file.")
@click.option("--encoding", help="A text file's encoding, if it is not UTF-8.")
@click.option("--date-format", metavar="PATTERN", help="Such as %d/%m/%Y.")
def command(file: str, out: Path | None, actuals_from: str | None, **flags: Any) -> None:
    """Write a short spec for a data FILE, and try it.

    On a terminal it asks what the columns and the flags do not tell. It never overwrites a file.
    """
    from evalspec.starter.draft import guess, tried

    def given(*keys: str) -> dict[str, Any]:
        return {key: flags[key] for key in keys if flags[key]}

    stem = re.sub(r"[*?\[\]]", "", Path(Path(file).name.removesuffix(".gz")).stem)
    out = out or Path(f"{stem or 'spec'}.yaml")
    if out.exists():
        raise SpecError(f"{out} is there already, and is left as it is. Name another with --out.")
    if not out.parent.is_dir():
        raise SpecError(f"There is no folder {out.parent}. Make it, or change --out.")
    is_asking = sys.stdin.isatty()
    answers, money = given("if_20pct_high", "if_20pct_low"), given("when_actual_is", "currency")
    if len(answers) == 1 or (money and not answers and not is_asking):
        raise click.UsageError("Give both --if-20pct-high and --if-20pct-low.")

    sources = {"data": {"path": file, **given("sheet", "table", "encoding", "date_format")}}
    if actuals_from:
        sources["actuals_from"] = {"path": actuals_from, **given("encoding", "date_format")}
    columns = given("actual", "predictions", "series", "time", "cutoff")
    cannot_tell = partial(_cannot_tell, file, actuals_from)
    keys = guess(sources, columns, questions.choose if is_asking else cannot_tell)
    if is_asking and not answers:
        answers = questions.costs(money.get("when_actual_is", 100))
    if answers:
        keys["costs"] = answers | money

    draft = tried(keys, out, may_drop_time=not given("series", "time", "cutoff"))
    _write(out, draft.text)
    click.echo(loggable(draft.text), nl=False)
    if draft.failure:
        show([Paragraph(f"Wrote {out}, but it needs an edit before it runs.")], err=True, gap=True)
        raise draft.failure
    show([Paragraph(f"Wrote {out}. Next: evalspec run {out}")], err=True, gap=True)


def _cannot_tell(
    file: str, actuals_from: str | None, flag: str, columns: Sequence[str]
) -> list[str]:
    elsewhere = " If the actuals are in another file, name it with --actuals-from."
    if actuals_from and flag == "--actual":
        file, elsewhere = actuals_from, ""
    raise SpecError(
        f"The column names of {file} do not tell which to take as the {flag[2:]}. Say so with "
        f"{flag} COLUMN. {suggest('', columns)}{elsewhere * (flag == '--actual')}"
    )


def _write(out: Path, text: str) -> None:
    try:
        with out.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except OSError as error:
        raise EvalspecError(
            f"{out} cannot be written: {error.strerror}. Name another file with --out."
        ) from None
