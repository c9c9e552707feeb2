"""Text as whole numbers, dates or timestamps. Each distinct text is parsed once."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

import polars as pl

from evalspec.sources.days import is_day, parse_days
from evalspec.sources.piece import Flaw, Parsed

_MOMENT = pl.Datetime("us")
_ISO = {10: "%Y-%m-%d", 16: "%Y-%m-%d %H:%M", 19: "%Y-%m-%d %H:%M:%S"}
_RANGE_END = r"\s[-\u2013]\s[0-9]+[./-][0-9]+[./-][0-9]+.*$"
_CLOCK = (
    r"(?is)^(?P<day>.*?)(?:(?:T|,?\s+)(?P<hour>[0-9]{1,2}):(?P<minute>[0-5][0-9])"
    r"(?::(?P<second>[0-5][0-9])(?:[.,](?P<fraction>[0-9]{1,9}))?)?\s*(?:(?P<half>[ap])\.?m\.?)?"
    r"\s*(?P<zone>Z|UTC|GMT|(?P<sign>[+-])(?P<hours>[01][0-9])(?::?(?P<minutes>[0-5][0-9]))?)?)?$"
)


def parse_times(text: pl.Series, date_format: str | None, cell: Callable[[int], str]) -> Parsed:
    """`cell` describes the cell at a position, for a message."""
    cells = text.to_frame().lazy()  # Polars then shares the work among its threads.
    written = cells.unique().collect().to_series().drop_nulls().sort()
    distinct = written.str.strip_chars().replace("", None)

    def first_cell(day: str) -> str:
        return cell(
            text.is_in(written.filter(distinct.str.starts_with(day)).implode()).arg_true()[0]
        )

    values, instants = _parse(distinct, date_format, first_cell)
    positions = cells.select(pl.first().cast(pl.Enum(written)).to_physical()).collect()[:, 0]
    bad = values.is_null() & distinct.is_not_null()
    flaws = (
        [Flaw(bad.gather(positions), _advice(values, instants, date_format))] if bad.any() else []
    )
    return Parsed(
        values.gather(positions), flaws, None if instants is None else instants.gather(positions)
    )


def count_times(text: pl.Series) -> int:
    """How many cells are dates, in any order of day and month."""
    return sum(map(is_day, _split(text.str.strip_chars())["day"].drop_nulls()))


def may_be_serials(times: pl.Series) -> bool:
    """Whether they are all whole numbers that Excel uses for the days of 1990 to 2050."""
    is_counter = times.dtype.is_integer() and bool(times.count())
    return is_counter and times.cast(pl.Float64).is_between(32874, 55153).all()


def _advice(values: pl.Series, instants: pl.Series | None, date_format: str | None) -> str:
    if values.dtype.is_integer():
        return "but the column's other times are whole numbers. Correct it."
    if date_format:
        return f"which is not a date written as {date_format!r}. Correct it, or `date_format`."
    like = "with a UTC offset, like" if instants is not None else "written like"
    others = f" {like} the column's others" if values.count() else " in a known spelling"
    return f"which is not a date{others}. Correct it, or give `date_format`."


def _parse(
    text: pl.Series, date_format: str | None, cell: Callable[[str], str]
) -> tuple[pl.Series, pl.Series | None]:
    moments = _formatted(text, date_format) if date_format else None
    if moments is None or not moments["wall"].count():
        whole = _whole(text)
        if whole.count() * 2 > text.count() and not _are_compact_dates(whole):
            return whole, None
    if moments is None:
        moments = _spelt(text, None, cell)
    elif (order := _order(date_format or "")) != "ydm":
        # One format serves every column of a source, though others may have a clock or be ISO.
        rest = text.set(moments["wall"].is_not_null(), None)
        spelt = _spelt(rest, order, cell)
        moments = moments.select(pl.col(name).fill_null(spelt[name]) for name in moments.columns)
    wall, utc = moments
    if utc.count():
        return wall.set(utc.is_null(), None), utc
    return (wall.dt.date() if (wall == wall.dt.truncate("1d")).all() else wall), None


def _whole(text: pl.Series) -> pl.Series:
    return text.str.replace(r"[.,]00?$", "").cast(pl.Int64, strict=False)


def _are_compact_dates(whole: pl.Series) -> bool:
    """As a count, 20250131 would be 70 steps before the next day."""
    numbers = whole.drop_nulls()
    if not numbers.is_between(19000101, 20991231).all():
        return False
    return numbers.cast(pl.String).str.to_date("%Y%m%d", strict=False).count() * 2 > len(numbers)


def _order(date_format: str) -> str:
    letters = re.findall("%-?([dembByY])", date_format)
    return "".join(letters).lower().replace("e", "d").replace("b", "m") or "ymd"


def _formatted(text: pl.Series, date_format: str) -> pl.DataFrame:
    # Python's strptime, as Polars' would take 25 for the year 25 and needs a day in the pattern.
    def read(cell: str | None) -> tuple[datetime | None, datetime | None]:
        with suppress(ValueError, OverflowError):
            moment = datetime.strptime((cell or "") + suffix, pattern)  # noqa: DTZ007
            utc = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else None
            return moment.replace(tzinfo=None), utc
        return None, None

    # strptime ignores a week number that has no weekday beside it.
    no_weekday = re.search("%[UWV]", date_format) and not re.search("%[aAuw]", date_format)
    suffix, pattern = (" 1", f"{date_format} %u") if no_weekday else ("", date_format)
    schema = {"wall": _MOMENT, "utc": _MOMENT}
    return pl.DataFrame([read(cell) for cell in text], schema, orient="row")


def _split(text: pl.Series) -> pl.DataFrame:
    return text.str.replace(_RANGE_END, "").str.extract_groups(_CLOCK).struct.unnest()


def _spelt(text: pl.Series, order: str | None, cell: Callable[[str], str]) -> pl.DataFrame:
    if (wall := _iso(text)) is not None:
        return pl.DataFrame({"wall": wall, "utc": wall.clear(len(wall))})
    parts = _split(text)
    days = parts["day"].drop_nulls().unique(maintain_order=True)
    dates = pl.Series(parse_days(days.to_list(), order, cell), dtype=pl.Date)

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64).fill_null(0)

    hour, half = number("hour"), pl.col("half").str.to_lowercase()
    seconds = number("minute") * 60 + number("second")
    hour = (
        pl.when(half.is_null() & (hour * 3600 + seconds <= 86400))  # 24:00 ends a day.
        .then(hour)
        .when(half.is_not_null() & (hour <= 12))
        .then(hour % 12 + 12 * (half == "p"))
    )
    micros = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)
    day = pl.lit(dates.gather(parts["day"].cast(pl.Enum(days)).to_physical())).cast(_MOMENT)
    clock = day + pl.duration(seconds=hour * 3600 + seconds, microseconds=micros)
    east = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    offset = pl.duration(minutes=east * (number("hours") * 60 + number("minutes")))
    return parts.select(wall=clock, utc=pl.when(pl.col("zone").is_not_null()).then(clock - offset))


def _iso(text: pl.Series) -> pl.Series | None:
    """The quick way, for a column that is all in one ISO spelling with no offset."""
    lengths = text.str.len_bytes().drop_nulls().unique()
    if len(lengths) != 1 or lengths[0] not in _ISO:
        return None
    if not text.str.contains("^[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9]{2}(?::[0-5][0-9])+)?$").all():
        return None
    spaced = text.str.replace("T", " ", literal=True)
    wall = spaced.str.to_datetime(_ISO[lengths[0]], time_unit="us", strict=False, cache=False)
    return wall if wall.null_count() == text.null_count() else None
