"""The failures that a user can mend. Each carries the command's exit status."""

from collections.abc import Iterable
from difflib import get_close_matches


class EvalspecError(Exception):
    """A failure whose message names the cause and the next step."""

    exit_status = 4


class SpecError(EvalspecError):
    """The spec, or the way that evalspec was called, is wrong."""

    exit_status = 2


class DataError(EvalspecError):
    """The data is unreachable, unreadable or does not fit the spec."""

    exit_status = 3


class NothingToScoreError(DataError):
    """No row has both an actual and a prediction."""


def suggest(name: str, valid: Iterable[str], most: int = 25) -> str:
    """A sentence with the valid name nearest to `name`, else with the valid names."""
    folded = {option.casefold(): option for option in valid}
    nearest = get_close_matches(name[:200].casefold(), folded, n=1)
    if nearest:
        return f"Did you mean {folded[nearest[0]]!r}?"
    options = [repr(option) for option in folded.values()]
    more = f" and {len(options) - most} more" if len(options) > most else ""
    return f"Choose from {', '.join(options[:most])}{more}." if options else ""
