"""Scores that a few rows decide, or that leave rows out."""

from collections.abc import Iterator
from itertools import accumulate

from evalspec.metrics.recipe import Recipe, Term, count, mean
from evalspec.metrics.row import Row, number
from evalspec.phrases import counted, figure, percent
from evalspec.scorecard.finding import Finding
from evalspec.scoring import probes
from evalspec.scoring.probes import probe
from evalspec.scoring.rounding import settled
from evalspec.scoring.scorer import Question
from evalspec.scoring.study import Study

HANDFUL = 10
STANDS_OUT = 25  # An outlier's squared error, over the mean of the others'.
MOST_MODELS = 3  # Each takes a pass, and a bad actual shows in all of them alike.
TINY = (0.001, 0.01, 0.1)  # Of the mean actual.
FEW = 0.25


@probe
def largest_error(row: Row) -> Recipe:
    terms = {"value": Term(f"abs({row.error})", "max", weighted=False), "n": count()}
    return Recipe(terms, lambda sums: sums["value"])


@probe
def mean_size(row: Row) -> Recipe:
    return mean(f"abs({row.actual})")


def questions(study: Study) -> Iterator[Question]:
    yield study.fact(largest_error)
    if any(measure.id == "mape" for measure in study.measures):
        yield from (study.fact(mean_size), study.fact(probes.WMAPE))


def find(study: Study) -> Iterator[Finding]:
    for name in study.ranked[:MOST_MODELS]:
        yield from _outliers(study, name)
    if any(measure.id == "mape" for measure in study.measures):
        yield from _mape_zeros(study, study.ranked[0])


def _outliers(study: Study, name: str) -> Iterator[Finding]:
    summed = study.overall(study.fact(probes.squared_error), name)
    whole, n, worst = summed["value"], summed["n"], study.value(study.fact(largest_error), name)
    most = min(HANDFUL, n // 10)
    if not (whole and worst and most * worst**2 > whole / 2):
        return
    row = study.rows.forecasts[name].row
    shown = {"actual": row.actual, "prediction": row.prediction}
    rows = study.rows.largest(f"{row.error} * {row.error}", shown, most)
    running = list(accumulate(each["size"] for each in rows))
    few = next((index + 1 for index, part in enumerate(running) if part > whole / 2), 0)
    if not few or rows[few - 1]["size"] < STANDS_OUT * (whole - running[-1]) / (n - most):
        return
    share = settled(running[few - 1] / whole)
    examples = "; ".join(
        f"{each['row']}{each['row'] and ': '}actual {figure(each['actual'])}, "
        f"forecast {figure(each['prediction'])}"
        for each in rows[: min(few, 3)]
    )
    yield Finding(
        code="outliers-dominate",
        severity="note",
        model=name,
        message=f"Just {few} of {counted(n, 'row')} make{'s' * (few == 1)} {percent(share, 0)} of "
        f"the squared error of {name} ({examples}). RMSE and R2 mostly measure that. If the data "
        "is wrong there, mend it or leave it out with `where`.",
        evidence={
            "share": share,
            "rows": [
                {"row": each["row"], **{k: settled(each[k]) for k in shown}} for each in rows[:few]
            ],
        },
    )


def _mape_zeros(study: Study, name: str) -> Iterator[Finding]:
    measure = study.measure("mape")
    mape, size = (
        study.overall(study.scores(measure), name),
        study.overall(study.fact(mean_size), name),
    )
    wmape = study.overall(study.fact(probes.WMAPE), name)
    zeros = wmape["n"] - mape["n"]
    evidence: dict[str, float] = {"rows_left_out": zeros}
    faults = []
    if zeros:
        faults.append(f"leaves out {zeros:,} of {counted(wmape['n'], 'row')}, whose actual is 0")
    if mape["value"] and wmape["value"] and mape["value"] > 1.3 * wmape["value"]:
        for limit, rows, share in _tiny_actuals(study, name, size["value"]):
            if 0 < rows <= FEW * mape["n"] and share > 0.5:
                evidence |= {"tiny_actuals": rows, "their_share": share, "under": limit}
                faults.append(
                    f"gets {percent(share, 0)} of its value from {counted(rows, 'actual')} "
                    f"under {figure(limit, 2)}"
                )
                break
    if faults:
        yield Finding(
            code="mape-zeros",
            metric=measure.name,
            message=f"MAPE {', and '.join(faults)}. Use `wmape`, which counts every row.",
            evidence=evidence,
        )


def _tiny_actuals(study: Study, name: str, usual: float) -> Iterator[tuple[float, int, float]]:
    """For each limit, the actuals under it: how many, and their share of the percentage errors."""
    model = study.rows.forecasts[name]
    part = study.sums.terms.row_value(study.measure("mape").recipe(model.row).terms["top"])
    limits = [settled(usual * fraction) for fraction in TINY]
    aggregates = {"whole": f"sum({part})"}
    for index, limit in enumerate(limits):
        is_tiny = f"y <> 0 AND abs(y) < {number(limit)}"
        aggregates[f"rows{index}"] = f"count(CASE WHEN {is_tiny} THEN 1 END)"
        aggregates[f"part{index}"] = f"sum(CASE WHEN {is_tiny} THEN {part} ELSE 0 END)"
    found = study.rows.totals(aggregates, model.present)
    for index, limit in enumerate(limits):
        yield limit, found[f"rows{index}"], settled(found[f"part{index}"] / found["whole"])
