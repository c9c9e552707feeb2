import gzip
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from evalspec.errors import SpecError
from evalspec.sources.table import ROW, ParquetFiles


@pytest.fixture
def parquet(read):
    def save(name, **columns):
        pl.DataFrame(columns).write_parquet(read.folder / read.write(name, b""))
        return name

    return save


def test_files_are_matched_by_name_each_with_its_own_dialect(read, refusal, parquet):
    read.write("a.csv", "t,y\n01/02/2025,1.5\n")
    read.write("b.csv", "Y;t\n2,5;13/02/2025\n")
    parquet("c.parquet", y=[3], t=[date(2025, 2, 14)])
    assert read.file(["*.csv", "c.parquet", "a.csv"], {"t": "time", "y": "number"}) == [
        (date(2025, 2, 1), 1.5),
        (date(2025, 2, 13), 2.5),
        (date(2025, 2, 14), 3),
    ]
    places = [read.last.place(row) for row in read.last.content[ROW]]
    assert places == ["a.csv:2", "b.csv:2", "c.parquet, row 1"]
    read.write("c.csv", "t,z\n01/02/2025,1\n")
    assert refusal(read.file, "*.csv", {"y": "number"}).startswith("c.csv has no column 'y'")


def test_a_path_that_exists_is_no_glob(read):
    read.write("f1.csv", "y,p\n9,9\n")
    assert read.file(read.write("f[1].csv", "y,p\n1,2\n")) == [(1, 2)]


@pytest.mark.parametrize("path", ["top=1/t", "top=1/t/**/*.csv"])
def test_partitions_come_only_from_below_the_path(read, path):
    read.write("top=1/t/k=a%20b/y=9/part.csv", "y\n1\n")
    read.write("top=1/t/k=__HIVE_DEFAULT_PARTITION__/y=9/part.csv", "y\n2\n")
    for clutter in ("_SUCCESS", ".part.csv", "_temporary/part.csv", "README.txt"):
        read.write(f"top=1/t/{clutter}", "y\n7\n")
    assert list(read.open(path).schema) == ["y", "k"]
    assert read.file(path, {"k": "text", "y": "number"}) == [(None, 2), ("a b", 1)]


def test_parquet_that_needs_no_parsing_is_not_loaded(read, parquet):
    moment = datetime(2025, 1, 1, tzinfo=UTC)
    names = [parquet(f"t/day=2025-03-0{i}/0.parquet", y=[i], k=["a"], at=[moment]) for i in (1, 2)]
    rows = read.rows(read.open("t"), {"y": "number", "k": "text", "at": "time", "day": "time"})
    assert isinstance(rows.content, ParquetFiles)
    assert rows.content.paths == [str(read.folder / name) for name in names]
    days = rows.content.partitions[read.fields["day"].name]
    assert days.to_list() == [date(2025, 3, 1), date(2025, 3, 2)]
    assert read.fields["at"].dtype == pl.Datetime("us", "UTC")


def test_parquet_text_is_parsed_and_unlike_files_are_joined(read, parquet):
    parquet("a.parquet", y=["1,5"], p=[1], k=[7])
    parquet("b.parquet", p=[2.5], y=[None], k=["007"])
    kinds = {"y": "number", "p": "number", "k": "text"}
    assert read.file("*.parquet", kinds) == [(1.5, 1, "7"), (None, 2.5, "007")]


def test_arrow_files_and_streams(read):
    frame = pl.DataFrame({"y": [1], "p": [2.5]})
    frame.write_ipc(read.folder / "a.arrow")
    frame.write_ipc_stream(read.folder / "b.arrow")
    assert read.file("*.arrow") == [(1, 2.5)] * 2


def test_json_lines(read, refusal):
    read.write("d.jsonl", '\ufeff{"y": 1}\n' + '{"y": 1}\n' * 500 + '\n{"y": 0.4, "p": "2.5"}\n')
    assert read.file("d.jsonl")[-1] == (0.4, 2.5)
    read.write("d.jsonl", '{"y": 1, "p": 2}\n{"y": 1, "p')
    assert refusal(read.file, "d.jsonl").startswith("d.jsonl:2 is not a JSON object")
    read.write("d.jsonl", '{"y": 1, "p": [2]}\n')
    assert refusal(read.file, "d.jsonl").startswith("d.jsonl: column 'p' holds List")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.parquet", b"PAR1 and no more"),
        ("d.arrow", b"ARROW1 and no more"),
        ("d.xlsx", b"PK and no more"),
        ("d.csv.gz", b"y,p\n1,2\n"),
        ("cut.csv.gz", gzip.compress(b"y,p\n" + b"1,2\n" * 9000, mtime=0)[:-9]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_corrupt_file(read, refusal, name, content):
    assert refusal(read.file, read.write(name, content)).startswith(f"{name} cannot be read as")


def test_paths_that_give_no_table(read, refusal):
    read.write("t/_SUCCESS", "")
    assert refusal(read.file, "d.csv").startswith("d.csv does not exist.")
    assert refusal(read.file, "*.csv").startswith("*.csv matches no data file")
    assert refusal(read.file, "t").startswith("t matches no data file")
    assert "Give `format`" in refusal(read.file, read.write("d.dat", "y,p\n1,2\n"))
    assert read.file("d.dat", format="csv") == [(1, 2)]


@pytest.mark.parametrize(
    "make", [pl.DataFrame, pl.LazyFrame, pd.DataFrame, pa.table, lambda c: pa.table(c).to_reader()]
)
def test_frames(read, make):
    frame = make({"y": [1.5, 2.5], "^t.*$": ["2025-01-02", None], "k": ["a", "b"], "n": [None] * 2})
    kinds = {"y": "number", "^t.*$": "time", "k": "text", "n": "number"}
    assert read.frame(frame, kinds) == [(1.5, date(2025, 1, 2), "a", None), (2.5, None, "b", None)]


def test_pandas_indexes_and_types(read):
    columns = {
        0: pd.array([1, None], dtype="Int64"),
        "mixed": [1.5, "2.5"],
        "k": pd.Categorical(["a", None]),
        "exact": [Decimal("0.5"), Decimal("0.125")],
    }
    frame = pd.DataFrame(columns, pd.period_range("2025-01", periods=2, freq="M", name="t"))
    kinds = {"t": "time", "0": "number", "mixed": "number", "k": "text", "exact": "number"}
    assert read.frame(frame, kinds) == [
        (datetime(2025, 1, 1), 1, 1.5, "a", 0.5),
        (datetime(2025, 2, 1), None, 2.5, None, 0.125),
    ]


@pytest.mark.parametrize("other", [{"y": [1]}, pl.Series([1]), "d.csv"])
def test_only_frames_are_taken(read, other):
    with pytest.raises(SpecError, match="Pass a Polars, pandas or Arrow frame"):
        read.frame(other, {})


def test_importing_the_readers_is_light():
    heavy = "{'fastexcel', 'pandas', 'pyarrow', 'duckdb', 'sqlglot', 'boto3'}"
    code = f"import sys, evalspec.sources; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
