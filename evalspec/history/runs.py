"""Stored runs in order, and as records for other programs."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from evalspec.render.document import loggable, printable
from evalspec.scorecard.model import Summary


class Entry(NamedTuple):
    run: Summary
    definition_changed: bool  # Since the run before it.

    @property
    def warnings(self) -> list[str]:
        return [finding.code for finding in self.run.findings if finding.trips_strict]

    @property
    def failed_gates(self) -> list[str]:
        return [gate.description for gate in self.run.gates if not gate.passed]


def entries(runs: Sequence[Summary]) -> list[Entry]:
    return [
        Entry(run, bool(index) and run.run.spec_hash != runs[index - 1].run.spec_hash)
        for index, run in enumerate(runs)
    ]


def as_json(history: Sequence[Entry]) -> list[dict[str, Any]]:
    return [{**_of_run(entry), "models": list(_of_models(entry.run))} for entry in history]


def as_csv(history: Sequence[Entry]) -> str:
    """A row for each run and model."""
    rows = [
        {**of_run, **of_model}
        for entry in history
        for of_run in [_of_run(entry)]
        for of_model in _of_models(entry.run)
    ]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([*map(list, rows[:1]), *([_cell(v) for v in row.values()] for row in rows)])
    return text.getvalue()


def _of_run(entry: Entry) -> dict[str, Any]:
    run = entry.run
    return {
        "id": run.run.id,
        "as_of": run.run.as_of,
        "created_at": run.run.created_at,
        "spec_hash": run.run.spec_hash,
        "definition_changed": entry.definition_changed,
        "headline": run.headline,
        "leader": run.leader,
        "rows_read": run.rows.read,
        "rows_scored": run.rows.scored,
        "gates": len(run.gates),
        "failed_gates": entry.failed_gates,
        "findings": len(run.findings),
        "warnings": entry.warnings,
    }


def _of_models(run: Summary) -> Iterator[dict[str, Any]]:
    for each in run.overall:
        yield {
            "model": each.model,
            "value": each.headline,
            "skill": each.skill,
            "relative_bias": each.relative_bias,
        }


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        value = "; ".join(value)
    if not isinstance(value, str):
        return value
    text = loggable(printable(value))
    # A spreadsheet would run a text that starts so as a formula.
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
