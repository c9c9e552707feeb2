"""A spec's SQL expressions: parsed, and limited to known scalar operations on one row."""

import logging
import math
import re
from functools import lru_cache

import sqlglot
from sqlglot import exp
from sqlglot.errors import ErrorLevel, ParseError

from evalspec.spec.base import Kind, fold

MOST_CHARACTERS = 5000
MOST_DEPTH = 100
MOST_GROWTH = 1000  # How many times longer its text functions can make a value.
MOST_OPERATIONS = 20_000  # After the engine has written out the operands that it repeats.


def _each(names: str, result: Kind, arguments: Kind) -> dict[str, tuple[Kind, Kind]]:
    return dict.fromkeys(names.split(), (result, arguments))


# By sqlglot's name for an operation: the kind of its result, and of its arguments.
SIGNATURES = {
    **_each("mul div intdiv mod neg pow abs sign round floor ceil trunc", "number", "number"),
    **_each("sqrt ln log exp pi", "number", "number"),
    **_each("isnan isinf isfinite", "flag", "number"),
    **_each("and or not", "flag", "flag"),
    **_each("lower upper trim substring left right replace reverse pad", "text", "text"),
    **_each("concat concatws dpipe splitpart regexpextract regexpreplace", "text", "text"),
    **_each("length strposition", "number", "text"),
    **_each("like ilike escape startswith endswith contains", "flag", "text"),
    **_each("regexplike regexpfullmatch", "flag", "text"),
    **_each("year quarter month week weekofyear isoyear day dayofmonth", "number", "time"),
    **_each("dayofweek dayofweekiso dayofyear hour minute second", "number", "time"),
    **_each("extract date_part datediff timetounix", "number", "time"),
    **_each("dayname monthname timetostr", "text", "time"),
    **_each("date datetrunc timestamptrunc lastday attimezone", "time", "time"),
    **_each("datefromparts unixtotime interval todays", "time", "number"),
    **_each("strtotime", "time", "text"),
}
EQUALITIES = {"eq", "neq", "nullsafeeq", "nullsafeneq", "in", "is"}
ORDERINGS = {"lt", "lte", "gt", "gte", "between"}
CHOICES = {"paren", "coalesce", "nullif", "greatest", "least", "case", "if"}
_OTHERS = {"add", "sub", "cast", "trycast", "datatype", "datatypeparam", "column", "identifier"}
_CONSTANTS = {"literal", "boolean", "null", "var"}
ALLOWED = {*SIGNATURES, *EQUALITIES, *ORDERINGS, *CHOICES, *_OTHERS, *_CONSTANTS}
_EXPANDS = "written out in full, it is over the limit of its size. Nest it less."

# sqlglot logs text that it cannot parse; the error raised here says it better.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


def operation(node: exp.Expr) -> str:
    return node.name.lower() if isinstance(node, exp.Anonymous) else node.key


@lru_cache(maxsize=256)
def parse(text: str) -> exp.Expr:
    """The checked tree, which is shared: copy it to change it. Raises ValueError."""
    if len(text) > MOST_CHARACTERS:
        raise ValueError(f"over the limit of {MOST_CHARACTERS:,} characters. Shorten it.")
    tree = _checked(text)
    _check_written_size(tree)
    # What runs is the tree written out again, so that text must pass too.
    if len(written := write(tree)) > 3 * MOST_CHARACTERS:
        raise ValueError(_EXPANDS)
    _checked(written, depth=2 * MOST_DEPTH)
    return tree


def write(tree: exp.Expr) -> str:
    try:
        return tree.sql("duckdb", comments=False, unsupported_level=ErrorLevel.RAISE)
    except Exception:  # sqlglot fails in many ways on a call with the wrong arguments.
        raise ValueError("a function has the wrong arguments. Check each call.") from None


def canonical(text: str) -> str:
    """One spelling for expressions that differ only in spaces, comments or letter case."""
    tree = parse(text).unnest().copy()
    for name in tree.find_all(exp.Identifier):
        name.set("this", fold(name.name))
        name.set("quoted", None)
    return write(tree)


def columns_in(text: str) -> list[str]:
    return [column.name for column in parse(text).find_all(exp.Column)]


def _checked(text: str, depth: int = MOST_DEPTH) -> exp.Expr:
    tree = _tree(text)
    for node in tree.walk():
        if node.depth > depth:
            raise ValueError(f"nested deeper than the limit of {MOST_DEPTH}. Simplify it.")
        _check(node)
    if math.prod(map(_growth, tree.walk())) > MOST_GROWTH:
        raise ValueError(f"it could make a text over {MOST_GROWTH:,} times as long. Simplify it.")
    if _operations(tree) > MOST_OPERATIONS:
        raise ValueError(_EXPANDS)
    return tree


def _tree(text: str) -> exp.Expr:
    try:
        trees = sqlglot.parse(text, read="duckdb")
    except Exception as error:  # sqlglot's own errors are only some of those that it raises.
        if "recursion depth" in str(error):
            raise ValueError("nested deeper than the parser's limit. Simplify it.") from None
        found = error.errors[0].get("highlight") if isinstance(error, ParseError) else None
        near = f" near {found!r}" if found else ""
        raise ValueError(
            f"not one SQL expression{near}. Put text in 'single' quotes, "
            'and a column name that has spaces in "double" quotes.'
        ) from None
    if len(trees) != 1 or trees[0] is None:
        raise ValueError("write one expression, with no `;`.")
    return trees[0]


def _check(node: exp.Expr) -> None:
    name = operation(node)
    if name == "alias" or (isinstance(node, exp.Column) and node.table):
        raise ValueError('put a column name that has spaces or dots in "double" quotes.')
    if name not in ALLOWED or (isinstance(node, exp.Anonymous) and name in _OTHERS | _CONSTANTS):
        what = f"the function {name[:40]}" if isinstance(node, exp.Func) else f"a {name} clause"
        raise ValueError(
            f"{what} is not allowed. An expression computes one value from its own row, "
            "with the operators and functions listed in docs/spec.md."
        )
    if isinstance(node, exp.Var) and not re.fullmatch(r"[A-Za-z]+", node.name):
        raise ValueError("a unit of time must be one word, such as day or month.")
    if isinstance(node, exp.In) and not node.expressions:
        raise ValueError("IN takes a list in brackets, as in region IN ('N', 'S').")
    if isinstance(node, exp.DataType) and kind_of_type(node) is None:
        raise ValueError("cast only to a number, text, date, timestamp or boolean type.")


def kind_of_type(node: exp.DataType) -> Kind | None:
    kinds: list[tuple[Kind, object]] = [
        ("flag", node.is_type("boolean")),
        ("number", node.this in exp.DataType.NUMERIC_TYPES),
        ("time", node.this in exp.DataType.TEMPORAL_TYPES),
        ("text", node.this in exp.DataType.TEXT_TYPES),
    ]
    return next((kind for kind, matches in kinds if matches), None)


def _growth(node: exp.Expr) -> float:
    if isinstance(node, exp.Pad):
        return max(float(node.expression.name), 1) if node.expression.is_int else math.inf
    if isinstance(node, exp.Replace | exp.RegexpReplace):
        new = node.args.get("replacement")
        return max(len(new.name), 1) if isinstance(new, exp.Literal) else math.inf
    if isinstance(node, exp.ConcatWs) and not node.expressions[0].is_string:
        return len(node.expressions)
    return 1


def _check_written_size(node: exp.Expr, calls: int = 0) -> None:
    """sqlglot repeats some arguments as it writes a call, so inner calls are measured first."""
    is_call = isinstance(node, exp.Func | exp.Between)
    for child in node.iter_expressions():
        _check_written_size(child, calls + is_call)
    if is_call and calls % 3 == 2 and len(write(node)) > 3 * MOST_CHARACTERS:
        raise ValueError(_EXPANDS)


def _operations(node: exp.Expr) -> int:
    """DuckDB copies some operands, so a short text can double in size with each level."""
    return 1 + sum(_copies(node, child) * _operations(child) for child in node.iter_expressions())


def _copies(node: exp.Expr, operand: exp.Expr) -> int:
    if isinstance(node, exp.Case | exp.In) and operand.arg_key == "this":
        return len(node.args.get("ifs") or node.expressions)
    return {"nullif": 2, "splitpart": 3}.get(operation(node), 1)


def conjuncts(text: str) -> list[str]:
    """The conditions that an expression joins with AND."""
    tree = parse(text).unnest()
    return [write(part) for part in (tree.flatten() if isinstance(tree, exp.And) else [tree])]
