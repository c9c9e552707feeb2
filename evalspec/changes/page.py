"""A difference as a page."""

import math
from collections.abc import Iterator, Sequence

from evalspec.changes.change import Difference, Move
from evalspec.changes.of_runs import winner_in_words
from evalspec.phrases import group_name, metric_name
from evalspec.render.document import Block, Heading, Item, Paragraph, Table

MOST_GROUPS = 10


def page(difference: Difference) -> Iterator[Block]:
    yield Heading(f"From {difference.old} to {difference.new}")
    if not (difference.changes or difference.moves):
        yield Paragraph("No change in meaning.")
    if difference.winners:
        yield Paragraph(winner_in_words(*difference.winners))
    yield from (Item("", change.message) for change in difference.changes)
    yield from map(Paragraph, difference.notes)
    if overall := [move for move in difference.moves if not move.slice]:
        yield Heading("Scores that moved", 3)
        yield _table(overall)
    elif difference.winners:
        yield Paragraph("The overall scores that both sides have are the same.")
    if sliced := sorted((move for move in difference.moves if move.slice), key=_size, reverse=True):
        yield Heading("Groups that moved the most", 3)
        yield _table(sliced[:MOST_GROUPS])
        if len(sliced) > MOST_GROUPS:
            yield Paragraph(f"The JSON has {len(sliced) - MOST_GROUPS:,} more.")


def _size(move: Move) -> float:
    """In proportion, as metrics have different units. A bias that crosses 0 is no larger for it."""
    if move.old is None or move.new is None:
        return math.inf
    return abs(abs(move.new) - abs(move.old)) / (abs(move.old) + abs(move.new))


def _table(moves: Sequence[Move]) -> Table:
    def values(move: Move) -> Sequence[str]:
        is_slight = move.shown[0] == move.shown[1]
        return [f"{value:.10g}" for value in (move.old, move.new)] if is_slight else move.shown

    rows = [[group_name(m.slice), m.model, metric_name(m.metric), *values(m)] for m in moves]
    return Table(["Group", "Model", "Metric", "Before", "Now"], rows, labels=3)
