"""Finds each column that the spec names, in whichever of its tables has it."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

from evalspec.engine import sql
from evalspec.engine.session import Session
from evalspec.engine.tables import Bound, Value, no_such_column, typer
from evalspec.errors import DataError
from evalspec.metrics.row import number
from evalspec.sources.table import Expected, Table
from evalspec.spec.base import Kind, fold
from evalspec.spec.model import Spec
from evalspec.spec.scope import HORIZON, SIZE_DECILE, Dimension
from evalspec.spec.source import Source

Opener = Callable[[str, Source, Expected], Table]  # Takes the source's key in the spec.


class Columns:
    """The spec's columns as values of loaded tables."""

    def __init__(self, spec: Spec, open_source: Opener, session: Session) -> None:
        self.spec = spec
        self._roles = _roles(spec)
        self._aliases = (f"v{index}" for index in itertools.count())
        self._open_tables(open_source)
        self._find_keys()
        self._find_values()
        self._compile()  # This first time only learns which columns are used.
        for table in self.tables:
            table.load(session)
        self._compile()

    @property
    def tables(self) -> list[Bound]:
        return [*self.timed, *self.lookups]

    @property
    def timed(self) -> list[Bound]:
        """The tables that are keyed by series and time."""
        return [self.data, self.actuals] if self.actuals else [self.data]

    def value(self, name: str, kind: Kind, tables: list[Bound] | None = None) -> Value:
        tables = tables or self.tables
        for table in tables:
            if table.find(name):
                return table.value(name, kind)
        raise no_such_column(name, tables)

    def key(self, name: str, tables: list[Bound] | None = None) -> Value:
        """A column as a key or a slice: text, unless the spec says that it holds times."""
        is_time = self._roles.get(fold(name)) == "time"
        return self.value(name, "time" if is_time else "text", tables)

    def series_and_time(self, table: Bound) -> list[Value]:
        return [*self.series[table], *filter(None, [self.time.get(table)])]

    def _open_tables(self, open_source: Opener) -> None:
        spec = self.spec
        possible = frozenset(_names_in(spec))

        def bind(key: str, source: Source, required: Iterable[str | None]) -> Bound:
            made = {fold(name) for name in source.columns}
            names = {name for name in required if name and fold(name) not in made}
            expected = Expected(frozenset(names | _operands(source)), possible)
            return Bound(open_source(key, source, expected), source, self._roles, self._aliases)

        keys = [*spec.series, spec.time]
        own = [*keys, spec.cutoff, spec.horizon, spec.model_column, spec.quantile_column]
        if not spec.lookups:
            own += [column for model in spec.predictions.values() for column in model.columns]
            own += [] if spec.actuals_from else [spec.actual]
        self.data = bind("data", spec.data, own)
        self.actuals = None
        if spec.actuals_from:
            self.actuals = bind("actuals_from", spec.actuals_from, [*keys, spec.actual])
        self.lookups = [bind("lookups", lookup, lookup.keys) for lookup in spec.lookups]

    def _find_keys(self) -> None:
        spec, data = self.spec, self.data
        self.series = {t: [t.value(name, "text") for name in spec.series] for t in self.timed}
        self.time = {t: t.value(spec.time, "time") for t in self.timed if spec.time}
        self.cutoff = data.value(spec.cutoff, "time") if spec.cutoff else None
        self.horizon = data.value(spec.horizon, "number") if spec.horizon else None
        self.model = data.value(spec.model_column, "text") if spec.model_column else None
        self.level = data.value(spec.quantile_column, "number") if spec.quantile_column else None
        self.lookup_keys = [
            [
                (self.key(name, [*self.timed, *self.lookups[:index]]), self.key(name, [table]))
                for name in lookup.keys
            ]
            for index, (table, lookup) in enumerate(zip(self.lookups, spec.lookups, strict=True))
        ]

    def _find_values(self) -> None:
        spec = self.spec
        self.actual = self.value(spec.actual, "number", [*self.timed[::-1], *self.lookups])
        if spec.time and self.actual.table not in self.timed:
            raise DataError(
                f"{spec.actual!r} is in the lookup {self.actual.table.label}, which gives no "
                "history. Name that table under `actuals_from`."
            )
        self.predictions = {
            column: self.value(column, "number", [self.data] if spec.is_long else None)
            for model in spec.predictions.values()
            for column in model.columns
        }
        self.baselines = {
            each.column: self.value(each.column, "number") for each in spec.baseline if each.column
        }
        self.weight = self.value(spec.weight, "number") if spec.weight else None
        self.season = self.value(spec.season, "number") if isinstance(spec.season, str) else None
        self.dimensions = {
            dimension: self._sliced(dimension) for slicing in spec.slicings for dimension in slicing
        }
        kept = spec.grain.series if spec.grain else ()
        self.grain = [self.key(name) for name in (spec.series if kept is None else kept)]

    def _sliced(self, dimension: Dimension) -> Value | None:
        """None for what is computed: a period, a size decile, or steps from the cutoff."""
        name = dimension.column
        if name is None or name == SIZE_DECILE:
            return None
        if name == HORIZON and self.horizon:
            return self.horizon
        if name == HORIZON and self.spec.time and not any(t.find(name) for t in self.tables):
            return None
        if fold(name) == fold(self.spec.actual):
            return self.actual
        return self.value(name, "number") if dimension.is_cut else self.key(name)

    def _compile(self) -> None:
        self.cost_operands: list[Value] = []
        self.metric_operands: list[Value] = []
        sides = self.spec.costs.per_unit if self.spec.costs else ()
        self.unit_costs = [
            self._expression(side, self.cost_operands) if isinstance(side, str) else number(side)
            for side in sides
        ]
        self.own_metrics = {
            choice.name: partial(self._own_metric, choice.mean_of)
            for choice in self.spec.metrics
            if choice.mean_of
        }
        for compile_for in self.own_metrics.values():
            compile_for("NULL")

    def _own_metric(self, text: str, prediction: str) -> str:
        given = {"actual": "y", "prediction": prediction}
        return self._expression(text, self.metric_operands, given)

    def _expression(self, text: str, used: list[Value], given: Mapping[str, str] = {}) -> str:
        given = {fold(self.spec.actual): "y", **given}

        def known(name: str) -> Kind | None:
            owner = next((table for table in self.tables if table.find(name)), None)
            return "number" if fold(name) in given else owner.kind(name) if owner else None

        def column(name: str, kind: Kind) -> str:
            if fold(name) in given:
                return given[fold(name)]
            used.append(self.value(name, kind))
            return used[-1].operand

        return sql.without_nan(f"CAST({typer(known, column).sql(text, 'number')} AS DOUBLE)")


def _roles(spec: Spec) -> dict[str, Kind]:
    numbers = [spec.actual, spec.weight, spec.horizon]
    numbers += [column for model in spec.predictions.values() for column in model.columns]
    roles: dict[str, Kind] = {fold(name): "number" for name in numbers if name}
    return roles | {fold(name): "time" for name in (spec.time, spec.cutoff) if name}


def _columns_in(expressions: Iterable[object]) -> Iterator[str]:
    for text in expressions:
        if isinstance(text, str):
            from evalspec.spec.expressions import columns_in

            yield from columns_in(text)


def _operands(source: Source) -> set[str]:
    made = {fold(name) for name in source.columns}
    filtered = (name for name in _columns_in([source.where]) if fold(name) not in made)
    return {*_columns_in(source.columns.values()), *filtered}


def _names_in(spec: Spec) -> Iterator[str]:
    yield from (column for model in spec.predictions.values() for column in model.columns)
    named = [spec.actual, spec.weight, spec.season, *(each.column for each in spec.baseline)]
    named += [dimension.column for slicing in spec.slicings for dimension in slicing]
    yield from (name for name in named if isinstance(name, str))
    yield from (key for lookup in spec.lookups for key in lookup.keys)
    yield from _columns_in(spec.costs.per_unit if spec.costs else ())
