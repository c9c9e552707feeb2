"""What `evalspec init` asks on a terminal. Questions go to standard error."""

import math
import re
from collections.abc import Sequence

import click

from evalspec.cli.console import show
from evalspec.render.document import Paragraph, Table

_WHICH = {
    "--actual": "Which column holds what really happened?",
    "--predictions": "Which columns hold forecasts?",
}


def amount(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 1e-30 <= value <= 1e30:
        raise click.BadParameter("write a plain number above 0, such as 40 or 2.5.")
    return value


def choose(flag: str, columns: Sequence[str]) -> list[str]:
    numbered = {str(number): name for number, name in enumerate(columns, 1)}
    many = flag == "--predictions"

    def picked(text: str) -> list[str]:
        answers = [text] if text in columns else re.findall(r"[^\s,]+", text)
        names = list(dict.fromkeys(numbered.get(answer, answer) for answer in answers))
        if not names or not {*names} <= {*columns} or (len(names) > 1 and not many):
            raise click.BadParameter(f"write {'numbers' if many else 'one number'} from the list.")
        return names

    show([Table(["", "Column"], list(numbered.items()), labels=2)], err=True)
    names: list[str] = click.prompt(_WHICH[flag], value_proc=picked, prompt_suffix=" ", err=True)
    return names


def costs(actual: float) -> dict[str, float]:
    """The two answers, or nothing if the user has none."""
    opening = (
        f"Say the actual turns out to be {actual:g}. Answer in money, or in any unit that is "
        "the same for both. Press Enter to skip."
    )
    show([Paragraph(opening)], err=True)
    answers = {}
    for side, factor in (("high", 1.2), ("low", 0.8)):
        answer = click.prompt(
            f"What does it cost you when the forecast is 20% {side}, at {actual * factor:g}?",
            default="",
            show_default=False,
            value_proc=lambda text: amount(text) if text.strip() else None,
            prompt_suffix=" ",
            err=True,
        )
        if answer is None:
            return {}
        answers[f"if_20pct_{side}"] = answer
    return answers
