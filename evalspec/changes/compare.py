"""From what the user named to the difference."""

from datetime import UTC, datetime
from pathlib import Path

from evalspec.changes import of_runs
from evalspec.changes.change import Change, Difference
from evalspec.changes.git import content_at
from evalspec.changes.of_findings import Keyed, finding_changes, keyed
from evalspec.changes.of_specs import folder_notes, spec_changes
from evalspec.errors import SpecError
from evalspec.findings.acceptance import reviewed
from evalspec.findings.of_spec import spec_findings
from evalspec.scorecard.model import Scorecard
from evalspec.scorecard.store import load_scorecard
from evalspec.spec.loader import load_spec, parse_spec, spec_from
from evalspec.spec.model import Spec


def of_files(old: str, new: str, *, with_data: bool) -> Difference:
    stored = [_is_scorecard(Path(name)) for name in (old, new)]
    if not any(stored):
        return _of_specs(load_spec(old), load_spec(new), with_data=with_data)
    if not all(stored):
        card, other = (old, new) if stored[0] else (new, old)
        raise SpecError(
            f"{card} is a stored scorecard and {other} is not. Name two specs, or two scorecards."
        )
    if with_data:
        raise SpecError("Stored scorecards are scored already. Leave out --with-data.")
    before, after = load_scorecard(old), load_scorecard(new)
    notes = []
    if before.run.spec_hash != after.run.spec_hash:
        notes.append("The definition changed, so a score can move though the forecasts did not.")
    try:
        changes = spec_changes(spec_from(before.spec), spec_from(after.spec))
    except SpecError:
        changes = []
        notes.append("This release cannot read one of the stored specs, so they are not compared.")
    return _with_scores(Difference(old, new, changes, notes), before, after)


def since_commit(file: str, ref: str, *, with_data: bool) -> Difference:
    """A pull request may add a spec, remove one or mend one, and none of those is a failure."""
    content, label = content_at(Path(file), ref), f"{file} at {ref}"
    if content is not None and not Path(file).exists():
        return Difference(
            label, file, [Change("spec", "removed", "The spec was removed, and its gates with it.")]
        )
    new = load_spec(file)
    if content is None:
        change = Change("spec", "added", f"The spec is new. Its headline is {new.headline.name}.")
    else:
        try:
            old = parse_spec(content, file, new.origin.folder)
        except SpecError as error:
            first = str(error).partition("\n")[0]
            change = Change(
                "spec",
                "changed",
                f"The old spec was not valid, so read all of the new one. {first}",
            )
        else:
            return _of_specs(old, new, with_data=with_data)._replace(old=label)
    return Difference(label, file, [change, *finding_changes({}, _findings(new))])


def _is_scorecard(path: Path) -> bool:
    """JSON is also YAML, so a spec may be written in it."""
    if path.suffix.lower() == ".json":
        try:
            load_spec(path)
        except SpecError:
            return True
    return path.is_dir()


def _of_specs(old: Spec, new: Spec, *, with_data: bool) -> Difference:
    changes, notes = spec_changes(old, new), list(dict.fromkeys(folder_notes(old, new)))
    difference = Difference(old.origin.file, new.origin.file, changes, notes)
    if with_data:
        from evalspec.api import run  # Only --with-data pays for the engine.

        return _with_scores(difference, run(old), run(new))
    return difference._replace(changes=[*changes, *finding_changes(_findings(old), _findings(new))])


def _findings(spec: Spec) -> Keyed:
    findings = reviewed(spec_findings(spec), spec, datetime.now(UTC).date())
    return keyed(findings, {each.name: each.id for each in spec.measures})


def _with_scores(difference: Difference, old: Scorecard, new: Scorecard) -> Difference:
    return difference._replace(
        changes=[*difference.changes, *of_runs.run_changes(old, new)],
        winners=(old.leader, new.leader),
        moves=list(of_runs.moves(old, new)),
    )
