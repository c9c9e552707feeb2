"""`evalspec metrics`: list the catalogue."""

import click

from evalspec.cli.console import format_option, show_as, show_json
from evalspec.render.document import Item, Paragraph


@click.command("metrics")
@format_option("markdown", "json")
def command(form: str) -> None:
    """List the metrics, their aims and their traps."""
    from evalspec.metrics.listing import listing

    if form == "json":
        show_json([each._asdict() for each in listing()])
        return
    items = [
        Item(
            f"{each.example}:",
            f"{each.meaning}. "
            + f"Aims at {each.aims_at}. " * bool(each.aims_at)
            + f"How it misleads: {each.misleads}.",
        )
        for each in listing()
    ]
    own = Paragraph("For one of your own, write `{name: stockouts, mean_of: SQL}` under `metrics`.")
    show_as(form, [*items, own])
