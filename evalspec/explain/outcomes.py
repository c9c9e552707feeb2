"""What forecasting a constant would score, by the catalogue's own recipes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from evalspec.engine import sql
from evalspec.engine.rows import Rows
from evalspec.engine.terms import Terms
from evalspec.explain.constants import Loss, best_constants, stakes_by_value
from evalspec.metrics.recipe import Measure, Recipe, mean
from evalspec.scoring.rounding import settled
from evalspec.scoring.views import quantities, reasons


class Outcome(NamedTuple):
    constant: float | None  # The mean over the rows, where each series has its own.
    scores: dict[str, float | None]


class Trial:
    """Follows each loss to its best constant, and judges that by some metrics."""

    def __init__(self, rows: Rows, losses: Sequence[Loss], judges: Sequence[Measure]) -> None:
        self._rows, self._losses, self._judges = rows, losses, judges
        self._stakes = rows.session.keep(stakes_by_value(rows.scored, losses))

    def count_series(self) -> int:
        query = f"SELECT count(DISTINCT sid) FROM ({self._stakes}) AS s"
        return int(self._rows.session.fetch(query).item())

    def outcomes(self, *, by_series: bool) -> dict[Loss, Outcome]:
        rows, part = self._rows, "sid" if by_series else "0"
        judged, has_best = sql.extend(rows.scored, {"part": part}), {}
        for index, loss in enumerate(self._losses):
            found = rows.session.keep(best_constants(self._stakes, index, loss, part))
            has_best[loss] = rows.session.has_rows(found)
            named = f"SELECT part, best AS best{index} FROM ({found}) AS b"
            judged = sql.left_join(judged, named, "r.part = j.part", [f"best{index}"])
        # Where a loss has no stakes in a series, as MAPE in one that sells nothing, 0 is as good
        # as any other constant.
        columns = [f"coalesce(best{index}, 0)" for index in range(len(self._losses))]
        recipes = [
            [mean(column), *(m.recipe(replace(rows.blank, column=column)) for m in self._judges)]
            for column in columns
        ]
        values = iter(self._values(judged, [recipe for some in recipes for recipe in some]))
        outcomes = {
            loss: Outcome(next(values), {judge.name: next(values) for judge in self._judges})
            for loss in self._losses
        }
        return {loss: outcome for loss, outcome in outcomes.items() if has_best[loss]}

    def _values(self, judged: str, recipes: Sequence[Recipe]) -> list[float | None]:
        terms = Terms(weighted=bool(self._rows.spec.weight))
        sides = [{role: terms.name(t) for role, t in recipe.terms.items()} for recipe in recipes]
        sums = {
            name: f"{reduce}(CAST({value} AS DOUBLE))"
            for name, (value, reduce) in terms.additive.items()
        }
        query = f"SELECT {sql.listed(sums)} FROM ({judged}) AS r"
        totals = self._rows.session.fetch(query).to_dict()

        def value(recipe: Recipe, side: dict[str, str]) -> float | None:
            parts = quantities(totals, side)
            found = recipe.formula(parts).value
            why_not = reasons(recipe, parts, found)
            return None if why_not is not None and why_not.item() else settled(found.item())

        return list(map(value, recipes, sides))
