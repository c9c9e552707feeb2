"""Decides how each column in an expression is read: a number beside a number, and so on."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from sqlglot import exp

from evalspec.spec.base import Kind
from evalspec.spec.durations import DAY
from evalspec.spec.expressions import (
    CHOICES,
    EQUALITIES,
    ORDERINGS,
    SIGNATURES,
    kind_of_type,
    operation,
    parse,
    write,
)

DATE_TEXT = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?")
COUNTS = {"decimals", "start", "length", "part_index", "group", "year", "month", "day"}


@dataclass(frozen=True)
class Typer:
    known: Callable[[str], Kind | None]  # A column's kind, if it has one of its own.
    column: Callable[[str, Kind], str]  # SQL for a column read as a kind.

    def sql(self, text: str, wanted: Kind) -> str:
        root = exp.Paren(this=parse(text).copy())
        self._type(root, wanted)
        return write(root)

    def kind(self, text: str) -> Kind | None:
        return self._kind(parse(text))

    def _kind(self, node: exp.Expr) -> Kind | None:
        name = operation(node)
        if isinstance(node, exp.Column):
            return self.known(node.name)
        if isinstance(node, exp.Literal):
            quoted: Kind = "time" if DATE_TEXT.fullmatch(node.name) else "text"
            return quoted if node.is_string else "number"
        if isinstance(node, exp.Cast):
            return kind_of_type(node.to)
        if isinstance(node, exp.Add | exp.Sub):
            times = [self._kind(side) for side in (node.left, node.right)].count("time")
            is_gap = times == 2 and not isinstance(node.right, exp.Interval | exp.ToDays)
            return "time" if times and not is_gap else "number"
        if name in CHOICES:
            return self._shared(_results(node))
        if name in EQUALITIES | ORDERINGS or name == "boolean":
            return "flag"
        return SIGNATURES[name][0] if name in SIGNATURES else None

    def _shared(self, nodes: Iterable[exp.Expr]) -> Kind | None:
        # A literal says what the user meant, so it outranks a column's own type.
        ranked = sorted(nodes, key=lambda node: isinstance(node, exp.Column))
        return next(filter(None, map(self._kind, ranked)), None)

    def _type(self, node: exp.Expr, wanted: Kind) -> None:
        if isinstance(node, exp.Column):
            node.replace(exp.Var(this=self.column(node.name, wanted)))
            return
        arguments = self._arguments(node, wanted)
        is_whole = isinstance(node, exp.Cast) and node.to.this in exp.DataType.INTEGER_TYPES
        is_rounded = is_whole and arguments[0][1] == "number"
        is_gap = isinstance(node, exp.Sub) and [kind for _, kind in arguments] == ["time"] * 2
        is_days = is_gap and wanted == "number" and self._kind(node) == "number"
        for child, kind in arguments:
            counted = child.arg_key in COUNTS or self._is_count(node, child, kind)
            if counted and not isinstance(child, exp.Literal):
                # Numbers are read as floats, and these arguments take whole ones.
                whole = exp.Cast(this=child.copy(), to=exp.DataType.build("int"))
                child.replace(whole)
                self._type(whole.this, "number")
            else:
                self._type(child, kind)
        if is_rounded:
            # Spelt out, since one engine's cast rounds and another's cuts.
            digits = exp.Literal.number(0)
            node.set("this", exp.Anonymous(this="round_even", expressions=[node.this, digits]))
        if is_days:
            late, early = (
                f"epoch_us(CAST({write(side)} AS TIMESTAMP))" for side in node.iter_expressions()
            )
            node.replace(exp.Var(this=f"(({late} - {early}) / {DAY})"))
        if isinstance(node, exp.IntDiv):
            quotient = exp.Div(this=node.left, expression=node.right)
            node.replace(exp.Anonymous(this="trunc", expressions=[quotient]))

    def _is_count(self, node: exp.Expr, child: exp.Expr, kind: Kind) -> bool:
        if isinstance(node, exp.Left | exp.Right):
            return child.arg_key == "expression"
        if isinstance(node, exp.Add | exp.Sub):
            return kind == "number" and self._kind(node) == "time"
        return isinstance(node, exp.ToDays)

    def _arguments(self, node: exp.Expr, wanted: Kind) -> list[tuple[exp.Expr, Kind]]:
        name, children = operation(node), list(node.iter_expressions())
        kind: Kind = "text"
        if isinstance(node, exp.Add | exp.Sub):
            return self._sides(node)
        if isinstance(node, exp.Cast):
            lenient = isinstance(node, exp.TryCast)
            kind = self._kind(node.this) or (None if lenient else kind_of_type(node.to)) or "text"
            return [(node.this, kind)]
        if name in CHOICES:
            return self._choices(node, wanted)
        if name in EQUALITIES | ORDERINGS:
            kind = self._compared(children) or ("ordered" if name in ORDERINGS else "text")
        elif name in SIGNATURES:
            kind = SIGNATURES[name][1]
        return [(child, kind) for child in children]

    def _compared(self, nodes: list[exp.Expr]) -> Kind | None:
        """As `_shared`, but a quoted value cannot turn a date column into text."""
        kinds = {self._kind(node) for node in nodes}
        return "time" if "time" in kinds else self._shared(nodes)

    def _sides(self, node: exp.Binary) -> list[tuple[exp.Expr, Kind]]:
        left, right = self._kind(node.left), self._kind(node.right)
        return [
            (node.left, "time" if "time" in (left, right) and left != "number" else "number"),
            (node.right, "time" if right == "time" else "number")
            if right or left != "time" or isinstance(node, exp.Add)
            else (node.right, "ordered"),
        ]

    def _choices(self, node: exp.Expr, wanted: Kind) -> list[tuple[exp.Expr, Kind]]:
        results = _results(node)
        ordered = isinstance(node, exp.Greatest | exp.Least) and wanted == "text"
        kind = "ordered" if ordered else wanted
        kind = kind if isinstance(node, exp.Paren) else self._shared(results) or kind
        branches = node.args.get("ifs") or ([node] if isinstance(node, exp.If) else [])
        tests = [branch.this for branch in branches]
        tested: Kind = "flag"
        if isinstance(node, exp.Case) and node.this:
            tests.append(node.this)
            tested = self._compared(tests) or "text"
        return [*((result, kind) for result in results), *((test, tested) for test in tests)]


def _results(node: exp.Expr) -> list[exp.Expr]:
    """The parts of a choice that can become its value."""
    if isinstance(node, exp.Case):
        parts = [*(branch.args["true"] for branch in node.args["ifs"]), node.args.get("default")]
    elif isinstance(node, exp.If):
        parts = [node.args["true"], node.args.get("false")]
    else:
        parts = list(node.iter_expressions())
    return [part for part in parts if part is not None]
