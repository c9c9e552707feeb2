"""YAML as plain text, lists and mappings, with the line of every key.

Scalars stay text so that their field decides what they mean: `NO` is not false, nor `010` eight.
"""

from typing import Any

import yaml

from evalspec.errors import SpecError
from evalspec.spec.model import Location

MOST_BYTES = 250_000
MOST_DEPTH = 20
MOST_VALUES = 20_000  # After aliases are expanded.
NOTHING = ("", "~", "null", "Null", "NULL")


class _PastLimitError(Exception):
    """Its arguments are the line and the complaint."""


class _Loader(yaml.BaseLoader):
    """Stops at a limit, since composing the rest of such a file takes seconds."""

    depth = values = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        self.values += 1
        if self.depth > MOST_DEPTH or self.values > MOST_VALUES:
            mark = self.peek_event().start_mark  # type: ignore[no-untyped-call]
            raise _PastLimitError(
                mark.line + 1, _TOO_DEEP if self.depth > MOST_DEPTH else _TOO_LONG
            )
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


_TOO_DEEP = f"it is nested deeper than the limit of {MOST_DEPTH} levels. Flatten it."
_TOO_LONG = (
    f"with any aliases expanded, the spec is over the limit of {MOST_VALUES:,} values or "
    f"{2 * MOST_BYTES:,} characters. Shorten it."
)
_HINTS = {
    "'\\t'": "Indent with spaces, not tabs.",
    "mapping values": "Check the indent, and quote a value that holds ': '.",
    "unknown escape": "Put a Windows path in single quotes.",
    "alias": "Quote a value that starts with '*'.",
    "cannot start any token": "Quote a value that starts with such a sign.",
}


class Tree:
    def __init__(self, content: bytes, file: str) -> None:
        self.file = file
        self.lines: dict[Location, int] = {(): 1}
        self.mistakes: list[tuple[int, str]] = []
        self._values = self._characters = 0
        if len(content) > MOST_BYTES:
            raise SpecError(f"{file}: over the limit of {MOST_BYTES:,} bytes. Is this a spec?")
        root = self._compose(content)
        if not isinstance(root, yaml.MappingNode):
            raise SpecError(
                f"{file}:1: a spec is a list of `key: value` lines. "
                "Start with `data:`, `actual:` and `predictions:`."
            )
        self.value: dict[str, Any] = self._read(root, (), 1)

    def _compose(self, content: bytes) -> Any:
        try:
            return yaml.compose(content, _Loader)
        except _PastLimitError as error:
            raise SpecError("{}:{}: {}".format(self.file, *error.args)) from None
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            opened = error.context_mark
            since = f" ({error.context}, from line {opened.line + 1})" if opened else ""
            hints = (hint for words, hint in _HINTS.items() if words in f"{error.problem}{since}")
            hint = next(hints, "Check the quotes, brackets and indent there.")
            if "\N{NO-BREAK SPACE}".encode() in content:
                hint += " The file has a no-break space, which YAML does not take as a space."
            place = f"{self.file}:{mark.line + 1 if mark else 1}"
            raise SpecError(f"{place}: not valid YAML: {error.problem}{since}. {hint}") from None
        except (yaml.YAMLError, ValueError, OverflowError) as error:
            cause = str(error).splitlines()[0]
            raise SpecError(f"{self.file}: not UTF-8 text ({cause}). Save it as UTF-8.") from None

    def _read(self, node: yaml.Node, at: Location, depth: int) -> Any:
        self._count(node, depth)
        if isinstance(node, yaml.ScalarNode):
            return node.value
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, at, depth)
        for index, item in enumerate(node.value):
            self.lines[*at, index] = item.start_mark.line + 1
        return [self._read(item, (*at, i), depth + 1) for i, item in enumerate(node.value)]

    def _mapping(self, node: yaml.MappingNode, at: Location, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                self.mistakes.append((line, "a key must be a plain name."))
            elif key.value == "<<" and isinstance(value, yaml.MappingNode):
                merged |= self._read(value, at, depth + 1)
            elif key.value in own:
                first = self.lines[*at, key.value]
                self.mistakes.append((line, f"{key.value}: also given on line {first}. Keep one."))
            else:
                self._count(key, depth)
                self.lines[*at, key.value] = line
                blank = value.value in NOTHING and not getattr(value, "style", None)
                own[key.value] = None if blank else self._read(value, (*at, key.value), depth + 1)
        return merged | own

    def _count(self, node: yaml.Node, depth: int) -> None:
        self._values += 1
        self._characters += len(node.value)
        place = f"{self.file}:{node.start_mark.line + 1}"
        if depth > MOST_DEPTH:
            raise SpecError(f"{place}: {_TOO_DEEP}")
        if self._values > MOST_VALUES or self._characters > 2 * MOST_BYTES:
            raise SpecError(f"{place}: {_TOO_LONG}")
