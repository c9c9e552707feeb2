"""DuckDB's SQL as Spark's. sqlglot does most of it; here is what it would get wrong."""

from collections.abc import Callable, Iterator

import sqlglot
from sqlglot import exp
from sqlglot.errors import ErrorLevel, UnsupportedError

from evalspec.engine.sql import INFINITY
from evalspec.errors import SpecError
from evalspec.spec import expressions
from evalspec.spec.model import Location, Spec
from evalspec.spec.source import Source

# Spark lacks these, or gives some values another meaning.
UNTRANSLATED = {
    "attimezone": "AT TIME ZONE",
    "date_part": "date_part",
    "datediff": "date_diff",
    "datetrunc": "date_trunc",
    "timestamptrunc": "date_trunc",
    "extract": "extract",
    "isoyear": "isoyear",
    "regexpextract": "regexp_extract",
    "regexpreplace": "regexp_replace",
    "strtotime": "strptime",
    "timetostr": "strftime",
    "timetounix": "epoch",
    "todays": "to_days",
    "unixtotime": "to_timestamp",
    "log": "log",
    "dayname": "dayname",
    "monthname": "monthname",
}
MOST_NESTED_DIVISORS = 6


def translate(sql: str) -> str:
    tree = sqlglot.parse_one(sql, read="duckdb")
    # Innermost first, so that a rewrite sees its arguments already translated.
    for node in reversed(list(tree.dfs())):
        rewrite = _REWRITES.get(expressions.operation(node))
        if rewrite and (replacement := rewrite(node)):
            node.replace(exp.Var(this=replacement))
    return _write(tree)


def refuse_untranslatable(spec: Spec) -> None:
    for at, text in _expressions_of(spec):
        for node in expressions.parse(text).walk():
            name = UNTRANSLATED.get(expressions.operation(node))
            if isinstance(node, exp.Div) and _divisor_depth(node) > MOST_NESTED_DIVISORS:
                name = f"a division nested in over {MOST_NESTED_DIVISORS} divisors"
            if name:
                raise SpecError(
                    f"{spec.origin.place(*at)}: {name} cannot be translated for Spark with the "
                    "same meaning. Compute it in the table itself, or use `engine: duckdb`."
                )


def _expressions_of(spec: Spec) -> Iterator[tuple[Location, str]]:
    sources: dict[Location, Source | None] = {("data",): spec.data}
    sources[("actuals_from",)] = spec.actuals_from
    sources |= {("lookups", index): each for index, each in enumerate(spec.lookups)}
    for at, source in sources.items():
        if source:
            yield from (((*at, "columns", name), text) for name, text in source.columns.items())
            yield from [((*at, "where"), source.where)] if source.where else []
    for side in spec.costs.per_unit if spec.costs else ():
        yield from [(("costs",), side)] if isinstance(side, str) else []
    yield from ((("metrics", i), m.mean_of) for i, m in enumerate(spec.metrics) if m.mean_of)


def _divisor_depth(node: exp.Expr) -> int:
    is_divisor = isinstance(node.parent, exp.Div | exp.IntDiv) and node.arg_key == "expression"
    return is_divisor + (_divisor_depth(node.parent) if node.parent else 0)


def _write(node: exp.Expr) -> str:
    try:
        return node.sql("spark", identify=True, unsupported_level=ErrorLevel.RAISE, copy=False)
    except UnsupportedError as error:
        raise SpecError(f"{error}. Spark cannot run that: use `engine: duckdb`.") from None


def _arguments(node: exp.Expr) -> list[str]:
    return [_write(child) for child in list(node.iter_expressions())]


def _template(text: str) -> Callable[[exp.Expr], str]:
    return lambda node: text.format(*_arguments(node))


def _divide(node: exp.Expr) -> str:
    """Dividing by 0 gives infinity or NaN, as in DuckDB, and never an error."""
    top, bottom = _write(node.this), _write(node.expression)
    is_zero = f"({bottom}) = 0"
    quotient = f"CAST({top} AS DOUBLE) / IF({is_zero}, 1, {bottom})"
    return f"({quotient} * IF({is_zero}, {INFINITY}, 1))"


def _truncate(node: exp.Expr) -> str:
    value, *digits = _arguments(node)
    scale = f"power(10, {digits[0] if digits else 0})"
    return f"(CAST(({value}) * {scale} AS BIGINT) / {scale})"


def _plain_backslashes(node: exp.Expr) -> None:
    """In Spark's patterns a backslash is an escape, even when none was named."""
    if not isinstance(node.parent, exp.Escape):
        doubled = rf"replace({_write(node.expression)}, '\\', '\\\\')"
        node.set("expression", exp.Var(this=doubled))


def _quantiles(node: exp.Expr) -> str:
    value = _write(node.this)
    within = f"WITHIN GROUP (ORDER BY {value})"
    cuts = (f"percentile_disc({level}) {within}" for level in _arguments(node.expression))
    return f"IF(count({value}) > 0, array({', '.join(cuts)}), NULL)"


def _days_between(node: exp.Expr) -> str:
    return f"CAST(datediff({_write(node.this)}, {_write(node.expression)}) AS BIGINT)"


_REWRITES: dict[str, Callable[[exp.Expr], str | None]] = {
    "div": _divide,
    "percentiledisc": _quantiles,
    "datediff": _days_between,
    "hash": lambda node: f"xxhash64({', '.join(_arguments(node))})",
    "isinf": _template(f"(abs({{0}}) = {INFINITY})"),
    "isfinite": _template(f"(abs({{0}}) < {INFINITY})"),
    "epoch_us": _template("unix_micros(CAST({0} AS TIMESTAMP))"),
    "unixmicros": _template("unix_micros(CAST({0} AS TIMESTAMP))"),
    "unixtotime": lambda node: f"CAST(timestamp_micros({_write(node.this)}) AS TIMESTAMP_NTZ)",
    "timezone": _template("convert_timezone('UTC', {0}, CAST({1} AS TIMESTAMP_NTZ))"),
    "trunc": _truncate,
    "regexpfullmatch": _template("({0} RLIKE concat('^(?:', {1}, ')$'))"),
    "week": _template("weekofyear({0})"),
    "like": _plain_backslashes,
    "ilike": _plain_backslashes,
    "round_even": _template("bround({0}, {1})"),
    "dayofweek": _template("(dayofweek({0}) - 1)"),
    "dayofweekiso": _template("(weekday({0}) + 1)"),
}
