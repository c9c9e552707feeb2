"""`evalspec schema`: print a JSON Schema."""

import click

from evalspec.cli.console import show_json


@click.command("schema")
@click.argument("of", type=click.Choice(["spec", "scorecard"]), default="spec")
def command(of: str) -> None:
    """Print the JSON Schema of a spec or of a scorecard.

    With the spec's, which is the default, an editor completes and checks a spec.
    """
    from evalspec.schemas import scorecard_schema, spec_schema

    show_json(spec_schema() if of == "spec" else scorecard_schema(), indent=2)
