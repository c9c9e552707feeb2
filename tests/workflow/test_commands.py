import json
import os
import re
import subprocess
import sys
from typing import get_args

import pytest
import yaml
from jsonschema import Draft202012Validator
from pydantic import BaseModel

import evalspec
from evalspec.metrics.catalogue import CATALOGUE

LIST_IMPORTS = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
ENGINES = {"duckdb", "polars", "pyarrow", "numpy", "sqlglot", "pyspark", "matplotlib", "jinja2"}
PLAIN = {"data": "d.csv", "actual": "y", "predictions": "p"}


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", {"pydantic", "yaml"}),
        ("check configs/demand.yaml", {"evalspec.scorecard.model"}),
        ("diff configs/demand.yaml configs/demand-by-cost.yaml", set()),
        ("history tests/workflow/format-1", set()),
    ],
)
def test_what_needs_no_data_imports_no_engine(desk, root, command, unwanted):
    process = desk.start(*command.split(), before=LIST_IMPORTS, cwd=root)
    imported = set(process.communicate()[0].splitlines()[-1].split())
    assert (process.returncode, "click" in imported) == (0, True)
    assert not imported & (ENGINES | unwanted)


def test_version(desk):
    assert desk("--version").stdout == f"evalspec, version {evalspec.__version__}\n"


@pytest.mark.parametrize(
    ("typed", "offered"), [("evalspec hi", "history"), ("evalspec check --format g", "github")]
)
def test_shell_completion(desk, typed, offered):
    words = {"COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    process = desk.start(env={**os.environ, "_EVALSPEC_COMPLETE": "bash_complete", **words})
    assert process.communicate() == (f"plain,{offered}\n", "")


def test_metrics_lists_each_with_its_aim_and_its_trap(desk):
    listed = json.loads(desk("metrics", "--format", "json").stdout)
    assert [each["name"] for each in listed] == list(CATALOGUE)
    assert all(each["misleads"] for each in listed)
    assert (
        "- mae: Mean absolute error. Aims at the median. How it misleads:" in desk("metrics").stdout
    )


def validator(desk, of):
    schema = json.loads(desk("schema", of).stdout)
    Draft202012Validator.check_schema(schema)
    for part in (schema, *schema["$defs"].values()):
        assert all(key.get("description") for key in part.get("properties", {}).values()), part
    return Draft202012Validator(schema)


def test_the_spec_schema_takes_what_the_loader_takes(desk, root):
    schema = validator(desk, "spec")
    for file in root.glob("configs/*.yaml"):
        schema.validate(yaml.safe_load(file.read_text(encoding="utf-8")))
        schema.validate(evalspec.load_spec(file).as_json())
    shorthands = """
        actual: 2025
        predictions: {a: p, b: {column: q, aims_at: 0.75}, c: {quantiles: {"0.1": lo, "0.9": hi}}}
        metrics: [MAE, wape, pinball@0.9, {name: mine, mean_of: actual}]
        gates: {metric: mine, group: {horizon: 1, promotion: true}, max: 1}
        window: {from: 10, to: 20, settle: 2}
        baseline: {column: b}
        slices: {period: month}
    """
    assert list(schema.iter_errors(PLAIN | yaml.safe_load(shorthands))) == []
    mistakes = [
        {"metrcs": "mae"},
        {"metrics": "maee"},
        {"window": {"last": "8 weeks"}},
        {"baseline": "x"},
    ]
    assert [each for each in mistakes if schema.is_valid(PLAIN | each)] == []


def test_the_scorecard_schema_takes_new_and_old_runs(desk, days, root):
    schema = validator(desk, "scorecard")
    (old,) = root.glob("tests/workflow/format-1/*/scorecard.json")
    assert schema.is_valid(json.loads(old.read_bytes()))
    assert schema.is_valid(json.loads(evalspec.run(days).to_json()))
    assert not schema.is_valid({"format_version": 1})


def records(annotation):
    """Every model that a type holds, outermost first."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        annotation.model_rebuild()
        inner = [field.annotation for field in annotation.model_fields.values()]
        return [annotation, *(model for each in inner for model in records(each))]
    return [model for each in get_args(annotation) for model in records(each)]


def test_the_docs_list_every_field_of_the_scorecard(root):
    page = (root / "docs/scorecard.md").read_text(encoding="utf-8")
    sections = re.findall(r"^### (\w+)\n(.*?)(?=^#|\Z)", page, re.MULTILINE | re.DOTALL)
    documented = {
        name: re.findall(r"^\| `(\w+)` \|", text, re.MULTILINE) for name, text in sections
    }
    assert documented == {
        model.__name__: [field.alias or name for name, field in model.model_fields.items()]
        for model in records(evalspec.Scorecard)
    }


@pytest.mark.parametrize(("command", "status"), [("metrics", 0), ("run absent.yaml", 2)])
def test_the_quick_exit_loses_no_output_and_no_status(desk, command, status):
    expected = desk(*command.split(), status=status)
    arguments = [sys.executable, "-m", "evalspec", *command.split()]
    done = subprocess.run(arguments, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout, done.stderr) == (status, expected.stdout, expected.stderr)
