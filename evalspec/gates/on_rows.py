"""Gates on whether forecasts and actuals are arriving."""

from datetime import UTC, date, datetime, time
from typing import NamedTuple

from evalspec.phrases import counted, figure, percent
from evalspec.scoring.rounding import settled
from evalspec.scoring.study import Study
from evalspec.spec.durations import DAY, duration


class Outcome(NamedTuple):
    observed: float | None
    failure: str | None


def share_scored(study: Study, least: float) -> Outcome:
    missing = {
        reason: study.sums.left_out.get(reason, 0) for reason in ("no_actual", "no_prediction")
    }
    share = settled(study.scored / (study.scored + sum(missing.values())))
    failure = (
        f"Only {percent(share)} are scored: {counted(missing['no_actual'], 'row')} had no actual "
        f"and {missing['no_prediction']:,} had no prediction."
    )
    return Outcome(share, failure if share < least else None)


def age(study: Study, most: str, as_of: date | int | None) -> Outcome:
    """The age is in days, or in the units of a `time` of whole numbers."""
    calendar = study.rows.timeline.calendar
    assert calendar
    step = max(study.scored_steps[1], study.rows.latest_after_window() or 0)
    latest, now = calendar.wall(step), _now(as_of)
    if isinstance(latest, int):
        if not isinstance(as_of, int):
            return Outcome(None, "`time` holds whole numbers, so it has no age without --as-of.")
        days, unit, is_stale = float(as_of - latest), "", latest < calendar.before(as_of, most)  # type: ignore[operator]
    else:
        length = duration(most)
        if calendar.dated or (not length.number and length.microseconds % DAY == 0):
            latest, now = (datetime.combine(each.date(), time()) for each in (latest, now))
        days, unit = (now - latest).total_seconds() / 86_400, " days"
        is_stale = latest < calendar.before(now, most)  # type: ignore[operator]
    failure = f"It is {calendar.label(step)}, which is {figure(days, 3)}{unit} old."
    return Outcome(settled(days), failure if is_stale else None)


def _now(as_of: date | int | None) -> datetime:
    if isinstance(as_of, date):
        return datetime.combine(as_of, time.max)
    return datetime.now(UTC).replace(tzinfo=None)
