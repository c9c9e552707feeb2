"""The differences between two specs, in words."""

import os
from collections.abc import Iterator

from evalspec.changes.change import Change
from evalspec.changes.meaning import Fact, Key, facts_of, sources_of
from evalspec.changes.of_gates import gate_changes
from evalspec.spec.model import Spec
from evalspec.spec.source import Source

# What a reviewer should read first, and what it is called.
_LEADING: dict[Key, str] = {
    ("headline",): "The headline",
    ("target",): "The target quantile",
    ("costs",): "The cost of a miss",
    ("reference",): "The baseline that skill is measured against",
}
_MEMBERS = {
    "predictions": "The model",
    "metrics": "The metric",
    "baseline": "The baseline",
    "slices": "The slicing by",
    "accept": "The acceptance of",
}
_EFFECTS: dict[Key, str] = {
    ("name",): "Runs are stored under the new name, so their history starts again.",
    ("actual",): "The models are judged against another column.",
    ("weight",): "Rows count by other amounts.",
    ("average",): "Large and small series count by other amounts.",
    ("tolerance",): "It decides how large a bias must be to raise a finding.",
    ("window",): "Other times are scored.",
    ("grain",): "Errors cancel inside a sum, so scores at two grains cannot be compared.",
    ("keep_forecasts",): "Other rows are scored.",
    ("when_prediction_missing",): "It decides which rows are scored.",
    ("when_actual_missing",): "It decides which rows are scored.",
}


def spec_changes(old: Spec, new: Spec) -> list[Change]:
    before, after = facts_of(old), facts_of(new)
    settled = set(_same_files(old, new))
    if not any(("name",) in spec.origin.lines for spec in (old, new)):
        settled.add(("name",))  # Two files must differ in their stems.
    changes = {
        key: _change(key, before.get(key), after.get(key))
        for key in {**before, **after}
        if key not in settled
        and not (key in before and key in after and before[key].value == after[key].value)
    }
    leading = [changes.pop(key) for key in _LEADING if key in changes]
    return [*leading, *gate_changes(old, new), *changes.values(), *_lookup_order(old, new)]


def folder_notes(old: Spec, new: Spec) -> Iterator[str]:
    """Two checkouts of one spec mean the same, yet each reads its own files."""
    for at, before, after in _shared_sources(old, new):
        if before.path == after.path and _files(old, before) != _files(new, after):
            yield f"The specs are in two folders, so one path under `{at[0]}` names two files."


def _shared_sources(old: Spec, new: Spec) -> Iterator[tuple[Key, Source, Source]]:
    before, after = sources_of(old), sources_of(new)
    return ((at, before[at], after[at]) for at in before if at in after)


def _files(spec: Spec, source: Source) -> list[str]:
    folder = spec.origin.folder
    return sorted(p if "://" in p else os.path.normpath(folder / p) for p in source.path)


def _same_files(old: Spec, new: Spec) -> Iterator[Key]:
    for at, before, after in _shared_sources(old, new):
        if _files(old, before) == _files(new, after):
            yield (*at, "path")


def _lookup_order(old: Spec, new: Spec) -> Iterator[Change]:
    before, after = (
        [at for at, _, _ in _shared_sources(*pair)] for pair in ((old, new), (new, old))
    )
    if before != after:
        message = "The lookups are in another order. If two have a column, the first one's is used."
        yield Change("lookups", "changed", message)


def _change(key: Key, old: Fact | None, new: Fact | None) -> Change:
    kind = "changed" if old and new else "added" if new else "removed"
    was, now = (fact.words if fact else "" for fact in (old, new))
    if key[-1] == "where" and key[0] not in _MEMBERS and key[-2] != "columns":
        effect = {
            "added": f"now leaves rows out. It keeps only those where {now}",
            "removed": f"was removed. It kept only the rows where {was}",
            "changed": f"changed from {was} to {now}, so it leaves other rows out",
        }[kind]
        message = f"{'The' if old else 'A'} filter on {_place(key[:-1])} {effect}."
    elif kind == "changed":
        verb = "moved" if key in _LEADING else "changed"
        message = f"{_subject(key)} {verb} from {was} to {now}."
    else:
        message = f"{_subject(key)} was {kind}{f': {was or now}' * bool(was or now)}."
    return Change(".".join(key), kind, f"{message} {_EFFECTS.get(key[:1], '')}".strip())


def _subject(key: Key) -> str:
    if key[0] in _MEMBERS:
        return f"{_MEMBERS[key[0]]} {key[1]}"
    if key[-2:-1] == ("columns",):
        return f"The computed column {key[-1]} of {_place(key[:-2])}"
    return _LEADING.get(key) or f"`{key[-1]}`" + (f" of {_place(key[:-1])}" if key[1:] else "")


def _place(at: Key) -> str:
    return f"the lookup {at[1]}" if at[0] == "lookups" else f"`{'.'.join(at)}`"
