"""The ways to spell a day, and the choice of one order of day and month for a column."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date

from evalspec.errors import DataError

# English, German, French, Spanish, Italian, Portuguese and Dutch. Any start of a name will do,
# if it has three letters and fits no other month.
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février fevrier febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre decembre diciembre dicembre dezembro",
)
_WEEKDAY = r"^(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b\.?,?\s*"
_TOKEN = re.compile(r"[0-9]+|[^\W0-9_]+|[^\s./,-]")
_FILLERS = {"st", "nd", "rd", "th", "er", "de", "of", "年", "月", "日", "년", "월", "일"}
_SURE = ""  # Stands for the order of a spelling that has one meaning.

Readings = dict[str, date]  # By order: "dmy", "mdy", "ymd" or _SURE.


def parse_days(
    texts: Sequence[str], order: str | None, cell: Callable[[str], str]
) -> list[date | None]:
    """Distinct texts as dates, all in `order`, or else in the order that reads most of them."""
    readings = [_readings(text) for text in texts]
    order = order or _settle(texts, readings, cell)
    return [ways.get(_SURE) or ways.get(order) for ways in readings]


def is_day(text: str) -> bool:
    return bool(_readings(text))


def _settle(texts: Sequence[str], readings: list[Readings], cell: Callable[[str], str]) -> str:
    days = {o: [ways[o] for ways in readings if o in ways] for o in ("dmy", "mdy", "ymd")}
    most = max(map(len, days.values()))
    if not most:
        return _SURE
    orders = [order for order in days if len(days[order]) == most]
    # Nearly any 17/03/25 is also a day of 2017. That counts unless it scatters the dates more.
    span = {order: max(days[order]) - min(days[order]) for order in orders}
    if "ymd" in span and span["ymd"] > min(span.values()):
        orders.remove("ymd")
    for text, ways in zip(texts, readings, strict=True):
        meanings = {ways[order]: order for order in orders if order in ways}
        if len(meanings) > 1:
            options = [f"'{_strftime(text, order)}' for {day}" for day, order in meanings.items()]
            raise DataError(
                f"{cell(text)}, and no other date settles the order of day and month. "
                f"Give `date_format`: {' or '.join(options)}."
            )
    return orders[0]


def _strftime(text: str, order: str) -> str:
    codes = iter(order)
    return re.sub("[0-9]+", lambda digits: "%" + _code(next(codes), digits[0]), text)


def _code(letter: str, digits: str) -> str:
    return "Y" if len(digits) == 4 else letter


def _readings(text: str) -> Readings:
    if len(text) > 50:
        return {}
    tokens = _TOKEN.findall(re.sub(_WEEKDAY, "", text.lower()))
    tokens = [token for token in tokens if token not in _FILLERS]
    numbers = [token for token in tokens if token.isascii() and token.isdigit()]
    words = [token for token in tokens if token not in numbers]
    if text.startswith("-") or len(words) > 1:
        return {}
    if not words and len(numbers) == 3 and len(numbers[0]) != 4:
        orders = {order: dict(zip(order, numbers, strict=True)) for order in ("dmy", "mdy", "ymd")}
        ways = {order: _day(**parts) for order, parts in orders.items()}
    else:
        ways = {_SURE: _worded(words[0], numbers) if words else _numeric(numbers, text)}
    return {order: day for order, day in ways.items() if day}


def _numeric(numbers: list[str], text: str) -> date | None:
    match [len(number) for number in numbers]:
        case [4, _, _]:
            return _day(*numbers)
        case [4, _] if "." not in text and "," not in text:  # 2025.1 is a fraction.
            return _day(*numbers)
        case [2, 4] | [1, 4] if "," not in text and not re.match(r"[0-9]\.", text):
            return _day(numbers[1], numbers[0])
        case [8] if text.isdigit() and text.startswith(("19", "20")):
            return _day(text[:4], text[4:6], text[6:])
    return None


def _worded(word: str, numbers: list[str]) -> date | None:
    numbers = sorted(numbers, key=lambda number: len(number) != 4)  # A full year comes first.
    has_year = bool(numbers) and len(numbers[0]) == 4
    if word in ("q", "w", "kw", "m"):
        if not has_year or len(numbers) != 2 or len(numbers[1]) > 2:
            return None
        year, count = numbers[0], int(numbers[1])
        if word in ("q", "m"):
            return _day(year, str(count * 3 - 2 if word == "q" else count))
        with suppress(ValueError):
            return date.fromisocalendar(int(year), count, 1)
    months = [str(i) for i, names in enumerate(_MONTH_NAMES, 1) if f" {word}" in f" {names}"]
    if len(word) < 3 or len(months) != 1:
        return None
    if has_year and len(numbers) <= 2:
        return _day(numbers[0], months[0], *numbers[1:])
    # 6-Jan-25 has its year last. Jan-25 may be a month or a day, and is left unread.
    return _day(numbers[1], months[0], numbers[0]) if len(numbers) == 2 else None


def _day(y: str, m: str, d: str = "1") -> date | None:
    if len(y) not in (2, 4) or len(m) > 2 or len(d) > 2:
        return None
    century = 0 if len(y) == 4 else 2000 if int(y) < 69 else 1900  # As strptime has it.
    with suppress(ValueError):
        return date(century + int(y), int(m), int(d))
    return None
