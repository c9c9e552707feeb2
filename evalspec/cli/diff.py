"""`evalspec diff`: what changed in meaning."""

import click

from evalspec.cli.console import format_option, show_as, show_json


@click.command("diff")
@click.argument("old", type=click.Path())
@click.argument("new", type=click.Path(), required=False)
@click.option("--base", metavar="GIT_REF", help="Compare one spec with itself at this commit.")
@click.option("--with-data", is_flag=True, help="Score both specs, and compare the results too.")
@format_option("markdown", "json")
def command(old: str, new: str | None, base: str | None, with_data: bool, form: str) -> None:
    """Say what changed between two specs or two runs.

    \b
    evalspec diff old.yaml new.yaml
    evalspec diff spec.yaml --base main
    evalspec diff scorecards/demand/RUN_ID scorecards/demand/latest.json
    """
    from evalspec.changes import compare
    from evalspec.changes.page import page

    if new is not None and base is None:
        difference = compare.of_files(old, new, with_data=with_data)
    elif new is None and base is not None:
        difference = compare.since_commit(old, base, with_data=with_data)
    else:
        raise click.UsageError("Name two specs, two scorecards, or one spec with --base GIT_REF.")
    if form == "json":
        show_json(difference.as_json())
    else:
        show_as(form, page(difference))
