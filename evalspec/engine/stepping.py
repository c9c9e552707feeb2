"""Finds the step that the tables' times fall on, and refuses times that fall on none."""

import math
from collections.abc import Mapping

import polars as pl

from evalspec.engine import sql
from evalspec.engine.calendar import WALL, Axis, Calendar, Moment, common_gap, spelt
from evalspec.engine.session import Session
from evalspec.engine.tables import Bound, Value
from evalspec.errors import DataError
from evalspec.spec.durations import DAY, Duration, duration

MOST_STEPS = 2**61
TIMES = pl.col("^(wall|instant)$")


def find_calendar(
    session: Session, times: Mapping[Bound, Value], cutoff: Value | None, step: str | None
) -> Calendar:
    """Read the distinct times, and find the step that they fall on."""
    seen = {table: _distinct(session, time, cutoff) for table, time in times.items()}
    values = [*times.values(), *([cutoff] if cutoff else [])]
    _refuse_mixed(values, "whole numbers", [value.dtype.is_numeric() for value in values])
    every = pl.concat([frame.select(TIMES) for frame in seen.values()], how="diagonal")
    given = duration(step) if step else None
    axis = _axis(every, list(seen.values()), values, given)
    position = _position(axis)
    positions = every.select(position).to_series().unique().sort()
    size = _size(axis, positions, given)
    if given:
        _refuse_off_step(times, seen, axis, positions, size)
    elif len(seen) > 1:
        _refuse_out_of_phase(seen, axis, size)
    if (positions[-1] - positions[0]) // size > MOST_STEPS:
        raise DataError(
            f"{values[0].table.label}: {values[0].name!r} spans over {MOST_STEPS:.0e} steps. "
            "Check that it holds times."
        )

    origin: int = positions[0]
    if cutoff:
        origin -= size * max(0, (origin - _earliest(seen[cutoff.table], cutoff, axis)) // size + 2)
    t = ((position - origin) // size).alias("t")
    walls = every.select(t, "wall").unique("t").sort("t")
    counts = {table: frame.select(t, "wall", "rows") for table, frame in seen.items()}
    if axis == "month":
        walls = seen[next(iter(times))].select(t, "wall").vstack(walls)
        walls = walls.unique("t", keep="first").sort("t")
    dated = axis != "number" and walls.select((WALL.dt.truncate("1d") == WALL).all()).item()
    ends = axis == "month" and _month_days(next(iter(seen.values()))) == "last"
    own = seen[next(iter(times))]
    clock = own.sort("instant") if "instant" in own.columns else None
    return Calendar(axis, origin, size, walls, counts, dated, ends, clock)


def _distinct(session: Session, time: Value, cutoff: Value | None) -> pl.DataFrame:
    """Each `wall` and `instant`, with its `rows` and the same two of its earliest cutoff."""
    table, keys = time.table, ", ".join(time.aliases)
    columns = dict(zip(("wall", "instant"), time.aliases, strict=False)) | {"n": "count(*)"}
    if cutoff and cutoff.table is table:
        earliest = (f"min({alias})" for alias in cutoff.aliases)
        columns |= zip(("cutoff_wall", "cutoff_instant"), earliest, strict=False)
    query = f"SELECT {sql.listed(columns)} FROM ({table.query()}) AS r GROUP BY {keys}"
    found = session.fetch(query).rename({"n": "rows"})
    if found.is_empty():
        raise DataError(
            f"{table.label} has no rows, or `where` leaves none. Nothing can be scored."
        )
    broken = f" OR {time.alias} <> floor({time.alias}) OR isinf({time.alias})"
    is_float = found["wall"].dtype.is_float()
    if found["wall"].has_nulls() or is_float:
        row = table.first(session, f"{time.alias} IS NULL{broken if is_float else ''}")
        if row:
            fault = "missing" if row[time.alias] is None else f"{row[time.alias]}, not whole"
            raise DataError(
                f"{table.place(row)}: the time {time.name!r} is {fault}. "
                "Mend it, or drop such rows with `where`."
            )
    dtype = pl.Int64 if time.dtype.is_numeric() else pl.Datetime("us")
    return found.with_columns(TIMES.cast(dtype))


def _refuse_mixed(values: list[Value], what: str, flags: list[bool], advice: str = "") -> None:
    if any(flags) and not all(flags):
        has, lacks = values[flags.index(True)], values[flags.index(False)]
        raise DataError(
            f"{has.name!r} in {has.table.label} has {what}, but {lacks.name!r} in "
            f"{lacks.table.label} does not. {advice or 'Write both the same way.'}"
        )


def _position(axis: Axis) -> pl.Expr:
    if axis == "month":
        return (WALL.dt.year() * 12 + WALL.dt.month() - 1).cast(pl.Int64)
    return pl.col("instant" if axis == "instant" else "wall").cast(pl.Int64)


def _month_days(frame: pl.DataFrame) -> str | None:
    """How a table marks its months, if it does: by the first, the last or one fixed day."""
    day = WALL.dt.day()
    tests = {
        "first": (day == 1).all(),
        "last": (WALL.dt.month_end() == WALL).all(),
        "same": (day.n_unique() == 1) & (WALL.n_unique() > 2),
    }
    found = frame.select(**tests).row(0, named=True)
    return next((name for name, holds in found.items() if holds), None)


def _axis(
    every: pl.DataFrame, frames: list[pl.DataFrame], values: list[Value], given: Duration | None
) -> Axis:
    if values[0].dtype.is_numeric():
        if given and not given.number:
            raise DataError(
                f"`time` holds whole numbers, so write a bare number for `step`: {given}"
            )
        return "number"
    if given and given.number:
        raise DataError(f"`time` holds dates, so give `step` a unit, as in {given.number}d.")
    daily = every["wall"].dt.time().n_unique() == 1
    if (
        given.months
        if given
        else daily and every["wall"].n_unique() > 1 and all(map(_month_days, frames))
    ):
        return "month"
    zoned = [value.instant is not None for value in values]
    if daily and all(f["wall"].n_unique() == f.height for f in frames):
        return "wall"
    advice = "Give the other its zone under `columns`, as in \"t AT TIME ZONE 'Europe/Paris'\"."
    _refuse_mixed(values, "a time zone", zoned, advice)
    if not any(zoned):
        return "wall"
    # Hours run on through a clock change, while days and shifts follow the clock on the wall.
    wall, instant = (every[name].cast(pl.Int64).unique().sort() for name in ("wall", "instant"))
    return (
        "wall"
        if len(wall) == len(instant) and common_gap(wall) > common_gap(instant)
        else "instant"
    )


def _size(axis: Axis, positions: pl.Series, given: Duration | None) -> int:
    return max(given) if given else common_gap(positions) or (1 if axis == "number" else DAY)


def _refuse_off_step(
    times: Mapping[Bound, Value],
    seen: Mapping[Bound, pl.DataFrame],
    axis: Axis,
    positions: pl.Series,
    size: int,
) -> None:
    usual = (positions % size).mode().min()
    for table, frame in seen.items():
        off = _position(axis) % size != usual
        if axis == "month" and not _month_days(frame):
            is_end = WALL.dt.month_end() == WALL
            day = pl.when(is_end).then(0).otherwise(WALL.dt.day())
            off |= day != day.mode().min()
        if stray := frame.filter(off)["wall"].sort().head(3).to_list():
            fitting = [f.filter(~off)["wall"].sort().head(2).to_list() for f in seen.values()]
            examples = [time for group in fitting for time in group][:2]
            raise DataError(
                f"{table.label}: {times[table].name!r} has times that are off the `step`, such "
                f"as {_listed(stray)}, beside {_listed(examples)}. Mend them, or change `step`."
            )


def _refuse_out_of_phase(seen: Mapping[Bound, pl.DataFrame], axis: Axis, size: int) -> None:
    """Weeks that end on Sunday in one table and start on Monday in the other never meet."""
    ours, theirs = (f.select(_position(axis)).to_series().unique().sort() for f in seen.values())
    shared_step = math.gcd(common_gap(ours), common_gap(theirs))
    if min(len(ours), len(theirs)) > 1 and shared_step > size:
        examples = (
            f"{t.label} has {_listed(f['wall'].sort().head(2).to_list())}" for t, f in seen.items()
        )
        raise DataError(
            f"The times of two tables do not match at all: {', but '.join(examples)}. Shift one "
            "under `columns`, or give `step` if both really are on a finer one."
        )


def refuse_coded_dates(calendar: Calendar, time: Value) -> None:
    """202412 and 202501 are one step apart to their author, and 89 as whole numbers."""
    walls = calendar.times["wall"]
    first, last = walls[0], walls[-1]
    if calendar.axis != "number" or first // 100 == last // 100:
        return
    is_coded = any(1900 * unit < first and last < 2100 * unit for unit in (100, 10_000))
    if is_coded and (walls % 100).is_between(1, 53).all():
        raise DataError(
            f"{time.table.label}: {time.name!r} runs from {first} to {last}, which look like dates "
            "and not like a count of steps. Give `date_format`, such as '%Y%m' or '%Y%m%d', or "
            "make it a date under `columns`. If it is a count, write `step: 1`."
        )


def _listed(moments: list[Moment]) -> str:
    return ", ".join(map(spelt, moments))


def _earliest(seen: pl.DataFrame, cutoff: Value, axis: Axis) -> int:
    found = seen.select(wall=pl.min("cutoff_instant" if axis == "instant" else "cutoff_wall"))
    if axis != "number":
        found = found.cast(pl.Datetime("us"))
    earliest: int | None = found.select(_position("wall" if axis == "instant" else axis)).item()
    if earliest is None:
        raise DataError(
            f"{cutoff.table.label}: the cutoff {cutoff.name!r} is missing on every row."
        )
    return earliest
