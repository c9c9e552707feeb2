import gzip
import io
import traceback
from datetime import date
from uuid import uuid4

import duckdb
import polars as pl
import pyarrow.parquet as pq
import pytest

from evalspec.errors import DataError, SpecError
from evalspec.sources.table import ParquetFiles
from tests.sources.servers import HOST, Relay, free_ports, leaks

Y = {"y": "number"}


def parquet(**columns):
    content = io.BytesIO()
    pl.DataFrame(columns).write_parquet(content)
    return content.getvalue()


@pytest.fixture
def top():
    """A folder of the bucket that no other test uses."""
    return uuid4().hex


@pytest.fixture(scope="module")
def wide():
    """Columns that do not compress, each of 400 kB."""
    noise = {f"c{i}": pl.int_range(50_000, eager=True).hash(i) for i in range(10)}
    return pl.DataFrame(noise).with_columns(text=pl.col("c0").mod(9).cast(pl.String))


def test_every_format_in_one_table(s3, read, top):
    with duckdb.connect(read.folder / "d.duckdb") as connection:
        connection.execute("CREATE TABLE t AS SELECT 5 AS y")
    paths = [
        read.write("local.csv", "y\n1\n"),
        s3.put(f"{top}/a b+é.csv.gz", gzip.compress(b"y;z\n2,5;0\n")),
        s3.put(f"{top}/b.parquet", parquet(y=[3])),
        s3.put(f"{top}/c.jsonl", b'{"y": 4}'),
    ]
    assert read.file([*paths, paths[-1]], Y) == [(1,), (2.5,), (3,), (4,)]
    database = s3.put(f"{top}/d.duckdb", (read.folder / "d.duckdb").read_bytes())
    assert read.file(database, Y, table="t") == [(5,)]


@pytest.mark.parametrize(
    "path",
    [
        "t",
        "t/",
        "t/*",
        "t/**",
        "t/**/*.csv",
        "t/k=a*/*/*.csv",
        "t/k=?/day=[12]",
        "*/k=a/**/part.csv",
        "t/k=a/day=1/part.csv",
        "t/k=a/day=1/_*.csv",
        "t[1]",
        "t[1]/f[1].csv",
    ],
)
def test_paths_mean_what_they_do_on_disk(s3, read, top, path):
    names = [
        *("t/k=a/day=1/part.csv", "t/k=a/day=2/part.csv", "t/k=a%20b/day=3/part.csv"),
        *("t/k=__HIVE_DEFAULT_PARTITION__/day=1/part.csv", "t/k=a/day=1/_more.csv"),
        *("t/_SUCCESS", "t/_temporary/k=a/day=1/part.csv", "t/k=a/day=1/.part.csv.crc"),
        *("t1/k=a/day=4/part.csv", "t[1]/f[1].csv", "t[1]/f1.csv"),
    ]
    for number, name in enumerate(names):
        s3.put(f"{top}/{name}", f"y\n{number}\n".encode())
        read.write(name, f"y\n{number}\n")
    s3.put(f"{top}/t/k=a/", b"")  # How consoles mark a folder.
    local, remote = read.open(path), read.open(f"s3://bucket/{top}/{path}")
    assert list(remote.schema) == list(local.schema)
    kinds = dict.fromkeys(local.schema, "text")
    assert sorted(read.values(remote, kinds), key=str) == sorted(read.values(local, kinds), key=str)


def test_partitioned_parquet_is_left_for_the_engine_to_scan(s3, read, top):
    urls = [s3.put(f"{top}/day=2025-03-0{i}/0.parquet", parquet(y=[i])) for i in (1, 2)]
    rows = read.file(f"s3://bucket/{top}", {"day": "time", "y": "number"})
    assert rows == [(date(2025, 3, 1), 1), (date(2025, 3, 2), 2)]
    assert isinstance(read.last.content, ParquetFiles)
    assert [read.last.content.labels[path] for path in read.last.content.paths] == urls


@pytest.mark.parametrize("writer", ["polars", "pyarrow", "duckdb"])
@pytest.mark.parametrize("kind", ["text", "number"], ids=["scanned", "parsed"])
def test_only_the_used_columns_are_fetched(s3, read, top, monkeypatch, wide, writer, kind):
    path = read.folder / "wide.parquet"
    if writer == "polars":
        wide.write_parquet(path, row_group_size=20_000)
    elif writer == "pyarrow":
        pq.write_table(wide.to_arrow(), path, row_group_size=20_000, write_page_index=True)
    else:
        with duckdb.connect() as connection:
            connection.from_arrow(wide.to_arrow()).write_parquet(str(path), row_group_size=20_000)
    url, kinds = s3.put(f"{top}/wide.parquet", path.read_bytes()), {"C4": "text", "text": kind}
    with Relay(s3.port) as relay:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{HOST}:{relay.port}")
        assert read.file(url, kinds) == read.file(path.name, kinds)
    assert relay.sent < path.stat().st_size / 5


def test_a_footer_longer_than_the_first_request(s3, read, top):
    content = parquet(y=[1], **{f"{i:0>200}": [i] for i in range(600)})
    assert int.from_bytes(content[-8:-4], "little") > 1 << 16
    assert read.file(s3.put(f"{top}/d.parquet", content), Y) == [(1,)]


def test_an_object_that_is_replaced_during_the_run(s3, read, refusal, top, wide):
    table = read.open(s3.put(f"{top}/d.parquet", parquet(y=wide["c0"])))
    url = s3.put(f"{top}/d.parquet", parquet(y=wide["c1"]))
    message = refusal(read.values, table, Y)
    assert message == f"{url} cannot be read: it changed while it was being read. Run again."


def test_messages_name_the_object(s3, read, refusal, top, wide):
    url = s3.put(f"{top}/d.csv", b"y\n1\nmany\n")
    assert refusal(read.file, url, Y).startswith(f"{url}:3: column 'y' has 'many'")
    url = s3.put(f"{top}/cut.parquet", parquet(y=wide["c0"])[:-9])
    assert refusal(read.file, url, Y).startswith(f"{url} cannot be read as Parquet")
    url = s3.put(f"{top}/empty.csv", b"")
    assert refusal(read.file, url, Y) == f"{url} is empty. Export it again."


def test_paths_that_give_no_table(s3, read, refusal, top):
    for url in (f"s3://bucket/{top}/d.csv", f"s3://bucket/{top}/*.csv"):
        assert refusal(read.open, url).startswith(f"{url} matches no data file.")
    assert "there is no such bucket" in refusal(read.open, "s3://nowhere/d.csv")
    assert "not a bucket's name" in refusal(read.open, "s3:///d.csv")
    with pytest.raises(SpecError, match="cannot start with gs://"):
        read.open("gs://bucket/d.csv")


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("AWS_SECRET_ACCESS_KEY", "Zq7x-wrong", "answered SignatureDoesNotMatch. Check AWS_ACCESS"),
        ("AWS_ENDPOINT_URL", "http://u:Zq7x@{closed}", "the server cannot be reached"),
        ("AWS_ENDPOINT_URL", "Zq7x", "Check AWS_ENDPOINT_URL"),
        ("AWS_PROFILE", "missing", "there is no such AWS profile"),
    ],
)
def test_wrong_settings(s3, read, top, monkeypatch, name, value, reason):
    url = s3.put(f"{top}/d.csv", b"y\n1\n")
    monkeypatch.setenv(name, value.format(closed=f"{HOST}:{free_ports(1)[0]}"))
    with pytest.raises(DataError, match=reason) as caught:
        read.file(url, Y)
    assert not leaks("".join(traceback.format_exception(caught.value)))


@pytest.mark.parametrize("limit", [0, 100_000])
@pytest.mark.parametrize(("hang", "reason"), [(False, "was lost"), (True, "fell silent")])
def test_a_connection_that_drops_or_hangs(s3, read, refusal, top, monkeypatch, limit, hang, reason):
    url = s3.put(f"{top}/d.csv", b"y\n" + b"1\n" * 100_000)
    with Relay(s3.port, limit, hang) as relay:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{HOST}:{relay.port}")
        monkeypatch.setenv("EVALSPEC_TIMEOUT", "2" if hang else "60")
        assert reason in refusal(read.file, url, Y)
