"""What PostgreSQL, SQLite and DuckDB have in common, and then the two kinds of file."""

import sqlite3
import sys
from contextlib import closing
from datetime import date, datetime

import duckdb
import pytest
from pydantic import ValidationError

from evalspec.errors import EvalspecError, SpecError
from evalspec.sources.table import ParquetFiles
from evalspec.spec.source import Source
from tests.sources.servers import leaks, needs

Y = {"y": "number"}
SALES = (
    'CREATE TABLE sales (k TEXT, day DATE, y DOUBLE PRECISION, "Odd ""name""" INTEGER)',
    "INSERT INTO sales VALUES ('007', '2025-03-01', 1.5, 1), ('NA', '2025-03-02', NULL, 2)",
)


class Database:
    def __init__(self, read, run, **origin):
        self.read, self.run, self.origin = read, run, {"path": (), **origin}

    def __call__(self, kinds, **options):
        return self.read.file(kinds=kinds, **self.origin, **options)


def in_file(read, name, connect):
    def run(*statements):
        with closing(connect(str(read.folder / name))) as connection:
            return [connection.execute(statement).fetchall() for statement in statements][-1]

    return Database(read, run, path=name)


@pytest.fixture
def sqlite(read):
    needs("adbc_driver_sqlite", "databases")
    return in_file(read, "it's #1?.db", lambda path: sqlite3.connect(path, isolation_level=None))


@pytest.fixture
def duck(read):
    return in_file(read, "it's #1.db", duckdb.connect)


@pytest.fixture
def server(read, postgres):
    return Database(read, postgres.run, database="${DB}")


@pytest.fixture(params=["sqlite", "duck", "server"])
def db(request):
    database = request.getfixturevalue(request.param)
    database.run(*SALES)
    return database


@pytest.mark.parametrize(
    "what",
    [
        {"table": "Sales"},
        {"query": "SELECT * FROM sales WHERE k <> ';)' -- all of them"},
        {"query": "/* all */ WITH s AS (SELECT * FROM sales) SELECT * FROM s; -- of them\n"},
    ],
)
def test_a_table_or_query_is_spooled_for_the_engine_to_scan(db, read, what):
    kinds = {"k": "text", "day": "time", "y": "number", 'odd "name"': "number"}
    assert db(kinds, **what) == [
        ("007", date(2025, 3, 1), 1.5, 1),
        ("NA", date(2025, 3, 2), None, 2),
    ]
    assert isinstance(read.last.content, ParquetFiles)


def test_unused_columns_are_not_computed(db, refusal):
    overflow = 'abs(-9223372036854775807 - "Odd ""name""")'
    query = f"SELECT y, {overflow} AS broken FROM sales"
    assert db(Y, query=query) == [(1.5,), (None,)]
    assert "Check the" in refusal(db, {"broken": "number"}, query=query)


def test_a_failure_after_many_rows_gives_no_table(db, refusal):
    query = """WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 400)
        SELECT abs(-9223372036854775807 - CAST(a.n + b.n = 800 AS INTEGER)) AS y
        FROM r AS a, r AS b"""
    assert "Check the" in refusal(db, Y, query=query)


def test_no_rows(db):
    assert db({"y": "number", "day": "time"}, query="SELECT * FROM sales WHERE y < 0") == []


def test_mistaken_names(db, refusal):
    assert refusal(db, Y, table="sale").endswith("has no table 'sale'. Did you mean 'sales'?")
    assert "has no table" in refusal(db, Y, table="sales; DROP TABLE sales")
    assert "nowhere" in refusal(db, Y, query="SELECT * FROM nowhere")
    twice = "SELECT y, 2 AS y, k FROM sales"
    assert "has 2 columns named 'y'" in refusal(db, Y, query=twice)
    assert db({"k": "text"}, query=twice) == [("007",), ("NA",)]


def test_text_is_parsed_as_in_a_file(db, refusal):
    assert db(Y, query="SELECT '1,5' AS y UNION ALL SELECT 'n/a'") == [(1.5,), (None,)]
    message = refusal(db, Y, query="SELECT '1' AS y UNION ALL SELECT '12 units'")
    assert message.startswith("the query on ")
    assert ", row 2: column 'y' has '12 units', which is not a finite number" in message


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM sales RETURNING y",
        "WITH gone AS (DELETE FROM sales RETURNING y) SELECT y FROM gone",
        "WITH s AS (SELECT 1) DELETE FROM sales RETURNING y",
        "SELECT y FROM sales; DELETE FROM sales",
        "SELECT y FROM sales) AS q; COMMIT; DELETE FROM sales; SELECT * FROM (SELECT 1 AS y",
        "SET TRANSACTION READ WRITE; DELETE FROM sales RETURNING y",
        "PRAGMA query_only = OFF",
        "SELECT y INTO other FROM sales",
        "COPY sales TO '{made}'",
        "WITH w AS (COPY sales TO '{made}') SELECT 1 AS y",
        "SELECT y FROM sales) TO '{made}' --",
        "ATTACH '{made}' AS other",
        "VACUUM INTO '{made}'",
        "SELECT 'y",
        "-- nothing",
    ],
)
def test_a_query_changes_nothing(db, read, query):
    before = {path: path.read_bytes() for path in read.folder.iterdir()}
    with pytest.raises(EvalspecError, match="is one SELECT statement that only reads"):
        db(Y, query=query.format(made=read.folder / "made"))
    assert {path: path.read_bytes() for path in read.folder.iterdir()} == before
    assert db.run("SELECT count(*) FROM sales") == [(2,)]


@pytest.mark.parametrize("name", ["sale.sqlite", "sale.duckdb"])
def test_a_mistyped_path_creates_nothing(read, refusal, name):
    assert refusal(read.file, name, table="sales").startswith(f"{name} does not exist.")
    assert list(read.folder.iterdir()) == []


def test_a_source_that_is_half_given(read, refusal, duck):
    duck.run(*SALES)
    with pytest.raises(SpecError, match=r"so give a `table` or `query`\. Choose from 'sales'"):
        duck(Y)
    with pytest.raises(SpecError, match="alone is a table of Spark's catalog"):
        read.open((), table="sales")
    message = refusal(read.file, read.write("d.csv", "y\n1\n"), table="sales")
    assert message.startswith("d.csv is not a SQLite or DuckDB file.")


def test_a_folder_gives_its_databases_or_its_other_files(read, duck):
    duck.run(*SALES)
    read.write("d.csv", "y\n9\n")
    assert read.file(".", Y) == [(9,)]
    assert read.file(".", Y, table="sales") == [(1.5,), (None,)]


@pytest.mark.parametrize("kind", ["sqlite", "duck"])
def test_a_file_that_is_cut_off(request, read, refusal, kind):
    database = request.getfixturevalue(kind)
    database.run(*SALES)
    path = read.folder / database.origin["path"]
    path.write_bytes(path.read_bytes()[:4100])
    assert refusal(database, Y, table="sales").startswith(f"{path.name} cannot be read: ")


@pytest.mark.parametrize(
    ("module", "extra", "source"),
    [
        ("adbc_driver_postgresql", "databases", {"path": (), "database": "${DB}", "table": "t"}),
        ("adbc_driver_sqlite", "databases", {"path": "d.db", "table": "t"}),
        ("boto3", "s3", {"path": "s3://bucket/d.csv"}),
    ],
)
def test_a_missing_extra_gives_the_command(read, monkeypatch, module, extra, source):
    read.write("d.db", "SQLite format 3\0")
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SpecError) as caught:
        read.open(**source)
    assert str(caught.value).endswith(f'run: pip install ".[{extra}]"')


@pytest.mark.parametrize("url", ["postgresql://u:Zq7x@127.0.0.1/d", "s3://id:Zq7x/Wv3k@bucket/d"])
@pytest.mark.parametrize("key", ["path", "database"])
def test_a_login_in_the_spec_is_refused_unseen(url, key):
    with pytest.raises(ValidationError, match="environment variable") as caught:
        Source(**{key: url}, table="t")
    assert not leaks(str(caught.value))


def loose(sqlite, cells, kind="number", **options):
    rows = ", ".join(f"({cell})" for cell in cells)
    sqlite.run("DROP TABLE IF EXISTS t", "CREATE TABLE t (y)", f"INSERT INTO t VALUES {rows}")
    return [value for (value,) in sqlite({"y": kind}, table="t", **options)]


def test_sqlite_cells_of_every_type(sqlite, refusal):
    assert loose(sqlite, [1, 0.1 + 0.2, "NULL"]) == [1, 0.1 + 0.2, None]
    assert loose(sqlite, [1, 0.1 + 0.2, "'n/a'", "''", "'2.5'"]) == [1, 0.1 + 0.2, None, None, 2.5]
    assert loose(sqlite, [1.125, "'2,5'"], decimal=",") == [1.125, 2.5]
    assert loose(sqlite, [2**53 + 1, 7.0, "'007'"], "text") == [str(2**53 + 1), "7", "007"]
    assert loose(sqlite, [2**53 + 1, 7.5], "text") == [str(2**53 + 1), "7.5"]
    assert "row 2: column 'y' has '12abc'" in refusal(loose, sqlite, [1, "'12abc'"])
    assert "row 2: column 'y' has \"X'31'\"" in refusal(loose, sqlite, [1, "x'31'"])


def test_sqlite_types_that_change_after_the_first_batch(sqlite):
    query = """WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 100002)
        SELECT iif(n > 100001, 0.4, 1) AS y, iif(n > 100001, 'late', NULL) AS k FROM r"""
    sqlite.run(*SALES)
    rows = sqlite({"y": "number", "k": "text"}, query=query)
    assert (len(rows), rows[0], rows[-1]) == (100002, (1, None), (0.4, "late"))


def test_sqlite_times(sqlite, read, refusal):
    assert loose(sqlite, ["'2025-03-01 06:30:00'"], "time") == [datetime(2025, 3, 1, 6, 30)]
    assert isinstance(read.last.content, ParquetFiles)
    assert loose(sqlite, ["'13/02/2025'"], "time") == [date(2025, 2, 13)]
    assert "'2025-02-30'" in refusal(loose, sqlite, ["'2025-02-28'", "'2025-02-30'"], "time")


def test_sqlite_rows_that_a_writer_holds_in_its_log(sqlite, read):
    sqlite.run("PRAGMA journal_mode = WAL", *SALES)
    with closing(sqlite3.connect(read.folder / sqlite.origin["path"])) as writer:
        writer.executescript("UPDATE sales SET y = 3")
        assert sqlite(Y, table="sales") == [(3,), (3,)]


def test_duckdb_types(duck):
    duck.run(
        "CREATE SCHEMA far",
        """CREATE TABLE far.t AS SELECT 12345678901234567891::HUGEINT AS id, 0.125 AS y,
        'a'::ENUM('a') AS k, 'infinity'::DATE AS until, '2025-03-01'::TIMESTAMP_S AS day""",
    )
    kinds = {"id": "text", "y": "number", "k": "text", "until": "time", "day": "time"}
    assert duck(kinds, table="far.t") == [
        (12345678901234567891, 0.125, "a", date(9999, 12, 31), datetime(2025, 3, 1))
    ]


def test_duckdb_queries_may_use_its_own_sql(duck):
    duck.run(*SALES)
    query = """FROM sales AS s ASOF JOIN sales AS b ON s.day >= b.day, range(1), unnest([1]),
        generate_series(1, 1) SELECT max(s.y) OVER () AS y"""
    assert duck(Y, query=query) == [(1.5,), (1.5,)]


@pytest.mark.parametrize(
    "rows",
    [
        "'{other}'",
        "read_csv('{other}')",
        "read_text('{other}')",
        "read_blob('{own}')",
        "glob('{folder}/*')",
        "query('FROM read_text(''{other}'')')",
        "json_execute_serialized_sql(json_serialize_sql('SELECT 1'))",
        "hidden",
    ],
)
def test_duckdb_reads_no_file(duck, read, refusal, rows):
    other = read.folder / read.write("other.csv", "y\n1\n")
    own = str(read.folder / duck.origin["path"]).replace("'", "''")
    duck.run(f"CREATE VIEW hidden AS FROM read_blob('{own}')")
    query = "SELECT 1 AS y FROM " + rows.format(other=other, own=own, folder=read.folder)
    assert "may only read the database's own tables" in refusal(duck, Y, query=query)


def test_duckdb_cannot_copy_over_its_own_file(duck, read, refusal):
    duck.run(*SALES)
    own = str(read.folder / duck.origin["path"]).replace("'", "''")
    query = f"WITH w AS (COPY sales TO '{own}' (FORMAT csv, USE_TMP_FILE false)) SELECT 1 AS y"
    assert "only reads" in refusal(duck, Y, query=query)
    assert duck(Y, table="sales") == [(1.5,), (None,)]
