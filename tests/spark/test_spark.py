"""What is particular to Spark. `tests/engine` also runs on it, under EVALSPEC_TEST_ENGINE=spark."""

import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import evalspec
from tests.sources.servers import ACCENT

pytestmark = [pytest.mark.xdist_group("spark"), pytest.mark.usefixtures("spark")]
DEMO = Path(__file__).parents[2] / "configs" / "demand.yaml"
SPEC = {"actual": "y", "predictions": "p", "series": "s", "time": "t", "baseline": "naive"}
ROWS = pl.DataFrame(
    {
        "s": [name for name in "ab" for _ in range(6)],
        "t": [date(2025, 3, day) for _ in "ab" for day in range(1, 7)],
        "y": [float(value * value % 11) for value in range(12)],
        "p": [float(value % 7) for value in range(12)],
    }
)


def assert_same(one, other):
    assert_frame_equal(one.to_polars(), other.to_polars(), rel_tol=1e-8)
    assert (one.rows, one.window) == (other.rows, other.window)


def on_both(spec, **options):
    on_spark = evalspec.run({**spec, "engine": "spark"}, **options)
    assert_same(on_spark, evalspec.run(spec, **options))
    return on_spark


def test_the_demo_scores_alike():
    spec = evalspec.load_spec(DEMO)
    on_spark, on_duckdb = (
        evalspec.run(spec.model_copy(update={"engine": "spark"})),
        evalspec.run(spec),
    )
    assert_same(on_spark, on_duckdb)
    assert [f.message for f in on_spark.findings] == [f.message for f in on_duckdb.findings]


def test_frames_catalog_tables_and_urls_stay_with_spark(spark, tmp_path):
    expected = evalspec.run(SPEC, data=ROWS)
    ROWS.write_parquet(tmp_path / "rows.parquet")
    frame = spark.read.parquet(str(tmp_path / "rows.parquet"))
    frame.write.saveAsTable("forecasts")
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    views = spark.catalog.listTables()

    assert_same(evalspec.run(SPEC, data=frame), expected)
    for source in ({"table": "forecasts"}, (tmp_path / "rows.parquet").as_uri()):
        assert_same(evalspec.run({**SPEC, "data": source, "engine": "spark"}), expected)
    assert spark.conf.get("spark.sql.session.timeZone") == "Asia/Tokyo"
    assert spark.catalog.listTables() == views


def test_zoned_nanoseconds_in_folders_with_odd_names(tmp_path):
    hours = [datetime(2025, 10, 25, 20, tzinfo=UTC) + timedelta(hours=n) for n in range(12)]
    times = pl.Series(hours).dt.convert_time_zone("Europe/Paris").dt.cast_time_unit("ns")
    root = tmp_path / f"a b+c[1]%20{ACCENT}"
    for series in "ab":
        (root / f"s={series}").mkdir(parents=True)
        ROWS.drop("s").with_columns(t=times).write_parquet(root / f"s={series}" / "part.parquet")
    card = on_both({**SPEC, "data": str(root), "slices": ["s", {"period": "hour"}]})
    assert card.rows.scored == 24


def test_rows_from_a_database_are_sent_to_spark(tmp_path):
    with closing(sqlite3.connect(tmp_path / "rows.sqlite")) as database:
        database.execute("CREATE TABLE rows (y REAL, p REAL)")
        database.executemany("INSERT INTO rows VALUES (?, ?)", ROWS.select("y", "p").rows())
        database.commit()
    source = {"path": str(tmp_path / "rows.sqlite"), "table": "rows"}
    assert on_both({"data": source, "actual": "y", "predictions": "p"}).rows.scored == 12


NUMBERS = """
y // 3 | -y // 4 | y % 4 | -y % 4 | y ** 2 | abs(p - y) | sign(p - y) | round(y / 4)
round(y / 7, 1) | floor(y / 4) | ceil(y / 4) | trunc(-y / 4) | sqrt(y) | ln(y + 1) | exp(y / 9)
pi() * y | CAST(y / 2 AS INT) | CAST(y > p AS INT) | TRY_CAST(word AS DOUBLE) | isinf(p / y)
isnan(p / y) | isfinite(p / y) | least(y, p, 3) | greatest(y, NULL) | nullif(y, 4)
coalesce(nullif(y, 4), 99) | if(y > 3, 1, 2) | CASE s WHEN 'a' THEN y END | y BETWEEN 2 AND 5
s IN ('a', 'c') | y IS NOT DISTINCT FROM p | length(lower(word) || upper(s)) | length(trim(word))
strpos(word, 'b') | length(replace(word, 'a', 'xx')) | substring(word, 2, 1) = 'b'
left(word, 2) = 'ab' | right(word, 1) = 'c' | reverse(word) = 'cba' | lpad(s, 3, '0') = '00a'
length(concat(word, NULL, s)) | length(concat_ws('-', word, s)) | split_part(word, '.', 2) = '5'
word LIKE 'a_c' | word ILIKE 'A%' | word LIKE '%\\%' | starts_with(word, 'ab')
ends_with(word, 'c') | contains(word, '.') | regexp_matches(word, '\\d')
regexp_full_match(word, 'a.') | word = '${env:HOME}' | length('it''s \\n') | year(t) | quarter(t)
month(t) | week(t) | day(t) | dayofweek(t) | isodow(t) | dayofyear(t) | day(last_day(t))
day(t + 3) | day(t - INTERVAL 2 DAY) | t >= '2025-03-04' | t - DATE '2025-02-01'
t = make_date(2025, 3, 2) | hour(CAST(t AS TIMESTAMP) + INTERVAL 90 MINUTE)
"""


def test_expressions_mean_the_same():
    texts = [text for line in NUMBERS.strip().splitlines() for text in line.split(" | ")]
    words = [
        "abc",
        "ab",
        " 1.5 ",
        "Abc",
        None,
        "a\\c",
        "${env:HOME}",
        "2.5",
        "b",
        "aXc",
        "é",
        "abc",
    ]
    metrics = [{"name": f"m{index}", "mean_of": text} for index, text in enumerate(texts)]
    spec = {"actual": "y", "predictions": "p", "metrics": ["mae", *metrics], "baseline": "none"}
    data = ROWS.with_columns(word=pl.Series(words))
    ours, theirs = (evalspec.run({**spec, "engine": e}, data=data) for e in ("duckdb", "spark"))
    differing = [
        (text, one.value, other.value)
        for text, one, other in zip(texts, ours.scores[1:], theirs.scores[1:], strict=True)
        if one.value is None or other.value != pytest.approx(one.value) or one.n != other.n
    ]
    assert differing == []


def test_what_cannot_be_translated_is_refused_before_any_work():
    source = {"path": "absent.parquet", "where": "strftime(t, '%d') = '01'"}
    with pytest.raises(evalspec.SpecError, match="strftime cannot be translated for Spark"):
        evalspec.run({**SPEC, "data": source, "engine": "spark"})


def test_data_errors_are_clear(spark, tmp_path):
    ROWS.vstack(ROWS.tail(1)).write_parquet(tmp_path / "twice.parquet")
    spec = {**SPEC, "engine": "spark"}
    with pytest.raises(
        evalspec.DataError, match="row 13: s = 'b', t = 2025-03-06 is there 2 times"
    ):
        evalspec.run({**spec, "data": str(tmp_path / "twice.parquet")})
    with pytest.raises(evalspec.DataError, match=r"Spark cannot open absent: .*cannot be found"):
        evalspec.run({**spec, "data": {"table": "absent"}})
    texts = spark.sql("SELECT 1 AS y, 'about 4' AS p")
    with pytest.raises(evalspec.DataError, match="about 4"):
        evalspec.run({"actual": "y", "predictions": "p"}, data=texts)
