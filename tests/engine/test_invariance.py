"""What must not change a result: later actuals, row order, files, frame types and column names."""

import polars as pl
import pytest

from tests.engine.cards import by, near, numbers, one, table
from tests.engine.ragged import BASELINES, SPEC, ragged

COSTLY = SPEC | {"cutoff": "c", "costs": {"per_unit_high": "over", "per_unit_low": "under"}}


def seen_by_each_row(card):
    """Each row's baselines, and its scales as what its error was divided by."""
    found = {name: by(card, "id", "value", name) for name in BASELINES}
    errors = by(card, "id", "mae", "a")
    for name in ("mase", "rmsse"):
        found[name] = {row: v and errors[row] / v for row, v in by(card, "id", name, "a").items()}
    return found


@pytest.mark.parametrize("apart", [True, False], ids=["two tables", "one table"])
def test_no_baseline_or_scale_sees_past_the_cutoff_or_its_own_actual(score, seed, apart):
    made, turn = ragged(seed, cutoffs=True, apart=apart), 27
    for row in made.rows:
        row["a"] = row["a"] and -50 - row["a"]  # Never right, so its error shows the scale.
    metrics = ["mae", "mase", "rmsse", {"name": "value", "mean_of": "prediction"}]
    spec = COSTLY | {"metrics": metrics, "slices": "id"}
    before = seen_by_each_row(score(spec, *made.frames()))
    made.actuals |= {
        (s, t): y + 1000 + t for (s, t), y in made.actuals.items() if t > turn and y is not None
    }
    after = seen_by_each_row(score(spec, *made.frames()))

    blind = {str(row["id"]) for row in made.rows if min(row["c"], row["t"] - 1) <= turn}
    for name, values in before.items():
        changed = {row for row in values if after[name][row] != near(values[row])}
        assert changed, name
        assert not changed & blind, name


def test_order_files_and_frame_types_change_nothing(score, seed, tmp_path):
    data, actuals = ragged(seed, cutoffs=True, apart=True).frames("days")
    spec = COSTLY | {"slices": ["region", "size_decile", {"column": "w", "buckets": 3}]}
    first = score(spec, data, actuals)

    data, actuals = (each.sample(fraction=1, shuffle=True, seed=seed) for each in (data, actuals))
    for index, part in enumerate(data.iter_slices(40)):
        part.select(part.columns[:: (-1) ** index]).write_csv(tmp_path / f"data{index}.csv")
    for index, part in enumerate(actuals.iter_slices(50)):
        part.write_parquet(tmp_path / f"actuals{index}.parquet")
    files = {"data": str(tmp_path / "*.csv"), "actuals_from": str(tmp_path / "*.parquet")}
    for other in (score(spec | files), score(spec, data.to_pandas(), actuals.to_arrow())):
        assert numbers(other) == near(numbers(first))
        assert [s.slice for s in other.scores] == [s.slice for s in first.scores]
        assert [(f.code, f.slice) for f in other.findings] == [
            (f.code, f.slice) for f in first.findings
        ]
        assert (other.rows, other.window) == (first.rows, first.window)
        assert other.run.data_fingerprint == first.run.data_fingerprint


def test_no_name_collides_and_no_number_type_wraps_or_rounds(score):
    rows = table(
        "sid status t y w c position",
        ("a", 1, 200, -100, 0.05, "x", 1),
        ("a", 2, 250, -120, 0.03, "x", 2),
        ("b", 1, 0, 127, 0.02, "it's", 3),
    ).cast({"t": pl.UInt8, "y": pl.Int8, "w": pl.Decimal(4, 2)})
    model = 'select "y"; --'
    spec = {"actual": " T ", "predictions": {model: "y"}, "series": "SID", "time": "status"}
    spec |= {"weight": "w", "metrics": ["bias", "mse"], "slices": ["c", "position"]}
    card = score(spec, rows.lazy())
    assert one(card, "bias", model).value == near(-300 * 0.5 - 370 * 0.3 + 127 * 0.2)
    assert by(card, "position", "mse", model) == near({"1": 300**2, "2": 370**2, "3": 127**2})
    assert by(card, "c", "bias", model, "n") == {"it's": 1, "x": 2}
