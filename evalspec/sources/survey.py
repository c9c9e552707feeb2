"""Counts over a delimited file's bytes, which show whether Polars' reading of it can be trusted."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from io import SEEK_END, BytesIO
from pathlib import Path
from typing import BinaryIO

import polars as pl

BLOCK = 1 << 18


class Survey:
    def __init__(self, data: Path | bytes, start: int) -> None:
        """`data` is UTF-8, and counts start at the line `start`."""
        self.data, self.start = data, start
        pool = ThreadPoolExecutor(1)
        self._signs = pool.submit(self._read_signs)  # While Polars parses the file.
        pool.shutdown(wait=False)

    @property
    def has_quotes(self) -> bool:
        return self._signs.result()[0]

    @property
    def is_ascii(self) -> bool:
        return self._signs.result()[1]

    @property
    def ends_in_open_quote(self) -> bool:
        with _opened(self.data, self.start) as stream:
            first = stream.tell()
            stream.seek(max(stream.seek(0, SEEK_END) - 2 * BLOCK, first))
            return stream.read().rstrip().rpartition(b"\n")[2].count(b'"') % 2 == 1

    def _read_signs(self) -> tuple[bool, bool]:
        has_quotes, is_ascii = False, True
        for block in _blocks(self.data, self.start):
            has_quotes |= b'"' in block
            is_ascii &= block.isascii()
        return has_quotes, is_ascii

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


@contextmanager
def _opened(data: Path | bytes, start: int) -> Iterator[BinaryIO]:
    with BytesIO(data) if isinstance(data, bytes) else data.open("rb") as stream:
        for _ in range(start - 1):
            stream.readline()
        yield stream


def _blocks(data: Path | bytes, start: int) -> Iterator[bytes]:
    with _opened(data, start) as stream:
        yield from iter(lambda: stream.read(BLOCK), b"")
