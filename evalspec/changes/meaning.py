"""A spec as facts that are equal whenever they mean the same, however they were written.

Every key that has no rule here is a fact as it stands, so a new key cannot go unreported.
"""

import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from evalspec.spec.base import Part
from evalspec.spec.costs import Costs
from evalspec.spec.durations import duration
from evalspec.spec.model import Spec
from evalspec.spec.scope import Dimension, moment
from evalspec.spec.source import Source

Key = tuple[str, ...]


class Fact(NamedTuple):
    value: object  # What is compared.
    words: str  # What is shown.


Facts = Iterator[tuple[Key, Fact]]


def facts_of(spec: Spec) -> dict[Key, Fact]:
    """All but the gates, which are compared by how strict they are."""
    own = {"gates", "lookups", "predictions", "metrics", "baseline", "slices", "costs", "accept"}
    facts = dict(_fields((), spec, own))
    for rule in (_lookups, _models, _metrics, _baselines, _slices, _costs, _acceptances):
        facts.update(rule(spec))
    return facts


def sources_of(spec: Spec) -> dict[Key, Source]:
    sources: dict[Key, Source] = {("data",): spec.data}
    if spec.actuals_from:
        sources["actuals_from",] = spec.actuals_from
    for lookup in spec.lookups:
        name = ", ".join(map(os.path.basename, lookup.path)) or lookup.table or "query"
        while ("lookups", name) in sources:
            name += " (again)"
        sources["lookups", name] = lookup
    return sources


def _sql(text: str) -> str:
    from evalspec.spec.expressions import canonical  # sqlglot is slow to import.

    return canonical(text)


def _conditions(text: str) -> frozenset[str]:
    from evalspec.spec.expressions import conjuncts

    return frozenset(map(_sql, conjuncts(text)))


_SAME_WHEN: Mapping[str, Callable[[Any], object]] = {
    **dict.fromkeys(("step", "last", "settle"), duration),
    **dict.fromkeys(("from", "to"), moment),
    **dict.fromkeys(("series", "keys", "null_values", "zero_values"), frozenset),
    **dict.fromkeys(("query", "description", "note"), str.strip),
    "path": lambda paths: sorted(p if "://" in p else os.path.normpath(p) for p in paths),
    "where": _conditions,
}


def _words(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_words, value)) or "none"
    if isinstance(value, dict):
        return ", ".join(f"{_words(key)}: {_words(item)}" for key, item in value.items())
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "(missing)" if value is None else str(value).strip() or repr(value)


def _fields(at: Key, part: Part, without: set[str] | None = None) -> Facts:
    for name, field in type(part).model_fields.items():
        key, value = field.alias or name, getattr(part, name)
        if name in (without or ()) or value is None or value == field.default == ():
            continue
        if isinstance(value, Part):
            yield from _fields((*at, key), value)
        elif name == "columns":
            yield from (((*at, key, new), Fact(_sql(sql), sql)) for new, sql in value.items())
        else:
            same = _SAME_WHEN[key](value) if key in _SAME_WHEN else value
            yield (*at, key), Fact(same, _words(value))


def _lookups(spec: Spec) -> Facts:
    for at, source in sources_of(spec).items():
        if at[0] == "lookups":
            yield from _fields(at, source)


def _models(spec: Spec) -> Facts:
    for name, model in spec.predictions.items():
        facts = dict(_fields((), model))
        words = "; ".join(f"{key} {fact.words}" for (key,), fact in facts.items())
        yield (
            ("predictions", name),
            Fact((model.column, model.quantiles, model.level or model.aims_at), words),
        )


def _metrics(spec: Spec) -> Facts:
    yield ("headline",), Fact(spec.headline.id, spec.headline.id)
    for choice in spec.metrics:
        own = choice.mean_of
        fact = Fact(_sql(own), f"the mean of {own}") if own else Fact("", "")
        yield ("metrics", spec.measure(choice.name).id), fact


def _baselines(spec: Spec) -> Facts:
    for index, each in enumerate(spec.baseline):
        name = each.method or f"{'column' if each.column else 'model'} {each.name}"
        if not index:
            yield ("reference",), Fact(name, name)
        if each.method != "none":
            yield ("baseline", name), Fact("", "")


def _dimension(dimension: Dimension) -> str:
    if dimension.buckets:
        return f"{dimension.name} in {dimension.buckets} buckets"
    if dimension.edges:
        return f"{dimension.name} cut at {_words(dimension.edges)}"
    return f"the {dimension.period} of `time`" if dimension.period else dimension.name


def _slices(spec: Spec) -> Facts:
    for slicing in spec.slices:
        yield ("slices", " and ".join(sorted(map(_dimension, slicing)))), Fact({*slicing}, "")


def _costs(spec: Spec) -> Facts:
    if not (costs := spec.costs):
        return
    amounts = {"if_20pct_high", "if_20pct_low", "when_actual_is", "per_unit_high", "per_unit_low"}
    sides = [_sql(side) if isinstance(side, str) else f"{side:.12g}" for side in costs.per_unit]
    yield ("costs",), Fact((sides, costs.is_money), _amounts(costs))
    target = "one that varies by row" if costs.target is None else f"{costs.target:.6g}"
    yield ("target",), Fact(target, target)
    yield from _fields(("costs",), costs, amounts)


def _amounts(costs: Costs) -> str:
    if costs.per_unit_high is not None:
        high, low = map(_words, costs.per_unit)
        return f"{high} a unit too high and {low} a unit too low"
    basis = f"for an actual of {_words(costs.when_actual_is)}" if costs.is_money else "as a ratio"
    high, low = _words(costs.if_20pct_high), _words(costs.if_20pct_low)
    return f"{high} if 20% high and {low} if 20% low ({basis})"


def _acceptances(spec: Spec) -> Facts:
    terms: dict[str, set[str]] = {}
    for each in spec.accept:
        metric = each.metric and spec.measure(each.metric).id
        group = _words(dict(sorted(each.group.items())))
        narrowed = {"for the model": each.model, "on": metric, "where": group}
        subject = " ".join([each.finding, *(f"{k} {v}" for k, v in narrowed.items() if v)])
        end = f"until {each.until}" if each.until else "with no end"
        terms.setdefault(subject, set()).add(f'{end}, because "{each.reason.strip()}"')
    for subject, given in terms.items():
        yield ("accept", subject), Fact(given, "; ".join(sorted(given)))
