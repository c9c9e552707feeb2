"""Fills the page's template. Every value is escaped, but for the charts and our own assets."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from evalspec.phrases import lean, metric_name, percent
from evalspec.render.report.sections import sections
from evalspec.render.scorecard import intervals_in_words, rows_in_words, shown
from evalspec.scorecard.model import Scorecard, Summary


class Tile(NamedTuple):
    label: str
    value: str
    tone: str = ""


def html(card: Scorecard, past: Sequence[Summary]) -> str:
    """The report of a run. `past` is every stored run of its spec, oldest first."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    script = _asset("tables.js")
    return environment.from_string(_asset("page.html")).render(
        card=card,
        tiles=list(_tiles(card)),
        sections=list(sections(card, past)),
        method=[rows_in_words(card), intervals_in_words(card), *card.notes],
        style=_asset("style.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return files("evalspec.render.report").joinpath(name).read_text(encoding="utf-8")


def _tiles(card: Scorecard) -> Iterator[Tile]:
    leader = next(each for each in card.overall if each.model == card.leader)
    value = shown(card, card.metrics[0], leader.headline)
    yield Tile(f"{metric_name(card.headline)} of {card.leader}", value)
    if leader.skill is not None:
        yield Tile(f"Skill against {card.reference}", percent(leader.skill))
    if leader.relative_bias is not None:
        yield Tile("Bias", lean(leader.relative_bias))
    warnings = sum(finding.trips_strict for finding in card.findings)
    yield Tile("Warnings", str(warnings), "warning" if warnings else "passed")
    if card.gates:
        passed = sum(gate.passed for gate in card.gates)
        tone = "passed" if passed == len(card.gates) else "failed"
        yield Tile("Gates passed", f"{passed} of {len(card.gates)}", tone)
