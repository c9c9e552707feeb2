"""Sums the rows to a coarser level, where errors in opposite directions cancel."""

from collections.abc import Mapping, Sequence

from evalspec.engine import sql
from evalspec.engine.groupings import week_start
from evalspec.engine.joins import Joined
from evalspec.engine.status import IS_SCORED
from evalspec.errors import DataError
from evalspec.spec.durations import DAY, WEEK, duration


def summed(
    joined: Joined, rows: str, amounts: Sequence[str], steady: Mapping[str, tuple[str, str]]
) -> str:
    """One row for each sum. `steady` has the columns that cannot be summed: their SQL and name."""
    session = joined.session
    texts = [f"coalesce({value.text}, '')" for value in joined.columns.grain] or ["''"]
    rows = sql.extend(
        rows, {"unit": f"concat_ws(chr(31), {', '.join(texts)})", "period": _period(joined)}
    )
    rounds = f", {joined.extent.made}" if _overlaps(joined, rows) else ""
    selected = {"sid": "unit", "t": "min(t)", "t_last": "max(t)", "summands": "count(*)"}
    selected |= {"file_number": "min(file_number)", "position": "min(position)"}
    # A sum that lacks one of its parts would look like a forecast that is too low.
    selected |= {a: f"CASE WHEN count({a}) = count(*) THEN sum({a}) END" for a in ["y", *amounts]}
    selected |= {name: f"min({value})" for name, (value, _) in steady.items()}
    selected |= {
        f"{name}_varies": f"min({value}) <> max({value}) OR count({value}) NOT IN (0, count(*))"
        for name, (value, _) in steady.items()
    }
    sums = session.keep(
        f"SELECT status, period, {sql.listed(selected)} FROM ({rows}) AS r "
        f"GROUP BY status, unit, period{rounds}"
    )
    for name, (_, what) in steady.items():
        if session.has_rows(sql.only(sums, f"{IS_SCORED} AND {name}_varies")):
            raise DataError(
                f"{what} varies inside one sum of the `grain`, so the sum has no one value for it. "
                "Add its column to the grain's `series`, use a finer grain, or remove it."
            )
    return sums


def _overlaps(joined: Joined, rows: str) -> bool:
    """Whether a time is forecast from several cutoffs. Each cutoff is then summed apart."""
    if not joined.spec.has_cutoffs or joined.spec.keep_forecasts == "latest":
        return False
    scored = sql.only(rows, IS_SCORED)
    differ = f"min({joined.extent.made}) <> max({joined.extent.made})"
    twice = f"SELECT sid FROM ({scored}) AS r GROUP BY sid, t HAVING {differ} LIMIT 1"
    return not joined.session.fetch(twice).is_empty()


def _period(joined: Joined) -> str:
    grain, calendar = joined.spec.grain, joined.timeline.calendar
    if not (grain and grain.step and calendar):
        return "t"
    length, time = duration(grain.step), joined.columns.time[joined.columns.data]
    if length.number:
        return sql.floor_of(time.alias if calendar.axis == "number" else "t", length.number)
    if calendar.axis == "number":
        raise DataError(f"`time` holds whole numbers, so write a bare number for {grain.step}.")
    if length.months:
        return sql.floor_of(sql.month_number(time.alias), length.months)
    day = sql.day_number(time.alias)
    if length.microseconds % WEEK == 0:
        return sql.floor_of(f"{week_start(day)} + 3", length.microseconds // DAY)
    if length.microseconds % DAY == 0:
        return sql.floor_of(day, length.microseconds // DAY)
    repeats_an_hour = time.instant and length.microseconds <= DAY // 24
    clock = time.instant if repeats_an_hour else f"CAST({time.alias} AS TIMESTAMP)"
    return sql.floor_of(f"epoch_us({clock})", length.microseconds)
