"""Which gates came, went, or became easier or harder to pass."""

from collections.abc import Iterator
from typing import NamedTuple

from evalspec.changes.change import Change
from evalspec.gates.wording import describe
from evalspec.spec.durations import DAY, duration
from evalspec.spec.gates import Gate
from evalspec.spec.model import Spec

BOUNDS = ("min", "max", "min_skill", "min_share_scored", "max_age")
MONTH = 30.436875 * DAY


class Condition(NamedTuple):
    """One bound of a gate. Two bounds mean the same in one gate as in two."""

    subject: tuple[object, ...]
    bound: tuple[str, str | None]  # Its key, and the rival.
    model: str | None
    strictness: tuple[float, ...]  # Higher in any place is harder to pass.


def gate_changes(old: Spec, new: Spec) -> Iterator[Change]:
    before, after = _conditions(old), _conditions(new)
    gone = [each for each in before if each not in after]
    come = [each for each in after if each not in before]
    for same_model in (True, False):
        for was in list(gone):
            if now := next((c for c in come if _follows(was, c, same_model=same_model)), None):
                gone.remove(was)
                come.remove(now)
                kind = _direction(was, now)
                yield Change(
                    "gates", kind, f"A gate was {kind}. Before: {before[was]}. Now: {after[now]}."
                )
    kept = {(each.subject, each.model) for each in before if each in after}
    sides = ((gone, before, "removed", "loosened"), (come, after, "added", "tightened"))
    for conditions, words, kind, effect in sides:
        for each in conditions:
            if (each.subject, each.model) in kept:  # The gate has another bound on both sides.
                message = f"A gate was {effect}, as this was {kind}: {words[each]}."
                yield Change("gates", effect, message)
            else:
                yield Change("gates", kind, f"A gate was {kind}: {words[each]}.")


def _conditions(spec: Spec) -> dict[Condition, str]:
    conditions = {}
    for gate in spec.gates:
        metric = gate.metric and spec.measure(gate.metric).id
        for key in (key for key in BOUNDS if getattr(gate, key) is not None):
            condition = Condition(
                (metric or key, frozenset(gate.each), frozenset(gate.group.items())),
                (key, gate.against if key == "min_skill" else None),
                gate.model,
                (_limit(gate, key), gate.confident, -gate.min_rows, gate.model is None),
            )
            alone = gate.model_copy(update={other: None for other in BOUNDS if other != key})
            conditions[condition] = describe(alone, spec)
    return conditions


def _limit(gate: Gate, key: str) -> float:
    if gate.max_age:
        length = duration(gate.max_age)
        return -(length.microseconds + length.months * MONTH + length.number)
    limit: float = getattr(gate, key)
    return -limit if key == "max" else limit


def _follows(was: Condition, now: Condition, *, same_model: bool) -> bool:
    models = was.model == now.model if same_model else None in (was.model, now.model)
    return models and (was.subject, was.bound) == (now.subject, now.bound)


def _direction(was: Condition, now: Condition) -> str:
    """A gate that is easier in any way is loosened, since a run that failed can now pass."""
    easier = any(new < old for old, new in zip(was.strictness, now.strictness, strict=True))
    return "loosened" if easier else "tightened"
