"""A text file's characters."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from evalspec.errors import DataError
from evalspec.sources.paths import File, reading


@dataclass(frozen=True)
class TextFile:
    file: File
    encoding: str | None

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        """Its text, with line ends as written and no byte order mark."""
        with reading(self.file.label, "text", zlib.error), self._bytes() as raw:
            try:
                stream = io.TextIOWrapper(raw, self.encoding or "utf-8", newline="")
                if stream.read(1) != "\ufeff":
                    stream.seek(0)
                yield stream
            except UnicodeError as error:
                raise self.misencoded(self._bad_line()) from error
            finally:
                stream.close()

    def utf8(self) -> Path | bytes:
        """What Polars can read."""
        if not self.encoding and not self._is_gzipped:
            return self.file.path
        with self.open() as stream:
            return stream.read().encode()

    def misencoded(self, line: int) -> DataError:
        return DataError(
            f"{self.file.label}:{line} is not {self.encoding or 'UTF-8'} text. Give the file's "
            "`encoding`, such as cp1252 or utf-16, or save it as UTF-8."
        )

    @property
    def _is_gzipped(self) -> bool:
        return self.file.path.suffix.lower() == ".gz"

    def _bytes(self) -> io.BufferedReader | gzip.GzipFile:
        return gzip.open(self.file.path) if self._is_gzipped else self.file.path.open("rb")

    def _bad_line(self) -> int:
        with self._bytes() as raw:
            content = raw.read()
        try:
            content.decode(self.encoding or "utf-8")
        except UnicodeDecodeError as error:
            return len((content[: error.start] + b".").splitlines())
        return 1
