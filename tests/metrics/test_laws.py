"""What must hold for every metric of the catalogue, whatever the numbers."""

import polars as pl
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.engine.cards import near, numbers
from tests.metrics.every import HISTORY, METRICS, forecasts, scored, values

# Each example is a whole run or two, so there are few, and a failure is not shrunk.
law = settings(max_examples=6, derandomize=True, deadline=None, phases=[Phase.generate])
POWER_OF_SCALE = {"actual": 1, "cost": 1, "percent": 0}
POWER_OF_NUMBER = {
    "mse": 2,
    "tweedie@1.5": 0.5,
    "rmsle": None,
    **dict.fromkeys(["r2", "explained_variance", "mase", "rmsse", "msis@0.9"], 0),
}


@st.composite
def tables(draw):
    least = draw(st.sampled_from([1, 0, -40]))
    amounts = st.integers(least, 400).map(lambda quarters: quarters / 4)
    row = st.tuples(amounts, amounts, st.integers(0, 30), st.sampled_from("uvw"), st.integers(0, 2))
    y, p, reach, g, w = zip(*draw(st.lists(row, min_size=8, max_size=24)), strict=True)
    rows = forecasts(y, p, reach=reach, g=g, w=[1, *w[1:]])
    return rows.with_columns(lo=pl.col("p") - pl.col("reach"), hi=pl.col("p") + pl.col("reach") * 2)


@law
@given(tables(), st.integers(0, 1000))
def test_row_order_changes_nothing(rows, seed):
    shuffled = rows.sample(fraction=1, shuffle=True, seed=seed)
    spec = {"slices": "g", "weight": "w"}
    assert numbers(scored(shuffled, **spec)) == near(numbers(scored(rows, **spec)))


@law
@given(tables(), st.sampled_from([1024, 1 / 8]))
def test_a_change_of_unit_scales_each_metric_by_its_own_power(rows, factor):
    before = values(scored(rows))
    rescaled = rows.with_columns(pl.col("y", "p", "lo", "hi") * factor)
    after = values(scored(rescaled, [y * factor for y in HISTORY]))
    for name, metric in METRICS.items():
        power = POWER_OF_NUMBER[name] if metric.unit == "number" else POWER_OF_SCALE[metric.unit]
        if power is not None:
            assert after[name] == near(before[name] and before[name] * factor**power), name


@law
@given(tables())
def test_a_slice_equals_a_filter(rows):
    group = rows["g"][0]
    sliced, filtered = scored(rows, slices="g"), scored(rows.filter(g=group))
    for model in ("p", "naive"):
        assert values(sliced, model, g=group) == near(values(filtered, model))


@law
@given(tables())
def test_a_weight_of_two_is_a_repeated_row_and_of_zero_an_absent_one(rows):
    copies = [rows.filter(pl.col("w") > k).with_columns(s=pl.lit(f"copy {k}")) for k in (0, 1)]
    weighted, repeated = values(scored(rows, weight="w")), values(scored(pl.concat(copies)))
    del weighted["total_cost"], repeated["total_cost"]  # It alone is never weighted.
    assert weighted == near(repeated)


@law
@given(tables())
def test_values_lie_inside_their_intervals_and_their_bounds(rows):
    for score in scored(rows, slices="g", weight="w").scores:
        least, most = METRICS[score.metric].bounds
        assert (score.value is None) == bool(score.undefined)
        for run in (
            [least, score.low, score.value, score.high, most],
            [score.skill_low, score.skill, score.skill_high, 1],
        ):
            known = [number for number in run if number is not None]
            assert known == sorted(known), score


@law
@given(tables())
def test_a_perfect_forecast_scores_the_best_value(rows):
    y = pl.col("y").abs() + pl.col("t") / 100
    found = values(scored(rows.with_columns(y=y, p=y, lo=y, hi=y)))
    for name, metric in METRICS.items():
        assert found[name] == near(1 if metric.best in ("high", "argument") else 0), name


@law
@given(tables())
def test_the_mean_of_series_is_the_mean_of_their_slices(rows):
    rows = rows.with_columns(s="g")
    metrics = [name for name, metric in METRICS.items() if metric.by_series]
    spec = {"metrics": metrics, "weight": "w"}
    apart, averaged = scored(rows, slices="s", **spec), scored(rows, average="series", **spec)
    each = pl.DataFrame([values(apart, s=s) for s in rows["s"].unique()])
    assert values(averaged) == near(each.mean().row(0, named=True))
