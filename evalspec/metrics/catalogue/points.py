"""Metrics of a point forecast, or of a quantile model's median."""

from evalspec.metrics.catalogue.parts import (
    ALL_ZERO,
    SCALED,
    absolute,
    over_volume,
    scaled,
    share,
    share_of_variance,
    spread,
    squared,
)
from evalspec.metrics.quantity import Quantity
from evalspec.metrics.recipe import Argument, Recipe, Term, mean, metric, reduced
from evalspec.metrics.row import Row, number


@metric(
    "Mean absolute error",
    "On slow sellers the median is 0, so forecasting nothing wins",
    aims_at="median",
    growth="linear",
)
def mae(row: Row) -> Recipe:
    return mean(absolute(row))


@metric(
    "Mean squared error",
    "A few large misses decide it",
    aims_at="mean",
    unit="number",
    growth="quadratic",
)
def mse(row: Row) -> Recipe:
    return mean(squared(row))


@metric(
    "Root of the mean squared error",
    "A few large misses decide it",
    aims_at="mean",
    growth="quadratic",
)
def rmse(row: Row) -> Recipe:
    return mean(squared(row)).then(Quantity.root)


@metric(
    "Sum of absolute errors over the sum of absolute actuals (also `wape`)",
    "Rewards low forecasts on skewed demand, as MAE does",
    aims_at="median",
    unit="percent",
    growth="linear",
)
def wmape(row: Row) -> Recipe:
    return over_volume(absolute(row), row)


@metric(
    "Mean of absolute error over absolute actual, where the actual is not 0",
    "Rewards forecasting low, skips zeros, and tiny actuals decide it",
    aims_at="below the median",
    unit="percent",
)
def mape(row: Row) -> Recipe:
    return mean(f"{absolute(row)} / abs({row.actual})", f"{row.actual} <> 0", ALL_ZERO)


@metric(
    "Mean of twice the absolute error over abs(actual) + abs(prediction); 0/0 is 0",
    "Any forecast above an actual of 0 scores the worst value, 200%",
    unit="percent",
    bounds=(0, 2),
)
def smape(row: Row) -> Recipe:
    size = f"(abs({row.actual}) + abs({row.prediction}))"
    return mean(f"CASE WHEN {size} > 0 THEN 2 * {absolute(row)} / {size} ELSE 0 END")


@metric(
    "Mean error; positive is too high",
    "Opposite errors cancel, so a wild forecast can score 0",
    aims_at="mean",
    best="zero",
    bounds=(None, None),
)
def bias(row: Row) -> Recipe:
    return mean(row.error).signed(absolute(row))


@metric(
    "Sum of errors over the sum of absolute actuals; positive is too high",
    "Opposite errors cancel, so a wild forecast can score 0",
    aims_at="mean",
    unit="percent",
    best="zero",
    bounds=(None, None),
)
def relative_bias(row: Row) -> Recipe:
    return over_volume(row.error, row).signed(absolute(row))


@metric(
    "Share of the actuals' variance that the forecast accounts for",
    "Looks high whenever series differ in size",
    aims_at="mean",
    unit="number",
    best="high",
    bounds=(None, 1),
    growth="quadratic",
)
def r2(row: Row) -> Recipe:
    return share_of_variance(row, lambda sums: sums["error2"], error2=Term(squared(row)))


@metric(
    "As `r2`, after taking out the mean error",
    "Forgives a constant bias of any size",
    aims_at="mean",
    unit="number",
    best="high",
    bounds=(None, 1),
    growth="quadratic",
)
def explained_variance(row: Row) -> Recipe:
    centred = f"({row.error} - ({row.centre} - {row.actual_centre}))"
    return share_of_variance(
        row,
        lambda sums: spread(sums["error"], sums["error2"], sums["weight"]),
        error=Term(centred),
        error2=Term(f"{centred} * {centred}"),
    )


@metric("Median absolute error", "Blind to the worse half of the misses")
def median_ae(row: Row) -> Recipe:
    return reduced(absolute(row), "median")


@metric("Largest absolute error", "One row decides it", by_series=False)
def max_error(row: Row) -> Recipe:
    return reduced(absolute(row), "max")


@metric(
    "Root of the mean squared difference of ln(1 + value)",
    "Rewards forecasts below the mean, and depends on the unit",
    unit="number",
)
def rmsle(row: Row) -> Recipe:
    inside = f"{row.actual} > -1 AND {row.prediction} > -1"
    gap = f"(ln(1 + {row.prediction}) - ln(1 + {row.actual}))"
    logged = mean(f"CASE WHEN {inside} THEN {gap} * {gap} ELSE 0 END")
    return logged.unless(f"NOT ({inside})", "a value is -1 or less").then(Quantity.root)


@metric(
    "Mean Tweedie deviance; power 1 is Poisson's and 2 is the gamma's",
    "One forecast near 0 can decide it",
    aims_at="mean",
    unit="number",
    argument=Argument(1.5, "up to 0, or from 1", lambda p: -100 < p <= 0 or 1 <= p < 100),
)
def tweedie(row: Row, power: float) -> Recipe:
    if power == 0:
        return mean(squared(row))
    y, p = row.actual, row.prediction
    one, two = number(1 - power), number(2 - power)
    half = {
        1: f"CASE WHEN {y} > 0 THEN {y} * ln({y} / {p}) ELSE 0 END - {y} + {p}",
        2: f"ln({p} / {y}) + {y} / {p} - 1",
    }.get(
        int(power) if power in (1, 2) else 0,
        f"power(greatest({y}, 0), {two}) / ({one} * {two})"
        f" - {y} * power({p}, {one}) / {one} + power({p}, {two}) / {two}",
    )
    actuals = "" if power < 0 else f" AND {y} >= 0" if power < 2 else f" AND {y} > 0"
    inside = f"{p} > 0{actuals}"
    deviance = mean(f"CASE WHEN {inside} THEN greatest(2 * ({half}), 0) ELSE 0 END")
    return deviance.unless(f"NOT ({inside})", "a value is outside this power's domain")


@metric(
    "Share of rows whose error is at most this fraction of the actual",
    "A near miss and a disaster count the same",
    unit="percent",
    best="high",
    bounds=(0, 1),
    argument=Argument(0.2, "from 0", lambda value: 0 <= value < 1e9),
)
def within(row: Row, fraction: float) -> Recipe:
    # The slack keeps 3.6 within 20% of 3, which binary fractions would not.
    return share(f"{absolute(row)} <= {number(fraction + 1e-12)} * abs({row.actual})")


@metric(
    "Share of rows where the forecast is too low",
    "Says nothing of the size of a miss",
    unit="percent",
    best=None,
    bounds=(0, 1),
    symmetric=False,
)
def share_low(row: Row) -> Recipe:
    return share(f"{row.error} < 0")


@metric(
    "Mean absolute error over the series' mean absolute seasonal change up to the cutoff",
    "Series with a nearly flat history decide it",
    aims_at="median",
    unit="number",
    growth="linear",
    needs=SCALED,
)
def mase(row: Row) -> Recipe:
    return scaled(absolute(row), row.scale)


@metric(
    "Root of the mean squared error over the series' mean squared seasonal change",
    "Series with a nearly flat history decide it",
    aims_at="mean",
    unit="number",
    growth="quadratic",
    needs=SCALED | {"squared_scale"},
)
def rmsse(row: Row) -> Recipe:
    return scaled(squared(row), row.squared_scale).then(Quantity.root)
