"""Stands one number in for a cube's columns that are the same on all rows of a series.

Rows group much faster by a number than by several texts, and only the cells need the texts.
"""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from evalspec.engine import sql
from evalspec.engine.plan import Cube
from evalspec.engine.rows import Rows


class Kinds:
    def __init__(self, rows: Rows, cubes: Sequence[Cube]) -> None:
        self._rows = rows
        self._traits = {} if rows.is_kept or rows.spec.grain else rows.groupings.traits
        self._stands_for: dict[str, list[str]] = {}
        self.cubes = [self._coded(cube) for cube in cubes]
        self._table = ""
        if self._stands_for:
            ranks = {
                kind: f"CAST(dense_rank() OVER (ORDER BY {', '.join(columns)}) AS INT)"
                for kind, columns in self._stands_for.items()
            }
            # A series has a row for each way that its key is written.
            traits = sql.listed({name: f"min({value})" for name, value in self._traits.items()})
            series = f"SELECT sid, {traits} FROM ({rows.joined.traits}) AS s GROUP BY sid"
            self._table = rows.session.keep(sql.extend(series, ranks))

    def _coded(self, cube: Cube) -> Cube:
        traits = [column for column in cube.columns if column in self._traits]
        if not traits:
            return cube
        kind = "kind_" + "_".join(sorted(traits))
        self._stands_for[kind] = traits
        return replace(cube, columns=[kind, *(c for c in cube.columns if c not in traits)])

    def added_to(self, rows: str) -> str:
        if not self._stands_for:
            return rows
        return sql.left_join(rows, self._table, sql.SAME_SERIES, self._stands_for)

    def decoded(self, cells: pl.DataFrame) -> pl.DataFrame:
        for kind in self._stands_for.keys() & cells.columns:
            columns = {name: self._rows.groupings.tidied[name] for name in self._stands_for[kind]}
            legend = f"SELECT DISTINCT {kind}, {sql.listed(columns)} FROM ({self._table}) AS k"
            cells = cells.join(self._rows.session.fetch(legend), on=kind, how="left")
        return cells
