"""The reference pages' tables say what the code defines."""

import re
from pathlib import Path
from typing import get_args

import polars as pl
import pytest

import evalspec
from evalspec.engine.plan import MOST_SCORES
from evalspec.findings.of_spec import spec_findings
from evalspec.metrics import catalogue
from evalspec.render.scorecard import REASONS
from evalspec.spec import expressions, loader, rules, yaml_tree
from evalspec.spec.costs import Costs
from evalspec.spec.forecasts import METHODS
from evalspec.spec.gates import Acceptance, Code
from evalspec.spec.model import Spec
from evalspec.spec.scope import Period, Window
from evalspec.spec.source import Lookup

ROOT = Path(__file__).parents[1]


def table(page, heading):
    """The cells of the first table under a heading."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8").split(f"# {heading}\n")[1]
    lines = re.search(r"(^\|.*\n)+", text, re.MULTILINE)[0].splitlines()[2:]
    return [[cell.strip() for cell in line[1:-1].split("|")] for line in lines]


def names(rows, column=0):
    return [name for row in rows for name in re.findall("`([^`]+)`", row[column])]


@pytest.mark.parametrize(
    ("page", "heading", "model"),
    [
        ("spec.md", "Keys", Spec),
        ("spec.md", "Sources", Lookup),
        ("spec.md", "Window", Window),
        ("costs.md", "Keys", Costs),
        ("findings.md", "Accepting a finding", Acceptance),
    ],
)
def test_every_key_is_listed(page, heading, model):
    keys = [field.alias or name for name, field in model.model_fields.items()]
    assert sorted(names(table(page, heading))) == sorted(keys)


def test_the_plain_defaults():
    stated = {row[0].strip("`"): row[2].strip("`") for row in table("spec.md", "Keys")}
    for key, field in Spec.model_fields.items():
        assert (stated[key] == "required") == field.is_required()
        if isinstance(field.default, str | int | float) and field.default:
            assert stated[key] == str(field.default)


def test_reasons_baselines_and_periods():
    assert names(table("spec.md", "Rows")) == list(REASONS)
    assert names(table("spec.md", "Baselines"))[: len(METHODS)] == list(METHODS)
    assert set(get_args(Period)) <= set(names(table("spec.md", "Slices"), 1))


def test_the_limits():
    assert [int(row[1].replace(",", "")) for row in table("spec.md", "Limits")] == [
        *(yaml_tree.MOST_BYTES, yaml_tree.MOST_DEPTH, yaml_tree.MOST_VALUES),
        *(loader.MOST_ITEMS, rules.MOST_SCORES_A_GROUP),
        *(expressions.MOST_CHARACTERS, expressions.MOST_DEPTH),
        *(expressions.MOST_OPERATIONS, expressions.MOST_GROWTH, MOST_SCORES),
    ]


def test_every_allowed_function_is_listed():
    calls = names(table("spec.md", "Expressions"), 1)
    listed = {expressions.operation(n) for call in calls for n in expressions.parse(call).walk()}
    operators = {"mul", "div", "intdiv", "mod", "neg", "and", "or", "not", "dpipe", "interval"}
    operators |= {"like", "ilike", "escape", "attimezone", "extract", "datetrunc", "timestamptrunc"}
    assert set(expressions.SIGNATURES) - operators - listed == set()


def test_every_listed_function_runs_on_a_text_file(tmp_path):
    (tmp_path / "d.csv").write_text("y,x,s,t\n1,2020,a-b,2025-03-01 12:00\n")
    calls = names(table("spec.md", "Expressions"), 1)
    known = " + ".join(f"CAST({call} IS NOT NULL AS INT)" for call in calls)
    spec = {"actual": "y", "predictions": "y", "metrics": {"name": "known", "mean_of": known}}
    assert evalspec.run(spec, tmp_path / "d.csv").scores[0].value == len(calls)


def test_the_catalogue():
    listed = [
        (catalogue.find(*names([row])), *row[1:]) for row in table("metrics.md", "The catalogue")
    ]
    assert [(measure.metric.name, *words) for measure, *words in listed] == [
        (name, metric.meaning, metric.aims_at or "", metric.misleads)
        for name, metric in catalogue.CATALOGUE.items()
    ]


def test_every_finding_is_listed():
    of_spec, of_data = (table("findings.md", f"From the {s}") for s in ("spec alone", "data"))
    assert sorted(names(of_spec + of_data)) == sorted(get_args(Code))
    raised = spec_findings(evalspec.load_spec(ROOT / "configs/demand.yaml"))
    assert {(f"`{each.code}`", each.severity) for each in raised} == {tuple(of_spec[0][:2])}


@pytest.mark.parametrize("page", ["spec.md", "metrics.md", "costs.md"])
def test_the_whole_specs_run(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    [example] = re.findall(r"```yaml\n(.*?)```", text, re.DOTALL)
    card = evalspec.run(loader.parse_spec(example.encode(), page, ROOT))
    assert card.rows.scored == pl.read_csv(ROOT / "data/people.csv").height
