"""Rows that could not be scored because one side never arrived."""

from collections.abc import Iterator

from evalspec.engine.status import Status
from evalspec.phrases import counted, percent
from evalspec.scorecard.finding import Finding
from evalspec.scoring.rounding import settled
from evalspec.scoring.study import Study


def find(study: Study) -> Iterator[Finding]:
    yield from _predictions(study)
    yield from _actuals(study)


def _predictions(study: Study) -> Iterator[Finding]:
    by_status = study.sums.by_status
    blank, blank_volume = by_status.get(Status.NO_PREDICTION, (0, 0))
    absent, absent_volume = study.rows.unforecast()
    if not (blank or absent):
        return
    volume = (blank_volume or 0) + absent_volume
    share = settled(volume / (volume + by_status[Status.SCORED][1])) if volume else 0
    lacking = study.rows.lacking() if blank and len(study.models) > 1 else {}
    whose = ", ".join(f"{name} lacks {rows:,}" for name, rows in list(lacking.items())[:5])
    kinds = [f"{counted(blank, 'row')} with no prediction{whose and f' ({whose})'}"] * bool(blank)
    kinds += [f"{counted(absent, 'actual')} with no forecast row at all"] * bool(absent)
    advice = "Supply those forecasts, or leave the rows out on purpose with `where`."
    if lacking and (len(lacking) < len(study.models) or min(lacking.values()) < blank):
        advice += " To score each model on what it has, set `when_prediction_missing: own_rows`."
    yield Finding(
        code="missing-predictions",
        message=f"The scores leave out {' and '.join(kinds)}: {percent(share)} of the volume. "
        f"Hard rows that go missing flatter a model. {advice}",
        evidence={
            "rows": blank + absent,
            "no_prediction": blank,
            "no_forecast_row": absent,
            "share_of_volume": share,
            "by_model": lacking,
        },
    )


def _actuals(study: Study) -> Iterator[Finding]:
    overdue, _ = study.sums.by_status.get(Status.ACTUAL_OVERDUE, (0, 0))
    if overdue:
        share = settled(overdue / (overdue + study.scored))
        when = ", though later actuals have arrived" * bool(study.spec.time)
        yield Finding(
            code="missing-actuals",
            message=f"There is no actual for {counted(overdue, 'forecast')} ({percent(share)})"
            f"{when}, so the scores leave them out. If no row means that nothing sold, set "
            "`when_actual_missing: zero`; otherwise check the feed of actuals.",
            evidence={"rows": overdue, "share": share},
        )
