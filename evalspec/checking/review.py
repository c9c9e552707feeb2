"""One spec's mistakes and findings."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

from evalspec.errors import EvalspecError
from evalspec.findings.acceptance import reviewed
from evalspec.findings.of_spec import spec_findings
from evalspec.phrases import counted
from evalspec.scorecard.finding import Finding
from evalspec.spec.loader import load_spec
from evalspec.spec.model import Spec


class Remark(NamedTuple):
    line: int | None
    message: str


class Review(NamedTuple):
    file: str
    findings: list[Finding]
    lapsed: list[Remark]  # Acceptances that are past their last day.
    failure: EvalspecError | None

    @property
    def errors(self) -> list[Remark]:
        """The failure's lines, each with its place in the spec if it has one."""
        lines = str(self.failure).split("\n") if self.failure else []
        pattern = re.compile(rf"(?:{re.escape(self.file)}(?::(\d+))?: )?(.*)", re.DOTALL)
        matches = filter(None, map(pattern.fullmatch, lines))
        return [Remark(int(found[1]) if found[1] else None, found[2]) for found in matches]

    @property
    def warnings(self) -> int:
        return sum(finding.trips_strict for finding in self.findings)

    def in_words(self) -> str:
        if self.failure:
            return f"{self.file} has {counted(len(self.errors), 'error')}."
        accepted = sum(finding.accepted is not None for finding in self.findings)
        warnings = counted(self.warnings, "warning") if self.warnings else "no warnings"
        beside = f" and {counted(accepted, 'accepted finding')}" * bool(accepted)
        return f"{self.file} is valid, with {warnings}{beside}."

    def as_json(self) -> dict[str, Any]:
        return {
            "file": self.file,
            "valid": self.failure is None,
            "errors": [each._asdict() for each in self.errors],
            "findings": [each.model_dump(mode="json") for each in self.findings],
            "lapsed": [each._asdict() for each in self.lapsed],
        }


def review(file: str, today: date, *, with_data: bool) -> Review:
    findings, lapsed = [], []
    try:
        spec = load_spec(file)
        findings, lapsed = reviewed(spec_findings(spec), spec, today), list(_lapsed(spec, today))
        if with_data:
            _open_data(spec)
    except EvalspecError as error:
        return Review(file, findings, lapsed, error)
    return Review(file, findings, lapsed, None)


def _open_data(spec: Spec) -> None:
    from evalspec.engine.opening import open_rows  # Only --with-data pays for the engine.

    with open_rows(spec):
        pass  # Opening checks the columns and the keys.


def _lapsed(spec: Spec, today: date) -> Iterator[Remark]:
    for index, each in enumerate(spec.accept):
        if each.until and each.until < today:
            message = (
                f"The acceptance of {each.finding} ended on {each.until}. "
                "Remove it, or give a later `until`."
            )
            yield Remark(spec.origin.line("accept", index), message)
