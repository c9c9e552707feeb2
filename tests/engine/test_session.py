"""DuckDB works ahead of its caller, and must lose no failure that way."""

import json
from contextlib import closing

import polars as pl
import pytest

from evalspec import DataError
from evalspec.engine import sql
from evalspec.engine.duck import DuckDB
from evalspec.engine.session import Resources, query_for


@pytest.fixture
def session(tmp_path):
    with closing(DuckDB(tmp_path, Resources())) as opened:
        yield opened


def test_a_failed_keep_stops_the_next_question_even_if_that_is_about_other_rows(session):
    session.keep("SELECT CAST('seven' AS INT) AS n")
    with pytest.raises(DataError, match="seven"):
        session.row("SELECT 1")


def test_closing_ends_the_statements_that_nobody_waits_for(tmp_path):
    session = DuckDB(tmp_path, Resources())
    session.row("SELECT 1")
    for _ in range(3):
        session.keep(f"SELECT max(hash(range)) AS most FROM range({10**15})")
    session.close()
    assert all(statement.done() for statement in session._open)


def test_a_join_hashes_the_small_table_and_not_the_large_frame(session):
    large = query_for(session, sid=pl.int_range(200_000, eager=True) % 500)
    small = session.keep("SELECT range AS sid, range AS x FROM range(500)")
    joined = sql.left_join(large, small, sql.SAME_SERIES, ["x"])
    (node,) = json.loads(session.row(f"EXPLAIN (FORMAT JSON) {joined}")[1])
    while node["name"] != "HASH_JOIN":
        (node,) = node["children"]
    assert node["extra_info"]["Join Type"] == "LEFT"
