"""All of a spec's gates, in order."""

from collections.abc import Iterator
from datetime import date

from evalspec.gates import on_rows
from evalspec.gates.on_scores import ScoreGate
from evalspec.gates.previous import PreviousWindow
from evalspec.gates.wording import describe
from evalspec.scorecard.model import Comparison, GateResult
from evalspec.scoring.scorer import Question
from evalspec.scoring.study import Study


def questions(study: Study) -> Iterator[Question]:
    for gate in study.spec.gates:
        if gate.metric and gate.against:
            yield study.skill(study.measure(gate.metric), gate.against)


def judge(study: Study, as_of: date | int | None) -> tuple[list[GateResult], list[Comparison]]:
    """Each gate's result, and whatever the gates compared."""
    spec, previous = study.spec, PreviousWindow(study)
    results, comparisons = [], []
    for index, gate in enumerate(spec.gates):
        if gate.min_share_scored is not None:
            observed, failure = on_rows.share_scored(study, gate.min_share_scored)
        elif gate.max_age:
            observed, failure = on_rows.age(study, gate.max_age, as_of)
        else:
            on_scores = ScoreGate(study, gate, previous)
            observed, failure = on_scores.outcome()
            comparisons += on_scores.comparisons
        results.append(
            GateResult(
                description=describe(gate, spec),
                passed=failure is None,
                observed=observed,
                reason=failure,
                line=spec.origin.line("gates", index),
            )
        )
    return results, comparisons
