import os
from contextlib import closing

import pytest

from evalspec.engine.duck import DuckDB
from evalspec.engine.session import Resources
from evalspec.errors import DataError
from evalspec.sources.frames import frame_table
from evalspec.sources.opening import open_table
from evalspec.sources.table import ROW, Expected, Folders, ParquetFiles, Use, find_column
from evalspec.spec.source import Source
from tests.sources import servers


class Reader:
    """Writes files in a folder, and reads them as the engine does."""

    def __init__(self, folder, scratch):
        self.folder, self.scratch = folder, scratch

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def open(self, path, names=(), **options):
        folders = Folders(self.folder, self.scratch)
        return open_table(Source(path=path, **options), Expected(frozenset(names)), folders)

    def rows(self, table, kinds):
        uses = [Use(find_column(name, list(table.schema))[0], kinds[name]) for name in kinds]
        rows = table.read(uses)
        self.fields = dict(zip(kinds, map(rows.fields.get, uses), strict=True))
        self.notes, self.last = list(rows.notes), rows
        return rows

    def values(self, table, kinds):
        rows = self.rows(table, kinds)
        for use, is_bad in rows.faults.cells.items() if rows.faults else ():
            raise DataError(rows.faults.explain(rows.faults.rows.filter(is_bad)[ROW][0], use))
        if isinstance(rows.content, ParquetFiles):
            with closing(DuckDB(self.scratch, Resources())) as session:
                scan = session.scan(rows.content)
                names = ", ".join(scan.columns[field.name] for field in self.fields.values())
                query = f"SELECT {names} FROM ({scan.sql}) ORDER BY file_number, position"
                return session.fetch(query).rows()
        return rows.content.select(field.name for field in self.fields.values()).rows()

    def file(self, path, kinds=None, **options):
        kinds = kinds or {"y": "number", "p": "number"}
        return self.values(self.open(path, kinds, **options), kinds)

    def csv(self, content, kinds=None, **options):
        return self.file(self.write("d.csv", content), kinds, **options)

    def column(self, cells, kind, **options):
        lines = "".join(f'a;"{cell}"\n' for cell in cells)
        return [value for (value,) in self.csv(f"k;v\n{lines}", {"v": kind}, **options)]

    def frame(self, frame, kinds, **options):
        return self.values(frame_table(frame, "data", Source(path="data", **options)), kinds)


@pytest.fixture
def read(tmp_path, tmp_path_factory):
    return Reader(tmp_path, tmp_path_factory.mktemp("scratch"))


@pytest.fixture(scope="module")
def read_many(tmp_path_factory):
    """For properties, whose examples share one folder."""
    return Reader(tmp_path_factory.mktemp("examples"), tmp_path_factory.mktemp("scratch"))


@pytest.fixture
def refusal():
    def message(call, *arguments, **options):
        with pytest.raises(DataError) as caught:
            call(*arguments, **options)
        return str(caught.value)

    return message


@pytest.fixture(scope="session")
def postgres_server():
    with servers.postgres() as server:
        yield server


@pytest.fixture
def postgres(postgres_server, monkeypatch):
    """An empty database, whose superuser's URL is in ${DB}."""
    postgres_server.run("DROP SCHEMA public CASCADE", "CREATE SCHEMA public")
    monkeypatch.setenv("DB", postgres_server.url())
    return postgres_server


@pytest.fixture(scope="session")
def s3_server():
    with servers.s3() as server:
        yield server


@pytest.fixture
def s3(s3_server, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in s3_server.environment().items():
        monkeypatch.setenv(name, value)
    return s3_server
