"""The constant that minimises a loss, found exactly from the sorted actuals.

Each loss here is a stake on either side of the actual, times the miss or its square. The best
constant is where the pull from the rows below it balances the pull from the rows above.
"""

from collections.abc import Sequence
from typing import NamedTuple

from evalspec.engine import sql
from evalspec.engine.rows import Rows
from evalspec.metrics.quantity import NOISE
from evalspec.metrics.recipe import Measure
from evalspec.metrics.row import number


class Loss(NamedTuple):
    """SQL for a row's stakes when the forecast is too high, and too low."""

    high: str
    low: str
    quadratic: bool = False

    def times(self, factor: str) -> "Loss":
        return Loss(f"{factor} * {self.high}", f"{factor} * {self.low}", self.quadratic)


def loss_of(measure: Measure, rows: Rows) -> Loss | None:
    """A loss with the same best constant as the metric, if there is one."""
    metric, row, level = measure.metric, rows.blank, measure.argument or 0.5
    relative = _over("abs(y)")
    loss = {
        "mean": Loss("1", "1", quadratic=True),
        "median": Loss("1", "1"),
        "below the median": Loss(relative, relative),
        "quantile": Loss(number(1 - level), number(level)),
        "costs": Loss(row.unit_high, row.unit_low, row.quadratic),
    }.get(metric.aims_at or "")
    if loss is None:
        return None
    if "share" in metric.needs:  # A total is not weighted, and pays for each time once.
        return loss if rows.models[0].row.share == "1" else loss.times("share")
    if "scale" in metric.needs:
        loss = loss.times(_over(row.squared_scale if loss.quadratic else row.scale))
    return loss.times("w") if rows.spec.weight else loss


def stakes_by_value(scored: str, losses: Sequence[Loss]) -> str:
    """One row for each series and actual, with each loss's summed stakes."""
    sums = {
        f"{side}{index}": f"sum(CAST({stake} AS DOUBLE))"
        for index, loss in enumerate(losses)
        for side, stake in (("high", loss.high), ("low", loss.low))
    }
    return f"SELECT sid, y, {sql.listed(sums)} FROM ({scored}) AS r GROUP BY sid, y"


def best_constants(stakes: str, index: int, loss: Loss, part: str) -> str:
    """`part` and its `best` constant under one of the losses. A part with no stakes has no row."""
    values = (
        f"SELECT {part} AS part, y, sum(high{index}) AS high, sum(low{index}) AS low "
        f"FROM ({stakes}) AS s WHERE high{index} + low{index} > 0 GROUP BY 1, 2"
    )
    return _expectile(values) if loss.quadratic else _quantile(values)


def _over(size: str) -> str:
    return f"CASE WHEN {size} > 0 THEN 1 / {size} ELSE 0 END"


def _up_to(value: str) -> str:
    return f"sum({value}) OVER (PARTITION BY part ORDER BY y ROWS UNBOUNDED PRECEDING)"


def _above(value: str) -> str:
    frame = "ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING"
    return f"coalesce(sum({value}) OVER (PARTITION BY part ORDER BY y {frame}), 0)"


def _quantile(values: str) -> str:
    """Where a whole range is equally good, its middle, as the median of an even count is."""
    pulls = sql.extend(values, {"down": _up_to("high"), "up": _above("low")})
    first = f"min(CASE WHEN down >= up * {number(1 - NOISE)} THEN y END)"
    last = f"min(CASE WHEN down > up * {number(1 + NOISE)} THEN y END)"
    best = f"{first} / 2 + coalesce({last}, {first}) / 2"
    return f"SELECT part, {best} AS best FROM ({pulls}) AS p GROUP BY part"


def _expectile(values: str) -> str:
    """Between two neighbouring actuals the balance is a weighted mean. One such pair holds it."""
    # Counted from the least actual, so that large and nearly equal actuals keep their digits.
    shifted = sql.extend(values, {"x": "y - min(y) OVER (PARTITION BY part)"})
    moment = f"{_up_to('high * x')} + {_above('low * x')}"
    mass = f"{_up_to('high')} + {_above('low')}"
    steps = sql.extend(shifted, {"step": f"({moment}) / nullif({mass}, 0) - x"})
    best = "arg_max(y + coalesce(step, 0), y)"
    return (
        f"SELECT part, {best} AS best FROM ({steps}) AS s WHERE coalesce(step, 0) >= 0 GROUP BY 1"
    )
