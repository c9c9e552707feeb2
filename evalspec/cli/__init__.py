"""The `evalspec` command. Each module imports what is heavy inside its command."""

import atexit
import gc
import io
import os
import signal
import sys
from contextlib import suppress
from typing import Any

import click

from evalspec.cli import check, diff, explain, history, init, metrics, report, run, schema
from evalspec.cli.console import report_failure
from evalspec.version import __version__


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except (KeyboardInterrupt, click.Abort):
            click.echo("Stopped.", err=True)
            ctx.exit(130)
        except Exception as error:
            ctx.exit(report_failure(error))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="evalspec")
def cli() -> None:
    """Tell whether forecasts are any good for your business.

    \b
    Exit status: 0 done; 1 a gate failed, or a warning under --strict;
    2 bad spec or usage; 3 bad or unreachable data; 4 anything else.
    """


for module in (init, run, check, diff, explain, history, report, schema, metrics):
    cli.add_command(module.command)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # A scheduler stops a job with SIGTERM, and spilled files must go then too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(200_000)  # Imports make many objects and no garbage.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "true")  # Finding them reads every package.
    cli(prog_name="evalspec")


def launch() -> None:
    """`main` as a whole process, which ends without freeing each object and library in turn."""
    status: list[int] = []

    @atexit.register  # The first to be registered is the last to run.
    def leave() -> None:
        with suppress(OSError, IndexError):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status[0])

    try:
        main()
    except SystemExit as done:
        status += [done.code] if isinstance(done.code, int) else []
        raise
