"""Local copies of objects.

A Parquet object's copy is a sparse file. It gets the footer first, and later all bytes but those
of unused columns. What is read is then the writer's own encoding, as with a local file.
"""

from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from evalspec.errors import EvalspecError
from evalspec.sources.paths import File, reading
from evalspec.sources.s3.listing import Found, find_objects
from evalspec.sources.s3.store import Object, Store
from evalspec.sources.table import Use
from evalspec.spec.base import fold

_WORTH_A_REQUEST = 1 << 16  # Fewer bytes are quicker to fetch than to go around.
_CHUNKS = """
    SELECT path_in_schema, least(nullif(dictionary_page_offset, 0), data_page_offset),
        total_compressed_size
    FROM parquet_metadata(?) ORDER BY 2"""


class Copies:
    def __init__(
        self,
        urls: Sequence[str],
        scratch: Path,
        is_data: Callable[[Path], bool],
        is_parquet: Callable[[Path], bool],
    ) -> None:
        self._store = Store(urls[0])
        found: Found = {}
        with closing(self._store):
            for url in urls:
                for item, partitions in find_objects(self._store, url, is_data).items():
                    found.setdefault(item, partitions)
        self._paths = {item: scratch / _local_name(item) for item in found}
        self._footers: dict[Object, int] = {}  # Where the fetched end of a sparse copy starts.
        self._store.each(lambda item: self._start(item, is_parquet(Path(item.key))), found)
        self.files = [File(self._paths[item], item.url, found[item]) for item in found]

    def complete(self, uses: Sequence[Use]) -> None:
        used = {fold(use.column) for use in uses}
        self._store.each(lambda item: self._fill(item, used), self._footers)

    def _start(self, item: Object, is_parquet: bool) -> None:
        start = max(item.size - _WORTH_A_REQUEST, 0) if is_parquet else 0
        self._fetch(item, start, item.size)
        if not start:
            return
        with self._paths[item].open("rb") as stream:
            stream.seek(-8, 2)
            length, magic = int.from_bytes(stream.read(4), "little"), stream.read(4)
        if magic == b"PAR1":  # Else the reader of Parquet refuses it.
            self._footers[item] = max(min(start, item.size - 8 - length), 0)
            self._fetch(item, self._footers[item], start)

    def _fill(self, item: Object, used: Collection[str]) -> None:
        import duckdb  # Polars does not tell where a column's bytes are.

        config = {"autoinstall_known_extensions": "false", "autoload_known_extensions": "false"}
        with reading(item.url, "Parquet", duckdb.Error), duckdb.connect(config={**config}) as db:
            chunks = db.execute(_CHUNKS, [str(self._paths[item])]).fetchall()
        gaps: list[list[int]] = []
        for path, start, size in chunks:
            if fold(path) in used or fold(path.partition(", ")[0]) in used:  # Nested: "a, b".
                continue
            if gaps and gaps[-1][1] == start:
                gaps[-1][1] += size
            else:
                gaps.append([start, start + size])
        position, footer = 0, self._footers[item]
        for start, end in gaps:
            if end - start >= _WORTH_A_REQUEST:
                self._fetch(item, position, min(start, footer))
                position = end
        self._fetch(item, position, footer)

    def _fetch(self, item: Object, start: int, end: int) -> None:
        path = self._paths[item]
        try:
            path.touch()
            with path.open("r+b") as stream:
                stream.seek(start)
                stream.writelines(self._store.read(item, start, end) if start < end else ())
        except OSError as error:
            raise EvalspecError(
                f"{item.url} cannot be kept in {path.parent} ({error.strerror}). "
                "Free disk space, or set TMPDIR to a folder that has more."
            ) from None


def _local_name(item: Object) -> str:
    """A key may hold anything, such as `..`, so only the extensions that tell a format are kept."""
    extensions = [suffix for suffix in Path(item.key).suffixes[-2:] if suffix[1:].isalnum()]
    return uuid4().hex + "".join(extensions)[-40:]
