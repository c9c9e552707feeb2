import pytest

from evalspec.errors import DataError
from evalspec.sources import frame_table, open_table
from evalspec.sources.table import ROW, Expected, Folders, Use, find_column
from evalspec.spec.source import Source


class Reader:
    """Writes files in a folder, and reads them as the engine does."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def open(self, path, names=(), **options):
        folders = Folders(self.folder, self.folder)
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
def read(tmp_path):
    return Reader(tmp_path)


@pytest.fixture(scope="module")
def read_many(tmp_path_factory):
    """For properties, whose examples share one folder."""
    return Reader(tmp_path_factory.mktemp("examples"))


@pytest.fixture
def refusal():
    def message(call, *arguments, **options):
        with pytest.raises(DataError) as caught:
            call(*arguments, **options)
        return str(caught.value)

    return message
