"""A page of plain text in blocks, written out for a terminal or as Markdown.

Every string in a block is text, whoever wrote it. Only the two writers here add markup.
"""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Heading(NamedTuple):
    text: str
    level: int = 2


class Paragraph(NamedTuple):
    text: str


class Item(NamedTuple):
    """A bullet. Its label stands out."""

    label: str
    text: str


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1  # How many columns at the left hold words. The others hold numbers.


Block = Heading | Paragraph | Item | Table

# Control characters, and those that reverse the text after them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
# A word joiner at these points keeps GitHub from making a link, a mention or an emoji.
_LINKS = re.compile(r"(?<=@)(?=[A-Za-z])|(?<=:)(?=//|[a-z_+]+:)|(?<=www)(?=\.)|(?<=#)(?=\d)", re.I)
_CODE = re.compile(r"(`[a-z_][\w@.:{}, -]*`)", re.ASCII)


def printable(text: str) -> str:
    """One line that cannot steer a terminal."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def loggable(text: str) -> str:
    """Lines that GitHub Actions and Azure Pipelines cannot take for commands."""
    return re.sub(r"(?mi)^[^\S\n]*:(?=:)|##(?=(?:vso)?\[)", r"\g<0> ", text)


def inert(text: str) -> str:
    """Markdown that shows exactly this text."""
    text = _MARKUP.sub(r"\\\g<0>", printable(text))
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _LINKS.sub("&#8288;", text)


def as_markdown(blocks: Iterable[Block]) -> str:
    return _joined((block, _markdown(block)) for block in blocks)


def as_text(blocks: Iterable[Block], width: int | None = None) -> str:
    """With a `width`, sentences are wrapped to it."""
    return loggable(_joined((block, _text(block, width)) for block in blocks))


def _joined(written: Iterable[tuple[Block, str]]) -> str:
    parts, previous = [], None
    for block, text in written:
        is_list = isinstance(block, Item) and isinstance(previous, Item)
        parts += ["\n" if previous and not is_list else "", text, "\n"]
        previous = block
    return "".join(parts)


def _prose(text: str) -> str:
    """As `inert`, but a spec's keys in backticks stay code."""
    parts = _CODE.split(text.strip())
    line = "".join(part if index % 2 else inert(part) for index, part in enumerate(parts))
    return re.sub(r"^(\d*)([-+#=]|:(?=:)|(?<=\d)[.)](?= ))", r"\1\\\2", line)


def _markdown(block: Block) -> str:
    if isinstance(block, Heading):
        return f"{'#' * block.level} {inert(block.text)}"
    if isinstance(block, Paragraph):
        return _prose(block.text)
    if isinstance(block, Item):
        return f"- {f'**{inert(block.label)}** ' * bool(block.label)}{_prose(block.text)}"
    rule = ["---" if index < block.labels else "---:" for index in range(len(block.header))]
    header, *rows = ([inert(cell) for cell in row] for row in (block.header, *block.rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def _text(block: Block, width: int | None) -> str:
    if isinstance(block, Heading):
        title = printable(block.text)
        return f"{title}\n{('=' if block.level == 1 else '-') * _width(title)}"
    if isinstance(block, Table):
        return _columns(block)
    is_item = isinstance(block, Item)
    line = printable(" ".join(filter(None, ["-", *block])) if is_item else block.text)
    if width is None:
        return line
    return textwrap.fill(line, width, subsequent_indent="  " * is_item, break_on_hyphens=False)


def _columns(table: Table) -> str:
    rows = [[printable(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = (
            cell + gap if index < table.labels else gap + cell
            for index, (cell, gap) in enumerate(zip(row, gaps, strict=True))
        )
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))
