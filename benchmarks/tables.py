"""Simulated retail tables for the benchmarks. Each is written once, under benchmarks/.data/."""

from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

FOLDER = Path(__file__).parent / ".data"
STORES, FIRST_DAY = 10, (date(2024, 1, 1) - date(1970, 1, 1)).days
WEEK = np.array([0.85, 0.8, 0.8, 0.9, 1.05, 1.3, 1.3])
LEVELS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
SHAPE = 4  # Of the gamma noise on each day's rate.


def catalogue(series: int) -> pl.DataFrame:
    """Items in stores, with the hierarchies above both."""
    number = pl.int_range(series)
    store, item = number % STORES, number // STORES

    def named(name: str, code: pl.Expr) -> pl.Expr:
        return (f"{name}_" + code.cast(pl.String)).alias(name)

    return pl.select(
        ("item_" + item.cast(pl.String) + "_store_" + store.cast(pl.String)).alias("id"),
        named("item", item),
        named("store", store),
        named("state", store % 3),
        named("dept", item % 7),
        named("category", item % 7 % 3),
    )


class Demand:
    """Skewed, weekly-seasonal demand. Arrays have a row for each series and a column a day."""

    def __init__(self, series: int, days: int) -> None:
        self.rng = np.random.default_rng(series + days)
        self.names = catalogue(series)
        self.mean = self.rng.lognormal(1, 1.1, (series, 1)) * WEEK[np.arange(days) % 7]
        rate = self.mean * self.rng.gamma(SHAPE, 1 / SHAPE, self.mean.shape)
        self.sales = self.rng.poisson(rate).astype(np.float64)

    def keys(self, columns: list[str], days: np.ndarray) -> pl.DataFrame:
        series = np.repeat(np.arange(len(self.names)), len(days))
        dates = pl.Series("date", np.tile(days, len(self.names)) + FIRST_DAY, pl.Int32)
        return self.names.select(columns)[series].with_columns(dates.cast(pl.Date))

    def forecast(self, days: np.ndarray, spread: float) -> np.ndarray:
        mean = self.mean[:, days]
        return (mean * self.rng.lognormal(-(spread**2) / 2, spread, mean.shape)).ravel().round(3)


def one_table(series: int = 30_490, days: int = 334) -> pl.DataFrame:
    demand, every = Demand(series, days), np.arange(days)
    spreads = {"champion": 0.15, "challenger": 0.25, "legacy": 0.6}
    return demand.keys(demand.names.columns, every).with_columns(
        y=demand.sales.ravel(), **{name: demand.forecast(every, s) for name, s in spreads.items()}
    )


def quantile_table(series: int = 30_490, days: int = 334) -> pl.DataFrame:
    from scipy.stats import gamma

    demand, every = Demand(series, days), np.arange(days)
    centre = demand.forecast(every, 0.1)
    factors = {f"q{level * 100:.0f}": gamma.ppf(level, 2, scale=1 / 2) for level in LEVELS}
    return demand.keys(demand.names.columns, every).with_columns(
        y=demand.sales.ravel(), **{name: (centre * f).round(3) for name, f in factors.items()}
    )


def backtest(
    series: int = 30_490, cutoffs: int = 24, horizon: int = 14, history: int = 182
) -> dict[str, pl.DataFrame]:
    """Weekly cutoffs whose horizons overlap, with the actuals and a lookup in their own tables."""
    days = history + 7 * (cutoffs - 1) + horizon
    demand = Demand(series, days)
    made = np.repeat(history - 1 + 7 * np.arange(cutoffs), horizon)
    targets = made + np.tile(np.arange(1, horizon + 1), cutoffs)
    forecasts = demand.keys(["id"], targets).with_columns(
        cutoff=demand.keys(["id"], made)["date"],
        champion=demand.forecast(targets, 0.15),
        challenger=demand.forecast(targets, 0.25),
    )
    actuals = demand.keys(["id"], np.arange(days)).with_columns(y=demand.sales.ravel())
    return {"forecasts": forecasts, "actuals": actuals, "products": demand.names}


def stored(name: str, make) -> Path:
    """A folder of Parquet files, one for each table that `make` gives."""
    folder = FOLDER / name
    if not folder.exists():
        made, partial = make(), FOLDER / "partial"
        partial.mkdir(parents=True, exist_ok=True)
        for table, frame in (made if isinstance(made, dict) else {"forecasts": made}).items():
            frame.write_parquet(partial / f"{table}.parquet")
        partial.rename(folder)
    return folder
