"""Findings as bullets."""

from collections.abc import Iterator, Sequence

from evalspec.render.document import Block, Item, Paragraph
from evalspec.scorecard.finding import Finding

MOST_SHOWN = 25


def finding_blocks(findings: Sequence[Finding], file: str | None = None) -> Iterator[Block]:
    """With the spec's `file`, a finding about one of its lines says which."""
    for finding in findings[:MOST_SHOWN]:
        place = f" at {file}:{finding.line}" if file and finding.line else ""
        accepted = f" Accepted: {finding.accepted}" if finding.accepted else ""
        kind = f"accepted {finding.severity}" if finding.accepted else finding.severity
        yield Item(f"{kind.capitalize()} {finding.code}{place}:", finding.message + accepted)
    if len(findings) > MOST_SHOWN:
        yield Paragraph(f"The JSON has {len(findings) - MOST_SHOWN} more findings.")
