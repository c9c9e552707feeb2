"""Metrics in the spec's own costs."""

from evalspec.metrics.recipe import Recipe, Term, count, mean, metric
from evalspec.metrics.row import Row


@metric(
    "Mean cost of a miss, at the unit cost of the side missed",
    "Is only as right as the stated costs",
    aims_at="costs",
    unit="cost",
    symmetric=False,
    needs=frozenset({"costs"}),
)
def cost(row: Row) -> Recipe:
    return mean(row.cost_of(row.decision))


@metric(
    "Sum of the costs in money, paying for each series and time once",
    "Grows with the window and the number of series",
    aims_at="costs",
    unit="cost",
    symmetric=False,
    needs=frozenset({"costs", "share"}),
    by_series=False,
)
def total_cost(row: Row) -> Recipe:
    paid = Term(f"{row.cost_of(row.decision)} * {row.share}", weighted=False)
    # The rows are given, so only the cost of a row is uncertain, not how many a block holds.
    return Recipe(
        {"paid": paid, "n": count()}, lambda sums: sums["paid"] / sums["n"] * sums["n"].fixed()
    )
