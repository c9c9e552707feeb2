"""Counts over a delimited file's bytes, which show whether Polars' reading of it can be trusted."""

from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Self

import polars as pl


@dataclass(frozen=True)
class Survey:
    data: Path | bytes  # UTF-8.
    start: int  # Counts start at this line.
    has_quotes: bool
    ends_in_open_quote: bool
    is_ascii: bool

    @classmethod
    def of(cls, data: Path | bytes, start: int) -> Self:
        has_quotes, is_ascii, before, block = False, True, b"", b""
        for following in _blocks(data, start):
            before, block = block, following
            has_quotes |= b'"' in block
            is_ascii &= block.isascii()
        last_line = (before + block).rstrip().rpartition(b"\n")[2]
        return cls(data, start, has_quotes, last_line.count(b'"') % 2 == 1, is_ascii)

    def count(self, sign: str) -> int:
        return sum(block.count(sign.encode()) for block in _blocks(self.data, self.start))

    def lines(self) -> int:
        count, block = 0, b"\n"
        for block in _blocks(self.data, self.start):
            count += block.count(b"\n")
        return count + (not block.endswith(b"\n"))

    def widths(self, delimiter: str) -> pl.Series:
        """The number of cells on each line."""
        line = pl.first().str.replace_all('"[^"]*"', "") if self.has_quotes else pl.first()
        cells = line.str.count_matches(delimiter, literal=True) + 1
        lines = pl.scan_lines(self.data, glob=False).select(cells)
        return lines.collect().to_series().slice(self.start - 1)


def _blocks(data: Path | bytes, start: int) -> Iterator[bytes]:
    with BytesIO(data) if isinstance(data, bytes) else data.open("rb") as stream:
        for _ in range(start - 1):
            stream.readline()
        yield from iter(lambda: stream.read(1 << 18), b"")
