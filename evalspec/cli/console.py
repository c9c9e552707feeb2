"""Results go to standard output. Findings, progress and errors go to standard error."""

import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import click

from evalspec.errors import EvalspecError
from evalspec.render.document import Block, as_markdown, as_text, loggable, printable

WIDEST = 100
Command = TypeVar("Command", bound=Callable[..., None])


def format_option(*others: str) -> Callable[[Command], Command]:
    choices = click.Choice(["text", *others])
    return click.option("--format", "form", type=choices, default="text", help="How to print it.")


def show(blocks: Iterable[Block], *, err: bool = False, gap: bool = False) -> None:
    """Sentences are wrapped on a terminal, and are one line each in a pipe or a log."""
    is_terminal = (sys.stderr if err else sys.stdout).isatty()
    width = min(shutil.get_terminal_size().columns, WIDEST) if is_terminal else None
    if text := as_text(blocks, width):
        click.echo("\n" * gap + text, nl=False, err=err)


def show_as(form: str, blocks: Iterable[Block]) -> None:
    if form == "markdown":
        click.echo(as_markdown(blocks), nl=False)
    else:
        show(blocks)


def show_json(value: object, indent: int | None = None) -> None:
    import json

    click.echo(json.dumps(value, indent=indent, ensure_ascii=False))


def report_failure(error: Exception) -> int:
    """Print one clear message, and give the exit status."""
    if os.environ.get("EVALSPEC_DEBUG"):
        raise error
    message = str(error)
    if not isinstance(error, EvalspecError):
        message = (
            f"evalspec failed unexpectedly ({type(error).__name__}: {message[:500]}). "
            "Please report it. EVALSPEC_DEBUG=1 shows where."
        )
    for line in message.split("\n"):
        click.echo(loggable(f"Error: {printable(line)}"), err=True)
    return error.exit_status if isinstance(error, EvalspecError) else 4


@contextmanager
def progress(name: str) -> Iterator[Callable[[str], None]]:
    """On a terminal, a line that shows the stage and the time, once a run takes over a second."""
    stages, started, done = ["starting"], time.monotonic(), threading.Event()

    def tick() -> None:
        while not done.wait(1):
            line = f"{printable(name)}: {stages[-1]} ({time.monotonic() - started:.0f} s)"
            click.echo(f"\r\x1b[K{line}", nl=False, err=True)
        click.echo("\r\x1b[K", nl=False, err=True)

    ticker = threading.Thread(target=tick, daemon=True)
    if sys.stderr.isatty():
        ticker.start()
    try:
        yield stages.append
    finally:
        done.set()
        if ticker.is_alive():
            ticker.join()
