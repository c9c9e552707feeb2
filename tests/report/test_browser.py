"""The report in headless Chromium."""

import json
from pathlib import Path

import polars as pl
import pytest

DEMO = Path(__file__).parents[2] / "configs" / "demand.yaml"
MARKUP = ["<img src=x>", "</script><u>a</u>", "</svg>&amp;\"'", "$x^$ {{ 7 }}", "東京"]


@pytest.fixture(scope="module")
def demo(report_of):
    return report_of(DEMO, ["--as-of", "2025-06-15"], [])


def section(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title, exact=True))


def column(part, index):
    return part.locator(f"tbody tr:visible > :nth-child({index})").all_text_contents()


def test_every_section_is_drawn(visit, demo):
    page = visit(demo)
    card = json.loads((demo.parent / "latest.json").read_text(encoding="utf-8"))
    assert page.locator(".verdict").inner_text() == card["verdict"]
    assert page.locator(".items li").count() == len(card["findings"]) + len(card["gates"])
    wanted = {"Models against baselines": 2, "What a miss costs": 2, "Over time": 3}
    wanted |= {"By category": 2, "By horizon": 2, "By size_decile": 2, "Past runs": 2}
    for title, count in wanted.items():
        charts = section(page, title).locator("svg").all()
        assert len(charts) == count
        for chart in charts:
            assert chart.bounding_box()["height"] > 100
            assert chart.locator("path[style*='#0072b2'], path[style*='#d55e00']").count()
    assert "What WMAPE assumes" in section(page, "What a miss costs").inner_text()


def test_tables_sort_by_value_and_filter(visit, demo):
    page = visit(demo)
    horizons = section(page, "By horizon")
    for _ in range(2):
        horizons.get_by_role("button", name="horizon").click()
    assert column(horizons, 1) == [str(step) for step in range(14, 0, -1) for _ in range(2)]

    categories = section(page, "By category")
    categories.get_by_role("button", name="Bias").click()
    signed = [float(t.split("%")[0]) * (-1 if "low" in t else 1) for t in column(categories, 4)]
    assert signed == sorted(signed)
    assert signed[0] < 0 < signed[-1]
    categories.get_by_role("searchbox").fill("FROZEN champ")
    assert (column(categories, 1), column(categories, 2)) == (["frozen"], ["champion"])


@pytest.mark.parametrize("width", [360, 1280])
def test_the_page_fits_its_window(visit, demo, width):
    assert visit(demo, width).evaluate("document.documentElement.scrollWidth") <= width


def test_print_shows_whole_tables(visit, demo):
    page = visit(demo, 700)
    page.emulate_media(media="print")
    hidden = "all => all.map(box => box.scrollHeight - box.clientHeight)"
    assert max(page.locator(".scroll").evaluate_all(hidden)) <= 1
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
    assert page.locator("input:visible").count() == 0


def test_labels_with_markup_stay_text(visit, report_of, tmp_path):
    model, name = MARKUP[:2]
    pl.DataFrame({"y": [1, 2, 3, 4, 5], "p": 3, name: MARKUP}).write_csv(tmp_path / "d.csv")
    spec = {"data": "d.csv", "actual": "y", "predictions": {model: "p"}, "slices": [name]}
    spec |= {"description": name, "gates": [{"metric": "mae", "each": name, "max": 0}]}
    spec["costs"] = {"per_unit_high": 1, "per_unit_low": 3, "currency": model, "note": name}
    (tmp_path / "s.yaml").write_text(json.dumps(spec))
    page = visit(report_of(tmp_path / "s.yaml"))
    assert (page.locator("img, u").count(), page.locator("script").count()) == (0, 1)
    part = section(page, f"By {name}")
    assert sorted(column(part, 1)) == sorted(MARKUP)
    assert {*column(part, 2)} == {model}
    assert {*part.locator("svg text").all_text_contents()} >= {*MARKUP}


def test_quantile_models_get_a_calibration(visit, report_of, tmp_path):
    pl.DataFrame({"y": range(10), "lo": 2, "mid": 4.5, "hi": 7.5}).write_csv(tmp_path / "d.csv")
    models = "{fan: {quantiles: {0.1: lo, 0.5: mid, 0.9: hi}}}"
    (tmp_path / "s.yaml").write_text(f"data: d.csv\nactual: y\npredictions: {models}")
    part = section(visit(report_of(tmp_path / "s.yaml")), "Calibration")
    assert part.locator("svg").count() == 2
    assert column(part, 3) == ["20.0%", "50.0%", "80.0%"]
    assert column(part, 4) == ["30.0%", "50.0%", "80.0%"]
