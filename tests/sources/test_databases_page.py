"""Runs the specs of docs/databases.md against real servers."""

import sqlite3
from contextlib import closing

import yaml

import evalspec
from tests.manual import blocks


def test_the_specs_on_the_page(postgres, s3, tmp_path, monkeypatch):
    whole, narrowed = (yaml.safe_load(b.text) for b in blocks("databases.md") if b.kind == "yaml")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WAREHOUSE", postgres.url())
    postgres.run("CREATE TABLE sales (sku text, date date, units int)")
    for day, forecast in {"2025-03-30": 11, "2025-03-31": 13, "2025-04-01": 15}.items():
        s3.put(f"forecasts/date={day}/0.csv", f"sku,forecast\n007,{forecast}\n".encode())
        postgres.run(f"INSERT INTO sales VALUES ('007', '{day}', 10)")
    with closing(sqlite3.connect("catalogue.sqlite")) as connection:
        connection.execute("CREATE TABLE products AS SELECT '007' AS sku, 'dairy' AS category")

    def mae_of_dairy(spec):
        scores = evalspec.run(spec).to_polars()
        return scores.filter(slice='{"category":"dairy"}', metric="mae", role="model")["value"][0]

    assert (mae_of_dairy(whole), mae_of_dairy(whole | narrowed)) == (3, 2)
