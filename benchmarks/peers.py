"""What an expert would run instead: `python peers.py NAME`, in the folder of a job's tables.

Each gives bare values, with no interval, check or finding. It writes them to NAME.parquet as
`slicing`, `group`, `model`, `metric` and `value`, to be compared with evalspec's.
"""

import sys

import jobs
import polars as pl

MODELS = ["champion", "challenger", "legacy"]
MONTH = pl.col("date").dt.truncate("1mo").alias("month")
KEYS = ["slicing", "group"]


def labelled(scores: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    group = pl.concat_str(names, separator="|") if names else pl.lit("")
    return scores.with_columns(slicing=pl.lit(", ".join(names)), group=group).drop(names)


def long(wide: pl.DataFrame) -> pl.DataFrame:
    """From a column for each `model metric`."""
    parts = pl.col("variable").str.split_exact(" ", 1).struct.rename_fields(["model", "metric"])
    return wide.unpivot(index=KEYS).with_columns(parts).unnest("variable")


def with_utilsforecast(frame: pl.DataFrame, spec: dict, losses: dict) -> pl.DataFrame:
    """One call for each slicing and loss. It takes one id column, so crosses are joined."""
    found = []
    for names in jobs.slicings(spec):
        key = (
            pl.concat_str(names, separator="|") if names[1:] else names[0] if names else pl.lit("")
        )
        keyed = frame.with_columns(unique_id=key)
        for metric, loss in losses.items():
            scores = loss(keyed).rename({"unique_id": "group"}).cast({"group": pl.String})
            scores = scores.unpivot(index="group", variable_name="model")
            found.append(
                scores.with_columns(slicing=pl.lit(", ".join(names)), metric=pl.lit(metric))
            )
    return pl.concat(found)


def point_losses(models: list[str]) -> dict:
    from utilsforecast import losses

    named = {"mae": losses.mae, "rmse": losses.rmse, "wmape": losses.nd, "bias": losses.bias}
    return {name: lambda frame, loss=loss: loss(frame, models) for name, loss in named.items()}


def utilsforecast_one_table() -> pl.DataFrame:
    from utilsforecast import losses

    frame = pl.read_parquet("forecasts.parquet").with_columns(MONTH)
    more = {
        "smape": lambda f: losses.smape(f, MODELS).with_columns(pl.col(MODELS) * 2),
        "pinball@0.75": lambda f: losses.quantile_loss(f, {m: m for m in MODELS}, 0.75),
    }
    return with_utilsforecast(frame, jobs.ONE_TABLE, point_losses(MODELS) | more)


def utilsforecast_quantiles() -> pl.DataFrame:
    from utilsforecast import losses

    frame = pl.read_parquet("forecasts.parquet").with_columns(MONTH)
    ends = {"net-lo-80": "q10", "net-hi-80": "q90", "net-lo-40": "q30", "net-hi-40": "q70"}
    pinball = {
        f"pinball@{p / 100}": lambda f, p=p: losses.quantile_loss(f, {"net": f"q{p}"}, p / 100)
        for p in jobs.PERCENTS
    }
    coverage = {
        f"coverage@{level / 100}": lambda f, level=level: losses.coverage(f, ["net"], level)
        for level in (80, 40)
    }
    return with_utilsforecast(frame.with_columns(**ends), jobs.QUANTILES, pinball | coverage)


def utilsforecast_backtest() -> pl.DataFrame:
    from utilsforecast import losses

    models = ["champion", "challenger", "seasonal_naive"]
    actuals = pl.scan_parquet("actuals.parquet")
    # The library's own `mase` copies the history for each cutoff, and cannot be sliced.
    change = (pl.col("y") - pl.col("y").shift(7)).abs()
    scale = (change.cum_sum() / change.cum_count()).over("id", order_by="date")
    scales = actuals.select("id", cutoff="date", scale=scale)
    horizon = (pl.col("date") - pl.col("cutoff")).dt.total_days()
    anchor = pl.col("date") - pl.duration(days=(horizon + 6) // 7 * 7)
    frame = (
        pl.scan_parquet("forecasts.parquet")
        .with_columns(horizon=horizon, anchor=anchor)
        .join(actuals, on=["id", "date"])
        .join(
            actuals.select("id", anchor="date", seasonal_naive="y"), on=["id", "anchor"], how="left"
        )
        .join(scales, on=["id", "cutoff"], how="left")
        .join(pl.scan_parquet("products.parquet"), on="id", how="left")
        .drop("cutoff", "anchor")
        .collect()
    )

    def mase(keyed: pl.DataFrame) -> pl.DataFrame:
        scaled = pl.when(pl.col("scale") > 0).then(pl.col("y", *models) / pl.col("scale"))
        return losses.mae(keyed.select("unique_id", scaled), models)

    return with_utilsforecast(frame, jobs.BACKTEST, point_losses(models) | {"mase": mase})


def polars_by_hand() -> pl.DataFrame:
    y, scores = pl.col("y"), {}
    for model in MODELS:
        p = pl.col(model)
        e = p - y
        scores |= {
            f"{model} mae": e.abs().mean(),
            f"{model} rmse": (e * e).mean().sqrt(),
            f"{model} wmape": e.abs().sum() / y.abs().sum(),
            f"{model} bias": e.mean(),
            f"{model} smape": (2 * e.abs() / (y.abs() + p.abs())).fill_nan(0).mean(),
            f"{model} pinball@0.75": pl.max_horizontal(0.25 * e, -0.75 * e).mean(),
        }
    rows, slicings = pl.scan_parquet("forecasts.parquet"), jobs.slicings(jobs.ONE_TABLE)
    rows = rows.with_columns(MONTH)
    found = [rows.group_by(s).agg(**scores) if s else rows.select(**scores) for s in slicings]
    return long(pl.concat(labelled(f.collect(), s) for f, s in zip(found, slicings, strict=True)))


def duckdb_by_hand() -> pl.DataFrame:
    import duckdb

    scores = []
    for m in MODELS:
        e, size = f"({m} - y)", f"(abs(y) + abs({m}))"
        scores += [
            f'avg(abs({e})) AS "{m} mae"',
            f'sqrt(avg({e} * {e})) AS "{m} rmse"',
            f'sum(abs({e})) / sum(abs(y)) AS "{m} wmape"',
            f'avg({e}) AS "{m} bias"',
            f'avg(if({size} > 0, 2 * abs({e}) / {size}, 0)) AS "{m} smape"',
            f'avg(greatest(0.25 * {e}, -0.75 * {e})) AS "{m} pinball@0.75"',
        ]
    slicings = jobs.slicings(jobs.ONE_TABLE)
    names = list(dict.fromkeys(name for slicing in slicings for name in slicing))
    sets = ", ".join(f"({', '.join(slicing)})" for slicing in slicings)
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    query = (
        f"SELECT {', '.join([*names, *scores])} FROM (SELECT *, "
        "CAST(date_trunc('month', date) AS DATE) AS month FROM 'forecasts.parquet') "
        f"GROUP BY GROUPING SETS ({sets})"
    )
    found, parts = pl.DataFrame(connection.sql(query)), []
    for slicing in slicings:
        own = found.filter(pl.col(name).is_not_null() == (name in slicing) for name in names)
        parts.append(labelled(own.drop({*names} - {*slicing}), slicing))
    return long(pl.concat(parts))


if __name__ == "__main__":
    name = sys.argv[1]
    globals()[name]().write_parquet(f"{name}.parquet", compression="snappy")
