"""Whole numbers such as 202412, which are months to their author and not a count of steps."""

import pytest

from evalspec.errors import DataError
from tests.engine.cards import PLAIN, near, one, table

MONTHS = [(202411, 10, 11), (202412, 20, 22), (202501, 50, 53), (202502, 90, 94)]
SEASONAL = {"baseline": "seasonal_naive", "season": 1}


@pytest.fixture(params=["csv", "parquet"])
def spec(request, tmp_path):
    def build(rows=MONTHS, **source):
        path = tmp_path / f"d.{request.param}"
        frame = table("t y p", *rows)
        frame = frame.with_columns(lead=1, before=frame["t"] - 1)
        getattr(frame, f"write_{request.param}")(path)
        return PLAIN | {"data": {"path": str(path), **source}, "time": "t", "metrics": "mae"}

    return build


@pytest.mark.parametrize(
    "keys",
    [
        SEASONAL,
        {"baseline": "trailing_quantile"},
        {"metrics": "mase"},
        {"horizon": "lead"},
        {"cutoff": "before"},
        {"window": {"last": 3}},
        {"when_actual_missing": "zero"},
    ],
    ids=["seasonal", "trailing", "scale", "horizon", "cutoff", "window", "zeros"],
)
def test_they_are_refused_where_the_distance_between_times_counts(score, spec, keys):
    with pytest.raises(DataError, match=r"'t' runs from 202411 to 202502.*`date_format`.*`step"):
        score(spec() | keys)


def test_weeks_of_two_years_are_refused_too(score, spec):
    with pytest.raises(DataError, match="look like dates"):
        score(spec([(202052, 1, 1), (202053, 2, 2), (202101, 3, 3)]) | SEASONAL)


def test_they_are_taken_where_only_their_order_counts(score, spec):
    naive = one(score(spec() | {"baseline": "naive"}), "mae", "naive")
    assert (naive.n, naive.value) == near((3, (10 + 30 + 40) / 3))


def test_with_a_date_format_january_follows_december(score, spec):
    card = score(spec(date_format="%Y%m") | SEASONAL)
    found = one(card, "mae", "seasonal_naive")
    assert (found.n, found.value) == near((3, (10 + 30 + 40) / 3))
    assert card.window.model_dump(by_alias=True) == {"from": "2024-11-01", "to": "2025-02-01"}


def test_with_a_step_they_are_a_count_and_january_follows_a_gap(score, spec):
    found = one(score(spec() | SEASONAL | {"step": 1}), "mae", "seasonal_naive")
    assert (found.n, found.value) == near((2, (10 + 40) / 2))


@pytest.mark.parametrize("start", [202401, 202498, 98], ids=["one year", "past 53", "small"])
def test_numbers_that_count_evenly_need_no_step(score, spec, start):
    rows = [(start + index, y, p) for index, (_, y, p) in enumerate(MONTHS)]
    found = one(score(spec(rows) | SEASONAL), "mae", "seasonal_naive")
    assert (found.n, found.value) == near((3, (10 + 30 + 40) / 3))
