"""The groups that a slicing turned out to have: in order, numbered and labelled."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import polars as pl

from evalspec.engine.groupings import Grouping


class Groups(NamedTuple):
    """The groups of one slicing. Groups are numbered through all slicings, with overall as 0."""

    start: int
    keys: pl.DataFrame  # In order, as the engine has them.
    labels: pl.DataFrame  # The same as text, under the dimensions' names.
    size: int

    @classmethod
    def of(cls, cube: pl.LazyFrame, slicing: Mapping[str, Grouping], start: int) -> Self:
        keys = _in_order(cube, list(slicing.values()))
        labels = {name: each.label(keys[each.column]) for name, each in slicing.items()}
        return cls(start, keys, pl.DataFrame(labels), keys.height if slicing else 1)

    def numbered(self, cells: pl.LazyFrame) -> pl.LazyFrame:
        """The cells with their `group`."""
        if not self.keys.width:
            return cells.with_columns(group=pl.lit(0, pl.UInt32))
        numbers = self.keys.with_row_index("group", self.start).lazy()
        return cells.join(numbers, on=self.keys.columns, how="left", nulls_equal=True)

    @property
    def texts(self) -> pl.Series:
        """Each group as JSON."""
        return (
            self.labels.to_struct().struct.json_encode() if self.labels.width else pl.Series(["{}"])
        )


def _in_order(cube: pl.LazyFrame, slicing: Sequence[Grouping]) -> pl.DataFrame:
    if not slicing:
        return pl.DataFrame()
    keys = cube.select(grouping.column for grouping in slicing).unique()
    order: list[pl.Expr] = []
    for name, dtype in keys.collect_schema().items():
        if dtype == pl.String:  # So that 2 comes before 10.
            order.append(pl.col(name).cast(pl.Float64, strict=False))
        order.append(pl.col(name))
    return keys.sort(order, nulls_last=True).collect(engine="in-memory")
