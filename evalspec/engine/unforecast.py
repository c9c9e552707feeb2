"""Finds the actuals that have no forecast row at all, which no join from `data` would show."""

from evalspec.engine import sql
from evalspec.engine.joins import Joined
from evalspec.engine.session import query_for
from evalspec.engine.slots import word_and_bit
from evalspec.engine.timeline import END, Span


def count_unforecast(joined: Joined, span: Span) -> tuple[int, float]:
    """How many actuals in the scored span have no row in `data`, and their volume."""
    columns, window = joined.columns, joined.extent.span
    stopped = span.last < window.last < END  # The forecasts, before the window's end.
    if columns.actual.table is not columns.actuals or (joined.series.is_complete and not stopped):
        return 0, 0
    steps = joined.timeline.steps(columns.data, span)
    expected = f"t BETWEEN {span.first} AND {span.last}"
    if len(steps) <= span.last - span.first:
        expected = f"t IN ({query_for(joined.session, t=steps)})"
    if stopped:
        expected = f"({expected} OR t BETWEEN {span.last + 1} AND {window.last})"
    if joined.spec.when_actual_missing == "zero":
        expected += " AND y <> 0"
    word, bit = word_and_bit("t")
    data = joined.bare_rows
    given = f"SELECT sid, {word} AS word, bit_or({bit}) AS flags FROM ({data}) AS d GROUP BY 1, 2"
    actuals = sql.extend(sql.only(joined.actuals.history, expected), {"word": word})
    marked = sql.left_join(actuals, given, "r.sid = j.sid AND r.word = j.word", ["flags"])
    count, volume = joined.session.fetch(
        f"SELECT count(*) AS n, sum(abs(y)) AS volume FROM ({marked}) AS m "
        f"WHERE (coalesce(flags, 0) & {bit}) = 0"
    ).row(0)
    return count, volume or 0
