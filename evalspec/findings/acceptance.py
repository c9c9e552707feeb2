"""Marks the findings that a spec accepts, and puts them all in reading order."""

from collections.abc import Iterable
from datetime import date
from typing import get_args

from evalspec.scorecard.finding import Finding
from evalspec.spec.gates import Acceptance, Code
from evalspec.spec.model import Spec


def reviewed(findings: Iterable[Finding], spec: Spec, today: date) -> list[Finding]:
    """Open warnings first, then accepted ones, then notes."""
    marked = [
        finding.model_copy(update={"accepted": reason})
        if (reason := acceptance_of(finding, spec, today))
        else finding
        for finding in findings
    ]
    codes = get_args(Code)
    return sorted(
        marked, key=lambda f: (f.severity == "note", bool(f.accepted), codes.index(f.code))
    )


def acceptance_of(finding: Finding, spec: Spec, today: date) -> str | None:
    current = (each for each in spec.accept if each.until is None or today <= each.until)
    return next((each.reason for each in current if _covers(each, finding, spec)), None)


def accepted_until(finding: Finding, spec: Spec) -> date:
    ends = (each.until or date.max for each in spec.accept if _covers(each, finding, spec))
    return max(ends, default=date.min)


def _covers(acceptance: Acceptance, finding: Finding, spec: Spec) -> bool:
    if acceptance.finding != finding.code or acceptance.model not in (None, finding.model):
        return False
    if acceptance.metric and not (
        finding.metric and spec.measure(acceptance.metric).id == spec.measure(finding.metric).id
    ):
        return False
    return acceptance.group.items() <= (finding.slice or {}).items()
