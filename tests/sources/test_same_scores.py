"""The demo from every kind of source, and the command's conduct when a server fails."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import duckdb
import polars as pl
import pytest
import yaml
from polars.testing import assert_frame_equal

import evalspec
from tests.sources.servers import HOST, PASSWORD, Relay, free_ports, leaks, needs

ROOT = Path(__file__).parents[2]
DEMO = ROOT / "configs" / "demand.yaml"
FILES = {"forecasts": "forecasts.parquet", "sales": "sales.csv", "products": "products.csv"}
SMALL = "SELECT n AS y, n + 1 AS p FROM generate_series(1, 50000) AS n"


@pytest.fixture(scope="module")
def tables():
    def read(path):
        if path.suffix == ".parquet":
            return pl.read_parquet(path)
        return pl.read_csv(path, schema_overrides={"sku": pl.String}, try_parse_dates=True)

    return {name: read(ROOT / "data" / file) for name, file in FILES.items()}


@pytest.fixture(scope="module")
def same_scores():
    expected = evalspec.run(DEMO).to_polars()
    assert expected.height > 100

    def check(source):
        spec = yaml.safe_load(DEMO.read_text())
        spec |= {"data": source("forecasts"), "actuals_from": source("sales")}
        spec["lookups"] = [{**source("products"), "keys": ["sku"]}]
        assert_frame_equal(evalspec.run(spec).to_polars(), expected, rel_tol=1e-8, abs_tol=1e-12)

    return check


def test_the_demo_from_postgres(postgres, tables, same_scores):
    with postgres.connect() as connection, connection.cursor() as cursor:
        for name, frame in tables.items():
            cursor.adbc_ingest(name, frame.to_arrow())
    postgres.run("ALTER TABLE sales ALTER units TYPE numeric")
    same_scores(lambda name: {"database": "${DB}", "table": name})


def test_the_demo_from_sqlite(tmp_path, tables, same_scores):
    needs("adbc_driver_sqlite", "databases")
    with closing(sqlite3.connect(tmp_path / "demo.db")) as connection, connection:
        for name, frame in tables.items():
            connection.execute(f"CREATE TABLE {name} ({', '.join(frame.columns)})")
            rows = frame.cast({pl.Date: pl.String}).rows()
            connection.executemany(
                f"INSERT INTO {name} VALUES ({','.join('?' * frame.width)})", rows
            )
    same_scores(lambda name: {"path": tmp_path / "demo.db", "query": f"SELECT * FROM {name}"})


def test_the_demo_from_duckdb(tmp_path, tables, same_scores):
    with duckdb.connect(tmp_path / "demo.db") as connection:
        for name, frame in tables.items():
            connection.from_arrow(frame.to_arrow()).create(name)
    same_scores(lambda name: {"path": tmp_path / "demo.db", "table": name})


def test_the_demo_from_s3(s3, tmp_path, tables, same_scores):
    for file in FILES.values():
        s3.put(f"demo/{file}", (ROOT / "data" / file).read_bytes())
    same_scores(lambda name: {"path": f"s3://bucket/demo/{FILES[name]}"})

    for (day,), frame in tables["forecasts"].group_by("date"):
        frame.drop("date").write_parquet(tmp_path / "part")
        s3.put(f"demo/daily/date={day}/0.parquet", (tmp_path / "part").read_bytes())
    paths = FILES | {"forecasts": "daily/"}
    same_scores(lambda name: {"path": f"s3://bucket/demo/{paths[name]}"})


class Command:
    """`evalspec run`, with its own temporary folder."""

    def __init__(self, folder):
        self.folder, self.temporary = folder, folder / "tmp"
        self.temporary.mkdir()

    def start(self, source, **settings):
        spec = {"data": source, "actual": "y", "predictions": "p"}
        (self.folder / "spec.yaml").write_text(yaml.safe_dump(spec))
        return subprocess.Popen(
            [sys.executable, "-m", "evalspec", "run", "spec.yaml"],
            cwd=self.folder,
            env={**os.environ, "TMPDIR": str(self.temporary), **settings},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def finish(self, process):
        """The exit status, once nothing shown or stored is found to hold the login."""
        with process:
            try:
                shown, _ = process.communicate(timeout=120)
            finally:
                process.kill()
        stored = [path for path in self.folder.glob("scorecards/**/*") if path.is_file()]
        everything = shown + "".join(path.read_text(errors="replace") for path in stored)
        assert not leaks(everything) and HOST not in everything and "Traceback" not in shown
        assert bool(stored) == (process.returncode == 0), shown
        assert list(self.temporary.iterdir()) == []
        return process.returncode

    def __call__(self, source, **settings):
        return self.finish(self.start(source, **settings))


@pytest.fixture
def command(tmp_path):
    return Command(tmp_path)


@pytest.mark.parametrize(
    ("source", "login", "status"),
    [
        ({"query": SMALL}, {}, 0),
        ({"query": SMALL}, {"password": PASSWORD[1:]}, 3),
        ({"query": SMALL}, {"password": "", "user": f"admin:{PASSWORD}"}, 2),
        ({"query": "SELECT 1 / 0 AS y, 1 AS p"}, {}, 3),
        ({"query": "SELECT 1 AS y"}, {}, 3),
        ({"table": "missing"}, {}, 3),
    ],
    ids=["success", "wrong", "unencoded", "query", "column", "table"],
)
def test_no_output_shows_the_password(postgres, command, source, login, status):
    assert command({"database": "${DB}", **source}, DB=postgres.url(**login)) == status


@pytest.mark.parametrize("key", ["database", "path"])
def test_a_url_in_the_spec_is_not_shown(postgres, command, key):
    assert command({key: postgres.url(), "query": SMALL}) == 2


@pytest.mark.parametrize("hang", [False, True])
def test_half_the_rows_give_no_scorecard(postgres, command, hang):
    with Relay(postgres.port, 600_000, hang) as relay:
        settings = {"DB": postgres.url(port=relay.port), "EVALSPEC_TIMEOUT": "3"}
        assert command({"database": "${DB}", "query": SMALL}, **settings) == 3
    assert relay.sent == 600_000


def test_s3_on_success_and_failure(s3, command):
    url = s3.put("command/d.csv", b"y,p\n1,2\n3,3\n")
    assert command(url, AWS_ENDPOINT_URL=f"http://{HOST}:{free_ports(1)[0]}") == 3
    assert command(url) == 0


def test_ctrl_c_cancels_the_query(postgres, command):
    sleeping = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    process = command.start({"database": "${DB}", "query": f"{SMALL}, pg_sleep(100)"})
    while not postgres.run(sleeping) and process.poll() is None:
        time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    assert command.finish(process) == 130
    assert postgres.run(sleeping) == []


@pytest.mark.parametrize("connect", [sqlite3.connect, duckdb.connect], ids=["sqlite", "duckdb"])
def test_ctrl_c_ends_a_query_on_a_file(tmp_path, command, connect):
    needs("adbc_driver_sqlite", "databases")
    with closing(connect(tmp_path / "d.db")) as connection:
        connection.execute("CREATE TABLE t AS SELECT 1 AS y")
    endless = """WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r)
        SELECT n AS y, n AS p FROM r WHERE n < 150000"""
    process = command.start({"path": "d.db", "query": endless})
    while not list(command.temporary.glob("*/*.par*")) and process.poll() is None:
        time.sleep(0.1)
    time.sleep(0.5)  # By then it is waiting for rows that never come.
    process.send_signal(signal.SIGINT)
    assert command.finish(process) == 130
