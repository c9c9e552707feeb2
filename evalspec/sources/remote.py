"""What databases and object storage share: optional packages, and how long to wait."""

import math
import os
from importlib.util import find_spec

from evalspec.errors import SpecError

TIMEOUT = "EVALSPEC_TIMEOUT"
CONNECT_SECONDS = 20.0
# Every wait has a limit: with Polars' signal handler in place, Ctrl-C ends no wait that has none.
LONGEST_SECONDS = 1e6


def require(extra: str, what: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise SpecError(
            f"Reading {what} needs the `{extra}` extra. "
            f'In your clone of evalspec, run: pip install ".[{extra}]"'
        )


def patience(default: float) -> float:
    """The seconds for which a server may be silent."""
    try:
        seconds = float(os.environ.get(TIMEOUT) or default)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= LONGEST_SECONDS:
        raise SpecError(f"Set {TIMEOUT} to a number of seconds, above 0 and up to 1000000.")
    return seconds
