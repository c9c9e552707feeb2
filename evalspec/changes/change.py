"""What a comparison finds."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from evalspec.scorecard.finding import Slice


class Change(NamedTuple):
    key: str  # The spec's key, such as `data.where`, or the part of the scorecard.
    kind: str  # added, removed, changed, loosened, tightened or accepted.
    message: str


class Move(NamedTuple):
    """A score that differs."""

    slice: Slice
    model: str
    metric: str
    old: float | None
    new: float | None
    shown: tuple[str, str]  # The two values, with their units.


class Difference(NamedTuple):
    old: str
    new: str
    changes: Sequence[Change]
    notes: Sequence[str] = ()
    winners: tuple[str, str] | None = None  # Only where both sides were scored.
    moves: Sequence[Move] = ()

    def as_json(self) -> dict[str, Any]:
        return {
            "old": self.old,
            "new": self.new,
            "changed": bool(self.changes or self.moves),
            "changes": [each._asdict() for each in self.changes],
            "notes": list(self.notes),
            "winner": self.winners and {"old": self.winners[0], "new": self.winners[1]},
            "scores": [
                {key: value for key, value in each._asdict().items() if key != "shown"}
                for each in self.moves
            ],
        }
