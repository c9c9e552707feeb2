"""Lengths of time, as a spec writes them: `15m`, `8w`, `1q`, or a bare number."""

import re
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, WithJsonSchema

SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR
WEEK = 7 * DAY
MICROSECONDS = {"w": WEEK, "d": DAY, "h": HOUR, "m": 60 * SECOND, "s": SECOND}
MONTHS = {"y": 12, "q": 3, "mo": 1}
PATTERN = r"^(\d{1,6}) ?(mo|[smhdwqy])?$"


class Duration(NamedTuple):
    """One of the three is set, unless the duration is 0."""

    microseconds: int = 0
    months: int = 0
    number: int = 0

    def __str__(self) -> str:
        for amount, units in ((self.microseconds, MICROSECONDS), (self.months, MONTHS)):
            for unit, size in units.items():
                if amount and amount % size == 0:
                    return f"{amount // size}{unit}"
        return f"{self.microseconds}us" if self.microseconds else str(self.number)


def duration(text: str) -> Duration:
    match = re.match(PATTERN, text.strip(), re.ASCII)
    if not match:
        raise ValueError(
            f"{text!r} is not a length of time. Write a whole number, alone or with one of "
            "s, m (minutes), h, d, w, mo, q, y, as in '8w'."
        )
    amount, unit = int(match[1]), match[2]
    length = Duration(
        amount * MICROSECONDS.get(unit, 0), amount * MONTHS.get(unit, 0), 0 if unit else amount
    )
    if length.months > 12_000 or length.microseconds > 365_000 * DAY:
        raise ValueError(f"{text!r} is over 1,000 years. Write a shorter length.")
    return length


def _above_zero(text: str) -> str:
    if not any(duration(text)):
        raise ValueError("the length must be above 0.")
    return text


def _checked(text: str) -> str:
    duration(text)
    return text.strip().replace(" ", "")


Length = Annotated[
    str,
    AfterValidator(_checked),
    WithJsonSchema({"type": ["string", "integer"], "pattern": PATTERN}),
]
PositiveLength = Annotated[Length, AfterValidator(_above_zero)]
