"""Which findings appeared, went or were accepted."""

from collections.abc import Iterable, Iterator, Mapping

from evalspec.changes.change import Change
from evalspec.phrases import group_name
from evalspec.scorecard.finding import Finding

Keyed = dict[str, Finding]


def keyed(findings: Iterable[Finding], metric_ids: Mapping[str, str]) -> Keyed:
    """Each finding under the words that say what it is about."""

    def about(finding: Finding) -> str:
        group = finding.slice and group_name(dict(sorted(finding.slice.items())))
        metric = finding.metric and metric_ids.get(finding.metric, finding.metric)
        parts = {"for": finding.model, "on": metric, "where": group}
        return " ".join([finding.code, *(f"{word} {v}" for word, v in parts.items() if v)])

    return {about(finding): finding for finding in findings}


def finding_changes(old: Keyed, new: Keyed, *, explain: bool = True) -> Iterator[Change]:
    for about, now in new.items():
        was, name = old.get(about), f"The {now.severity} {about}"
        if was is None:
            message = f" {now.message}" * explain + f" Accepted: {now.accepted}" * bool(
                now.accepted
            )
            yield Change("findings", "added", f"{name} appeared.{message}")
            continue
        if now.severity != was.severity:
            yield Change(
                "findings", "changed", f"The {was.severity} {about} became a {now.severity}."
            )
        if now.accepted and not was.accepted:
            yield Change("findings", "accepted", f"{name} was accepted: {now.accepted}")
        if was.accepted and not now.accepted:
            yield Change("findings", "changed", f"{name} is no longer accepted.")
    for about, was in old.items():
        if about not in new:
            yield Change("findings", "removed", f"The {was.severity} {about} is gone.")
