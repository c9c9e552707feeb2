"""The rows are read a few times, however many metrics, models and slicings there are."""

import polars as pl
import pytest

from evalspec.engine.columns import Columns

SIMPLE = {"actual": "y", "predictions": "a", "metrics": "mae", "baseline": "none"}
RICH = {
    "predictions": ["a", "b"],
    "metrics": ["mae", "rmse", "wmape", "bias", "mape", "r2"],
    "baseline": {"column": "old"},
    "slices": ["s", "shop", "kind", ["shop", "kind"], {"period": "weekday"}, {"period": "week"}],
}


@pytest.fixture
def passes(monkeypatch):
    """The statements that read all of `data`.

    A probe or a sample stops at its LIMIT, and no row is read for bits when all series are runs.
    """
    found, scans, start = [], [], Columns.__init__

    def spy(session, name, note):
        method = getattr(session, name)

        def call(given):
            result = method(given)
            note(given, result)
            return result

        monkeypatch.setattr(session, name, call)

    def note_pass(sql, _):
        if scans and scans[0].sql in sql and sql.split()[-2] != "LIMIT" and "is_run)" not in sql:
            found.append(sql)

    def watched(columns, spec, open_source, session):
        found.clear()
        scans.clear()
        spy(session, "scan", lambda _, scan: scans.append(scan))
        spy(session, "fetch", note_pass)
        spy(session, "row", note_pass)
        spy(session, "keep", note_pass)
        start(columns, spec, open_source, session)

    monkeypatch.setattr(Columns, "__init__", watched)
    return found


def sales():
    row = pl.int_range(30 * 28)
    s, y = row // 28, 50 + row % 17
    keys = {"s": s, "shop": s % 3, "kind": s % 4, "t": (row % 28 + 20000).cast(pl.Date)}
    return pl.select(**keys, y=y, a=y + row % 5 - 2, b=y + row % 7 - 3, old=y + row % 19 - 9)


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (SIMPLE, 2),  # The count and the sums.
        (SIMPLE | {"series": "s", "time": "t"} | RICH, 3),  # The times, the keys and the sums.
        (SIMPLE | {"series": "s", "time": "t", "season": 7} | RICH | {"baseline": None}, 4),
    ],
    ids=["plain", "sliced", "with history"],
)
def test_the_usual_specs(score, passes, spec, expected):
    score({key: value for key, value in spec.items() if value}, sales())
    assert len(passes) == expected
