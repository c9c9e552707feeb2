"""Puts each model's forecasts in columns of their own. A long table is pivoted for that."""

from dataclasses import dataclass

import polars as pl

from evalspec.engine import keys, sql
from evalspec.engine.columns import Columns
from evalspec.engine.session import Session
from evalspec.engine.tables import Value
from evalspec.errors import DataError, NothingToScoreError
from evalspec.metrics.row import Row, number
from evalspec.spec.forecasts import Prediction

MOST_MODELS = 200
MOST_COLUMNS = 5000


@dataclass(frozen=True)
class Forecast:
    """A model or a baseline."""

    name: str
    row: Row
    is_model: bool = True
    declared: Prediction | None = None

    @property
    def columns(self) -> list[str]:
        return [self.row.column] if self.row.column else list(self.row.quantiles.values())

    @property
    def present(self) -> str:
        return sql.all_of(sql.present(self.columns))


def wide_models(columns: Columns) -> list[Forecast]:
    def row(model: Prediction) -> Row:
        if model.column:
            return Row(columns.predictions[model.column].alias)
        levels = (model.quantiles or {}).items()
        return Row(quantiles={level: columns.predictions[name].alias for level, name in levels})

    named = columns.spec.predictions.items()
    return [Forecast(name, row(model), declared=model) for name, model in named]


def row_key(columns: Columns) -> list[Value]:
    """Series, time and cutoff."""
    made = filter(None, [columns.cutoff, columns.horizon])
    return [*columns.series_and_time(columns.data), *made]


def count_keys(session: Session, columns: Columns, rows: str) -> int:
    key = sql.listed({f"k{i}": keys.identity(value) for i, value in enumerate(row_key(columns))})
    query = f"SELECT count(*) FROM (SELECT DISTINCT {key} FROM ({rows}) AS r) AS k"
    return int(session.fetch(query).item())


def pivot(session: Session, columns: Columns, rows: str) -> tuple[str, list[Forecast]]:
    """One row for each series, time and cutoff, and the models that its columns hold."""
    (value,) = columns.predictions.values()
    model = columns.model.text if columns.model else "''"
    level = f"round({columns.level.alias}, 9)" if columns.level else number(0.5)
    labelled = sql.extend(rows, {"model": model, "level": level})
    slots = _slots(session, columns, labelled, value)
    scan = session.scan(slots)
    names = scan.columns
    slotted = (
        f"SELECT r.*, s.position AS slot FROM ({labelled}) AS r LEFT JOIN ({scan.sql}) AS s "
        f"ON model = s.{names['model']} AND level = s.{names['level']}"
    )
    key = row_key(columns)
    long = [value, *filter(None, [columns.model, columns.level])]
    sliced = [each for each in long if each in columns.dimensions.values()]
    shared = [v for v in columns.data.values.values() if v not in [*long, *key] or v in sliced]
    kept = [alias for each in [*key, *shared] for alias in each.aliases]
    kept += ["t", *["c"] * bool(columns.time), "file_number", "position"]
    selected = {alias: f"min({alias})" for alias in kept}
    selected |= {
        f"varies{i}": f"min({v.operand}) <> max({v.operand})" for i, v in enumerate(shared)
    }
    cells = {
        f"q{i}": f"max(CASE WHEN slot = {i} THEN {value.alias} END)" for i in range(len(slots))
    }
    wide = session.keep(
        f"SELECT {sql.listed(selected | cells)}, count({value.alias}) AS given "
        f"FROM ({slotted}) AS r GROUP BY {', '.join(map(keys.identity, key))}"
    )
    checks = {f"varies{i}": f"bool_or(varies{i})" for i in range(len(shared))}
    checks |= {"given": "sum(given)", **{name: f"count({name})" for name in cells}}
    found = session.fetch(f"SELECT {sql.listed(checks)} FROM ({wide}) AS w").row(0, named=True)
    if found["given"] > sum(found[name] for name in cells):
        advice = "Keep one, or add the column that tells them apart to `series` or `cutoff`."
        given = sql.only(rows, f"{value.alias} IS NOT NULL")
        keys.refuse_repeats(session, given, [*key, *long[1:]], advice)
    for index, each in enumerate(shared):
        if found[f"varies{index}"]:
            row = session.fetch(f"{sql.only(wide, f'varies{index}')} LIMIT 1").row(0, named=True)
            raise DataError(
                f"{columns.data.label}: {each.name!r} differs between the rows of "
                f"{keys.spelt(row, key)}. In a long table, every other column must be the same "
                "for all models and levels of a series, time and cutoff."
            )
    return wide, _long_models(columns, slots)


def _slots(session: Session, columns: Columns, labelled: str, value: Value) -> pl.DataFrame:
    """Each model and level that has a value."""
    given = sql.only(labelled, f"{value.alias} IS NOT NULL")
    slots = session.fetch(
        f"SELECT DISTINCT model, level FROM ({given}) AS g LIMIT {MOST_COLUMNS + 1}"
    )
    table = columns.data
    if slots.is_empty():
        raise NothingToScoreError(f"{table.label}: no row to score has a value for {value.name!r}.")
    if slots.height > MOST_COLUMNS or slots["model"].n_unique() > MOST_MODELS:
        raise DataError(
            f"{table.label} is over the limit of {MOST_MODELS} models, or {MOST_COLUMNS:,} levels "
            "in all. Check `model_column` and `quantile_column`, or keep fewer with `where`."
        )
    sound = pl.col("model").is_not_null() & pl.col("level").is_between(0, 1, closed="none")
    if not slots.select(sound.fill_null(value=False).all()).item():
        fault = "model IS NULL OR level IS NULL OR level <= 0 OR level >= 1"
        first = f"{sql.only(given, fault)} ORDER BY file_number, position LIMIT 1"
        row = session.fetch(first).row(0, named=True)
        level = "no level" if row["level"] is None else f"the quantile level {row['level']}"
        what = "no model" if row["model"] is None else level
        raise DataError(
            f"{table.place(row)}: a forecast has {what}. "
            "Each needs a model, and a level between 0 and 1. Drop other rows with `where`."
        )
    return slots.sort("model", "level")


def _long_models(columns: Columns, slots: pl.DataFrame) -> list[Forecast]:
    ((own_name, declared),) = columns.spec.predictions.items()
    levels: dict[str, dict[float, str]] = {}
    for index, (model, level) in enumerate(slots.iter_rows()):
        levels.setdefault(model or own_name, {})[level] = f"q{index}"
    return [
        Forecast(name, Row(quantiles=held) if columns.level else Row(held[0.5]), declared=declared)
        for name, held in levels.items()
    ]
