"""Random forecasts with every kind of gap, and ways to spell their steps as times."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

import polars as pl

PARIS = ZoneInfo("Europe/Paris")
STEPS, FIRST_FORECAST = 36, 22
BASELINES = ["seasonal_naive", "naive", "mean", "trailing_quantile"]
SPEC = {
    "actual": "y",
    "predictions": ["a", "b"],
    "series": "s",
    "time": "t",
    "season": 3,
    "metrics": ["mae", "bias", "mase", "rmsse"],
    "baseline": BASELINES,
    "slices": ["id", "region", "horizon", "size_decile"],
}


def month(number):
    return date(2022 + number // 12, number % 12 + 1, 1)


CLOCKS = {
    "numbers": lambda t: t,
    "negative": lambda t: t - 28,
    "fives": lambda t: t * 5 - 103,
    "days": lambda t: date(2024, 2, 3) + timedelta(t),
    "weeks before 1970": lambda t: date(1969, 7, 5) + timedelta(weeks=t),
    "month starts": month,
    "month ends": lambda t: month(t + 1) - timedelta(1),
    "quarter ends": lambda t: month(3 * t + 3) - timedelta(1),
    "years": lambda t: date(1990 + t, 1, 1),
    "quarter hours": lambda t: datetime(2024, 12, 31, 18) + timedelta(minutes=15 * t),
    "autumn hours": lambda t: (datetime(2024, 10, 26, tzinfo=UTC) + timedelta(hours=t)).astimezone(
        PARIS
    ),
    "spring hours": lambda t: (datetime(2024, 3, 30, tzinfo=UTC) + timedelta(hours=t)).astimezone(
        PARIS
    ),
    "zoned midnights": lambda t: datetime(2024, 3, 5, tzinfo=PARIS) + timedelta(t),
}


@dataclass
class Ragged:
    rows: list[dict]
    actuals: dict[tuple[str, int], float | None]
    apart: bool  # Whether the actuals have a table of their own.

    def frames(self, clock="numbers"):
        """`data` and `actuals`."""
        spell = CLOCKS[clock]
        if not self.apart:
            rows = [row | {"y": self.actuals[row["s"], row["t"]]} for row in self.rows]
            return _frame(rows, spell), None
        actuals = [{"s": s, "t": t, "y": y} for (s, t), y in self.actuals.items()]
        return _frame(self.rows, spell), _frame(actuals, spell)


def _frame(rows, spell):
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    for name in {"t", "c"} & {*columns}:
        columns[name] = [spell(t) for t in columns[name]]
    return pl.DataFrame(columns, strict=False)


def ragged(seed, *, cutoffs, apart, gaps=0.15):
    random = Random(seed)

    def amount(missing):
        return None if random.random() < missing else random.randrange(-8, 80) / 4

    rows, actuals = [], {}
    # One series is flat, one starts among the forecasts, and one ends early.
    spans = {"007": (0, STEPS), "7": (5, STEPS), "flat": (9, STEPS), "new": (26, STEPS)}
    for s, (start, end) in (spans | {"old": (2, 29)}).items():
        traits = {"s": s, "m": random.choice([1, 2, 4]), "region": random.choice(["N", "NA", None])}
        for t in range(start, end + 2):
            if random.random() < gaps:
                continue
            if not apart or random.random() >= gaps:
                actuals[s, t] = None if t >= end else 0.1 if s == "flat" else amount(0.1)
            is_forecast = t >= FIRST_FORECAST
            if apart and not is_forecast:
                continue
            leads = [1]
            if cutoffs and is_forecast:
                leads = random.sample([-1, 0, 1, 2, 3, 4, 7], random.randint(1, 3))
            for lead in leads:
                forecasts = {name: amount(0.12 if is_forecast else 1) for name in "ab"}
                amounts = {name: random.randint(1, 9) / 2 for name in ("w", "over", "under")}
                made = {"c": t - lead, "lead": lead} if cutoffs else {}
                rows.append({"id": len(rows), "t": t} | traits | forecasts | amounts | made)
    random.shuffle(rows)
    return Ragged(rows, actuals, apart)
