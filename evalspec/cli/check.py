"""`evalspec check`: validate specs, and raise the findings that need no data."""

import os
from datetime import UTC, datetime
from pathlib import Path

import click

from evalspec.cli.console import format_option, report_failure, show, show_json
from evalspec.cli.run import strict_option
from evalspec.render.document import Item, Paragraph


@click.command("check")
@click.argument("specs", nargs=-1, required=True, type=click.Path(), metavar="SPEC...")
@format_option("json", "github")
@click.option("--with-data", is_flag=True, help="Open the data too, and check columns and keys.")
@strict_option
def command(specs: tuple[str, ...], form: str, with_data: bool, strict: bool) -> None:
    """Validate each SPEC, with no data needed.

    It also raises the findings that follow from the spec alone. The exit status is the worst.
    """
    from evalspec.checking.github import annotations
    from evalspec.checking.review import review
    from evalspec.render.findings import finding_blocks

    statuses = []
    for file in specs:
        found = review(file, datetime.now(UTC).date(), with_data=with_data)
        if form == "json":
            show_json(found.as_json())
        elif form == "github":
            for line in annotations(found, Path(os.environ.get("GITHUB_WORKSPACE", "."))):
                click.echo(line)
        else:
            lapsed = (Item(f"Note at {file}:{line}:", text) for line, text in found.lapsed)
            show([*finding_blocks(found.findings, file), *lapsed], err=True)
        warns = int(strict and found.warnings > 0)
        statuses.append(report_failure(found.failure) if found.failure else warns)
        if form != "json":
            show([Paragraph(found.in_words())])
    raise click.exceptions.Exit(max(statuses))
