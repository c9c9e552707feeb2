"""Keys identify rows, and tables are joined on them without gaining or losing any."""

from datetime import date

import pytest

from evalspec.errors import DataError
from tests.engine.cards import PLAIN, accounts, by, codes, near, one, table

KEYED = PLAIN | {"series": "s", "time": "t"}
FORECAST = table("s t p", ("00123", 1, 5))
FAULTS = {
    "repeated row": (
        KEYED | {"cutoff": "c"},
        [table("s t c y p", ("a", 70, 1, 1, 1), ("a", 70, 2, 1, 1), (" a ", 70, 1, 1, 2))],
        r"row 3: s = ' ?a ?', t = 70, c = 1 is there 2 times, first at .*row 1",
    ),
    "repeated time that a baseline looks up": (
        PLAIN | {"time": "t", "baseline": "naive"},
        [table("t y p", (1, 1, 1), (2, 1, 1), (2, 3, 1))],
        "t = 2 is there 2 times",
    ),
    "two actuals": (
        KEYED | {"cutoff": "c"},
        [table("s t c y p", ("a", 3, 1, 10, 1), ("a", 3, 2, 12, 1))],
        "s = 'a', t = 3 has two different actuals: 12 here and 10",
    ),
    "repeated actual": (
        KEYED,
        [FORECAST, table("s t y", ("00123", 1, 4), ("00123", 1, 4))],
        "actuals_from.*s = '00123', t = 1 is there 2 times",
    ),
    "missing series": (
        KEYED,
        [table("s t y p", ("a", 1, 1, 1), (" ", 1, 1, 1))],
        "row 2: the series key 's' is missing",
    ),
    "missing time": (
        KEYED,
        [table("s t y p", ("a", 1, 1, 1), ("a", None, 1, 1))],
        "row 2: the time 't' is missing",
    ),
    "no key in common": (
        KEYED,
        [FORECAST, table("s t y", (123, 1, 4))],
        "do not match at all.*s = '00123'.*s = 123",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_broken_key_is_shown(score, fault):
    spec, frames, says = FAULTS[fault]
    with pytest.raises(DataError, match=says):
        score(spec, *frames)


def test_without_series_times_may_repeat_and_the_mean_looks_only_back(score):
    rows = table("t y p", (1, 2, 3), (1, 4, 3), (1, 9, 3), (2, 1, 3), (3, 10, 3), (3, 20, 3))
    card = score(PLAIN | {"time": "t", "metrics": "bias", "slices": "t"}, rows)
    assert accounts(card) == {"scored": 6}
    assert by(card, "t", "bias", "mean") == {"1": None, "2": 5 - 1, "3": 4 - 15}
    assert any("one step ahead" in note for note in card.notes)


def test_joins_match_keys_as_text_and_seek_columns_in_order(score, tmp_path):
    (tmp_path / "skus.csv").write_text("sku,maker,kind,shop\n 7 ,m1,no,no\n07,m2,no,no\n9,m1,,\n")
    (tmp_path / "makers.csv").write_text("maker,land\nm1,NA\n")
    (tmp_path / "days.csv").write_text("t,holiday\n2025-03-02,yes\n")
    first, second = date(2025, 3, 1), date(2025, 3, 2)
    data = table(
        "store sku t p y shop",
        (1, "7", first, 11, -1, "data"),
        (1, "07", first, 22, -1, "data"),
        (17, "8", second, 34, -1, "data"),
        (1, "78", second, 48, -1, "data"),
    )
    actuals = table(
        "store sku t y shop kind",
        (1.0, "7 ", "2025-03-01", 10, "no", "actuals"),
        (1.0, "07", "2025-03-01", 20, "no", "actuals"),
        (17.0, "8", "2025-03-02", 30, "no", "actuals"),
        (1.0, "78", "2025-03-02", 40, "no", "actuals"),
        (1.0, "unforecast", "2025-03-02", 100, "no", "actuals"),
    )
    files = {"skus.csv": "sku", "makers.csv": "maker", "days.csv": "t"}
    spec = KEYED | {
        "series": ["store", "sku"],
        "lookups": [{"path": str(tmp_path / name), "keys": key} for name, key in files.items()],
        "slices": ["shop", "kind", "maker", "land", "holiday"],
    }
    card = score(spec, data, actuals)
    assert accounts(card) == {"scored": 4}
    assert by(card, "shop", "bias") == {"data": 3.75}
    assert by(card, "kind", "bias") == {"actuals": 3.75}
    assert by(card, "maker", "bias") == {"m1": 1, "m2": 2, None: 6}
    assert by(card, "land", "bias") == near({"NA": 1, None: 14 / 3})
    assert by(card, "holiday", "bias") == {"yes": 6, None: 1.5}
    (finding,) = (each for each in card.findings if each.code == "missing-predictions")
    assert "50" in finding.message


def test_actuals_can_be_matched_on_series_alone(score):
    data, actuals = table("s p", ("a", 1), ("a", 4), ("b", 3)), table("s y", ("a", 2), ("c", 3))
    card = score(PLAIN | {"series": "s", "baseline": "none"}, data, actuals)
    assert accounts(card) == {"scored": 2, "no_actual": 1}
    assert (one(card, "mae").value, {s.model for s in card.scores}) == (1.5, {"p"})
    assert "missing-actuals" in codes(card)


def test_a_lookup_that_would_multiply_rows_is_refused(score, tmp_path):
    (tmp_path / "l.csv").write_text("s,kind\n00123,x\n00123 ,y\n")
    spec = PLAIN | {"lookups": {"path": str(tmp_path / "l.csv"), "keys": "s"}, "slices": "kind"}
    with pytest.raises(DataError, match=r"l\.csv:3: s = '00123 ?' is there 2 times"):
        score(spec, table("s y p", ("00123", 1, 1)))
