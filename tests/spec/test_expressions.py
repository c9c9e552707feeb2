"""An expression computes one value from its row, and can do nothing else."""

import pytest

import evalspec
from evalspec.errors import DataError, SpecError

EXPORT = """\
sku;day;lead;sold;stock;list price;y;p
00123;28.02.2025;10;9;10;1.250,5;1;0
123;01.03.2025;7;10;9;2,5;2;0
A7;13.03.2025;2,5;100;20;;4;0
"""
PLACES = {
    "where": lambda text: {"data": {"path": "d.csv", "where": text}},
    "columns": lambda text: {"lookups": {"path": "d.csv", "keys": "k", "columns": {"z": text}}},
    "costs": lambda text: {"costs": {"per_unit_high": 1, "per_unit_low": text}},
    "metrics": lambda text: {"metrics": {"name": "own", "mean_of": text}},
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "d.csv").write_text(EXPORT)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(**spec):
    return evalspec.run({"data": "d.csv", "actual": "y", "predictions": "p", **spec})


@pytest.mark.parametrize(
    ("condition", "actuals"),
    [
        ("lead <= 7", [2, 4]),
        ("lead * 2 = 5", [4]),
        ("day >= '2025-03-01'", [2, 4]),
        ("day BETWEEN DATE '2025-02-01' AND DATE '2025-02-28' + 1", [1, 2]),
        ("month(day) = 2", [1]),
        ("sku = '00123'", [1]),
        ("SKU IN ('123', 'A7') -- a comment", [2, 4]),
        ("sku LIKE 'A%' OR left(sku, 2) = '00'", [1, 4]),
        ("sold < stock", [1]),
        ('"list price" > 1000', [1]),
        ('coalesce("list price", 0) < 3', [2, 4]),
        ("CASE WHEN lead > 5 THEN sold ELSE 0 END > 9", [2]),
        ("sku <> 'x''; DROP TABLE t; --'", [1, 2, 4]),
    ],
)
def test_a_text_files_columns_are_typed_by_use(condition, actuals):
    card = run(metrics="mae", **PLACES["where"](condition))
    assert card.rows.read == len(actuals)
    assert card.scores[0].value == pytest.approx(sum(actuals) / len(actuals))


def test_a_column_that_is_a_length_of_time_is_refused():
    source = {"path": "d.csv", "columns": {"wait": "INTERVAL 1 DAY"}}
    with pytest.raises(DataError, match="date_diff"):
        run(data=source, slices="wait")


@pytest.mark.parametrize("condition", ["sku > 5", "sku < stock", "day < stock"])
def test_a_column_that_is_not_what_its_use_needs(condition):
    with pytest.raises(DataError):
        run(**PLACES["where"](condition))


@pytest.mark.parametrize(
    "text",
    [
        "(SELECT count(*) FROM 'd.csv')",
        "y IN (SELECT 1)",
        "y IN 'd.csv'",
        "EXISTS (FROM read_text('d.csv'))",
        "read_text('d.csv')",
        "\"read_text\"('d.csv')",
        "(WITH w AS (COPY (SELECT 1) TO 'out.csv') SELECT 1)",
        "COPY (SELECT 1) TO 'out.csv'",
        "1; COPY (SELECT 1) TO 'out.csv'",
        "1) TO 'out.csv' --",
        "getenv('HOME')",
        "'HOME'.getenv()",
        "main.getenv('HOME')",
        "current_setting('home_directory')",
        "getvariable('x')",
        "json_execute_serialized_sql('{}')",
        "query('SELECT 1')",
        "INSTALL absent",
        "LOAD absent",
        "PRAGMA version",
        "SET threads = 1",
        "ATTACH 'out.db'",
        "CAST(y AS INET)",
        "CAST(y AS INT[])",
        "sku COLLATE de",
        "list_transform([1], x -> x)",
        "COLUMNS('.*')",
        "*",
        "#1",
        "$1",
        "sum(y)",
        "lag(y) OVER ()",
        "random()",
        "current_date",
        "repeat('x', 1000000000)",
        "lpad(sku, 1000000000, 'x')",
        "INTERVAL 1 \"day) + getenv('HOME'\"",
        "e'\\x27'",
    ],
)
@pytest.mark.parametrize("place", PLACES)
def test_anything_but_a_scalar_is_refused_before_it_runs(place, text, folder):
    with pytest.raises(SpecError, match=place):
        run(**PLACES[place](text))
    assert [path.name for path in folder.iterdir()] == ["d.csv"]


@pytest.mark.parametrize("name", ["current_user", "position", "file_number", "\"getenv('HOME')\""])
def test_a_bare_name_is_only_ever_a_column(name):
    with pytest.raises((DataError, SpecError), match=r"column|not allowed"):
        run(**PLACES["where"](f"{name} = 'x'"))
