"""A review as GitHub Actions' workflow commands, which show on the lines of a pull request."""

from collections.abc import Iterator
from pathlib import Path

from evalspec.checking.review import Remark, Review
from evalspec.render.document import loggable, printable

_IN_MESSAGE = {ord("%"): "%25", ord("\r"): "%0D", ord("\n"): "%0A"}
_IN_PROPERTY = {**_IN_MESSAGE, ord(":"): "%3A", ord(","): "%2C"}


def annotations(review: Review, checkout: Path) -> Iterator[str]:
    """GitHub finds a file only by its path from the `checkout`."""
    whole, root = Path(review.file).resolve(), checkout.resolve()
    file = whole.relative_to(root) if whole.is_relative_to(root) else Path(review.file)

    def command(level: str, title: str, remark: Remark) -> str:
        properties = {"file": file.as_posix(), "line": remark.line or 1, "title": title}
        listed = ",".join(f"{k}={_escaped(str(v), _IN_PROPERTY)}" for k, v in properties.items())
        return f"::{level} {listed}::{_escaped(remark.message, _IN_MESSAGE)}"

    for error in review.errors:
        yield command("error", "evalspec", error)
    for finding in review.findings:
        accepted = f" Accepted: {finding.accepted}" if finding.accepted else ""
        level = "warning" if finding.trips_strict else "notice"
        yield command(level, finding.code, Remark(finding.line, finding.message + accepted))
    for remark in review.lapsed:
        yield command("notice", "accept", remark)


def _escaped(text: str, codes: dict[int, str]) -> str:
    return loggable(printable(text.translate(codes)))
