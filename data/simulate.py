"""Writes the demo's tables. Every number in them is simulated: `python data/simulate.py`."""

import math
import random
import sys
from datetime import date, timedelta
from pathlib import Path

import polars as pl

SEED = 7
FIRST_DAY, DAYS = date(2024, 9, 2), 301  # 43 weeks from a Monday.
FORECAST_WEEKS, HORIZON = 22, 14
STORES = {"harbour": 1.4, "market": 1.0, "station": 0.8, "village": 0.5}
CATEGORIES = ("bakery", "dairy", "drinks", "frozen", "produce")
PRODUCTS_EACH = 6
WEEKDAYS = (0.8, 0.8, 0.85, 0.95, 1.2, 1.5, 0.9)
PROMOTION_LIFT = 1.8
SHAPE = 8  # Of the gamma noise on each day's rate. Lower is more skewed.
FROZEN_SHORTFALL = 0.7  # Both models see only this much of the frozen category's demand.


def poisson(rng: random.Random, rate: float) -> int:
    count, waited = 0, -math.log(1 - rng.random())
    while waited < rate:
        count, waited = count + 1, waited - math.log(1 - rng.random())
    return count


def noise(rng: random.Random, spread: float) -> float:
    return rng.lognormvariate(-(spread**2) / 2, spread)


def products(rng: random.Random) -> list[dict]:
    rows = []
    for index in range(len(CATEGORIES) * PRODUCTS_EACH):
        price = round(rng.uniform(2, 9), 2)
        rows.append(
            {
                "sku": f"{101 + index:05d}",
                "category": CATEGORIES[index // PRODUCTS_EACH],
                "price": price,
                "unit_cost": round(price * rng.uniform(0.45, 0.75), 2),
                # From a slow seller to a fast one, in every category.
                "rate": 0.6 * 2.4 ** (index % PRODUCTS_EACH) * noise(rng, 0.2),
            }
        )
    return rows


def shared_shocks(rng: random.Random) -> list[float]:
    """Weather and the like: it moves all sales together and lasts for days. No model sees it."""
    level, shocks = 0.0, []
    for _ in range(DAYS):
        level = 0.6 * level + rng.gauss(0, 0.05)
        shocks.append(math.exp(level))
    return shocks


def forecasts_of(rng: random.Random, expected: list[float], seen: float) -> list[tuple]:
    """Made each Sunday for two weeks. The champion aims at the median, the challenger higher."""
    rows = []
    for cutoff in range(DAYS - 7 * FORECAST_WEEKS - 1, DAYS - 1, 7):
        for day in range(cutoff + 1, cutoff + HORIZON + 1):
            mean, spread = expected[day] * seen, 0.05 + 0.008 * (day - cutoff)
            champion = max(mean * 0.96 - 0.05, 0) * noise(rng, spread)
            challenger = (mean + 0.7 * math.sqrt(mean + mean**2 / SHAPE)) * noise(rng, spread)
            rows.append((on(cutoff), on(day), round(champion, 1), round(challenger, 1)))
    return rows


def on(day: int) -> date:
    return FIRST_DAY + timedelta(day)


def retail(rng: random.Random, folder: Path) -> None:
    catalogue, shocks = products(rng), shared_shocks(rng)
    sales, forecasts = [], []
    for product in catalogue:
        promoted = [rng.random() < 0.12 for _ in range(DAYS // 7 + 2)]
        for store, size in STORES.items():
            key, rate = (store, product["sku"]), product["rate"] * size * noise(rng, 0.15)
            expected = [
                rate * WEEKDAYS[day % 7] * (PROMOTION_LIFT if promoted[day // 7] else 1)
                for day in range(DAYS + HORIZON)
            ]
            for day, shock in enumerate(shocks):
                units = poisson(rng, expected[day] * shock * rng.gammavariate(SHAPE, 1 / SHAPE))
                sales.append((*key, on(day), units, "yes" if promoted[day // 7] else "no"))
            seen = FROZEN_SHORTFALL if product["category"] == "frozen" else 1
            forecasts += [(*key, *row) for row in forecasts_of(rng, expected, seen)]

    pl.DataFrame(catalogue).drop("rate").write_csv(folder / "products.csv")
    names = ["store", "sku", "date", "units", "promotion"]
    pl.DataFrame(sales, names, orient="row").write_csv(folder / "sales.csv")
    names = ["store", "sku", "last_actual_date", "date", "champion", "challenger"]
    pl.DataFrame(forecasts, names, orient="row").write_parquet(folder / "forecasts.parquet")


def people(rng: random.Random, folder: Path) -> None:
    """A line is fitted on 1,000 people, and predicts the weights of 1,000 others."""
    heights = [rng.gauss(171, 9) for _ in range(2000)]
    weights = [(24 * (height / 100) ** 2) * noise(rng, 0.13) for height in heights]
    table = pl.DataFrame({"height_cm": heights, "weight_kg": weights})
    height, weight = pl.col("height_cm"), pl.col("weight_kg")
    slope = pl.cov(height, weight) / height.var()
    fit = table.head(1000).select(slope=slope, base=weight.mean() - slope * height.mean())
    tested = table.tail(1000).with_columns(predicted_kg=height * fit["slope"][0] + fit["base"][0])
    tested.write_csv(folder / "people.csv", float_precision=1)


if __name__ == "__main__":
    target = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    retail(random.Random(SEED), target)
    people(random.Random(SEED), target)
