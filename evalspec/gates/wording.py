"""A gate in words. This needs no data, so `diff` says it the same way."""

from evalspec.phrases import amount, counted, group_name, percent
from evalspec.spec.gates import PREVIOUS_WINDOW, Gate
from evalspec.spec.model import Spec


def describe(gate: Gate, spec: Spec) -> str:
    if gate.min_share_scored is not None:
        return f"At least {percent(gate.min_share_scored)} of the rows are scored"
    if gate.metric is None:
        return f"The latest time with an actual and a forecast is at most {gate.max_age} old"
    unit = spec.measure(gate.metric).metric.unit
    limits = {"at least": gate.min, "at most": gate.max}
    wanted = [f"is {words} {bound(v, unit)}" for words, v in limits.items() if v is not None]
    if gate.min_skill is not None:
        rival = "the previous window" if gate.against == PREVIOUS_WINDOW else gate.against
        skill = bound(gate.min_skill, "percent")
        wanted.append(f"has a skill of at least {skill} against {rival or 'the baseline'}")
    where = f" where {group_name(gate.group)}" if gate.group else ""
    if gate.each:
        where = f" for each {' and '.join(dimension.name for dimension in gate.each)}"
        where += f" with {counted(gate.min_rows, 'row')} or more" * bool(gate.min_rows)
    surely = ", at its interval's worse end" * gate.confident
    return f"{gate.metric} of {gate.model or 'every model'} {' and '.join(wanted)}{where}{surely}"


def bound(value: float, unit: str) -> str:
    """With all of its digits, as a bound is exact."""
    return f"{value * 100:.10g}%" if unit == "percent" else f"{value:,.10g}"


def seen(value: float, limit: float, unit: str) -> str:
    """With enough digits to show that it is past the limit."""
    short = amount(value, unit)
    return bound(value, unit) if short == amount(limit, unit) else short
