"""What moved between two scorecards."""

from collections.abc import Iterable, Iterator

from evalspec.changes.change import Change, Move
from evalspec.changes.of_findings import finding_changes, keyed
from evalspec.errors import DataError
from evalspec.phrases import counted
from evalspec.render.scorecard import rows_in_words, shown
from evalspec.scorecard.model import Score, Scorecard, Summary

MOST_LINES = 20


def since_last_run(card: Summary, newest_first: Iterable[Summary | DataError]) -> list[str]:
    """A backfill is set against the run before it, not against a later one."""
    earlier = (run for run in newest_first if isinstance(run, Summary) and run.run.id < card.run.id)
    passed_over = 0
    for last in earlier:
        if last.run.spec_hash == card.run.spec_hash:
            others = f" That passes over {counted(passed_over, 'run')} with another definition."
            lines = [*_headlines(last, card)]
            if last.leader != card.leader:
                lines.insert(0, winner_in_words(last.leader, card.leader))
            lines += [change.message for change in run_changes(last, card, explain=False)]
            if len(lines) > MOST_LINES:
                lines[MOST_LINES:] = [f"`evalspec diff` shows {len(lines) - MOST_LINES} more."]
            opening = f"Compared with the run as of {last.run.as_of}.{others * bool(passed_over)}"
            return [opening, *(lines or ["The headline, rows, gates and findings are the same."])]
        passed_over += 1
    return ["The definition changed, so no earlier run can be compared."] * bool(passed_over)


def winner_in_words(old: str, new: str) -> str:
    return f"The winner stays {new}." if old == new else f"The winner changes from {old} to {new}."


def run_changes(old: Summary, new: Summary, *, explain: bool = True) -> Iterator[Change]:
    passed = {gate.description: gate.passed for gate in old.gates}
    for gate in new.gates:
        if not gate.passed and passed.get(gate.description, True):
            yield Change("gates", "changed", f"A gate now fails: {gate.description}. {gate.reason}")
        if gate.passed and not passed.get(gate.description, True):
            yield Change("gates", "changed", f"A gate passes again: {gate.description}.")
    if old.rows != new.rows:
        yield Change("rows", "changed", f"Before: {rows_in_words(old)} Now: {rows_in_words(new)}")
    if old.window and new.window and old.window != new.window:
        was, now = (f"{each.start} to {each.end}" for each in (old.window, new.window))
        yield Change("window", "changed", f"The scored times were {was}, and are now {now}.")
    findings = (keyed(run.findings, {m.name: m.id for m in run.metrics}) for run in (old, new))
    yield from finding_changes(*findings, explain=explain)


def moves(old: Scorecard, new: Scorecard) -> Iterator[Move]:
    """The scores that both have, where they differ."""

    def identity(score: Score) -> object:
        return frozenset(score.slice.items()), score.model, score.metric_id

    before = {identity(score): score for score in old.scores}
    old_metrics, new_metrics = ({m.name: m for m in card.metrics} for card in (old, new))
    for now in new.scores:
        if (was := before.get(identity(now))) and was.value != now.value:
            values = (
                shown(old, old_metrics[was.metric], was.value),
                shown(new, new_metrics[now.metric], now.value),
            )
            yield Move(now.slice, now.model, now.metric, was.value, now.value, values)


def _headlines(old: Summary, new: Summary) -> Iterator[str]:
    before = {each.model: each.headline for each in old.overall}
    for each in new.overall:
        if each.model not in before:
            yield f"The model {each.model} is new."
            continue
        was, now = (shown(new, new.metrics[0], v) for v in (before.pop(each.model), each.headline))
        if was != now:
            yield f"{new.headline} of {each.model} moved from {was} to {now}."
    yield from (f"The model {model} is gone." for model in before)
