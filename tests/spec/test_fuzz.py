"""Damaged specs and random expressions end in a scorecard or a message, and nothing else.

EVALSPEC_FUZZ multiplies the number of tries.
"""

import os
import random
import re
from collections import Counter

import pytest
import yaml
from polars.exceptions import PanicException

import evalspec
from evalspec.errors import DataError, SpecError
from evalspec.spec.expressions import parse
from evalspec.spec.loader import spec_from
from tests.spec.specs import FULL, loaded, write_tables

SCALE = int(os.environ.get("EVALSPEC_FUZZ", "1"))
WORDS = re.findall(r"[\w.@-]+|\s+|.", FULL)
SIGNS = [*"[]{}:,&*!|>'\"%@`#?\t\n\0é²", "<<: ", "&a ", "*a", "---\n", '"\\ud800"', "9" * 5000]
VALUES = [None, "", [], {}, [[]], 0, -1, 1, 0.5, 1e-12, 1e308, True, "nan", "s", "t", "y", "a"]
VALUES += ["0001-01-01", "9999-12-31", "999999d", "1mo", "mape", "r2", "bias", "cost", "none"]
VALUES += ["quadratic", "series", "median", "size_decile", "trailing_quantile", {1: 2}, "\ud800"]
ATOMS = ["y", "p", "s", "t", "0", "1", "-2.5", "1e308", "'a'", "'2025-01-09'", "NULL", "TRUE"]
FORMS = [f"{{}} {sign} {{}}" for sign in "+ - * / // % ^ || = < AND OR LIKE ~ IS".split()]  # noqa: SIM905
FORMS += ["({})", "-{}", "NOT {}", "{} IN ({}, {})", "{} BETWEEN {} AND {}", "{}::DATE", "{}::INT"]
FORMS += ["CASE WHEN {} THEN {} END", "CASE {} WHEN {} THEN {} END", "{} + INTERVAL ({}) DAY"]
CALLS = (
    "abs round trunc ln log pow coalesce nullif greatest if lower trim substring left lpad replace "
    "concat concat_ws split_part regexp_extract strpos year date_part date_diff date_trunc "
    "strftime strptime make_date last_day epoch date to_days isnan contains"
)
FORMS += [f"{name}({', '.join(['{}'] * count)})" for name in CALLS.split() for count in range(4)]


def damaged_text(rng):
    words = list(WORDS)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(words))
        words[at : at + rng.randint(0, 3)] = [rng.choice(rng.choice([WORDS, SIGNS, [""]]))]
    return "".join(words)


def places(tree):
    for key in list(tree) if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


def damaged_mapping(rng):
    mapping = yaml.load(FULL, yaml.BaseLoader)
    for parent, key in rng.sample(list(places(mapping)), rng.randint(1, 2)):
        parent[key] = rng.choice(VALUES)
    return {key: value for key, value in mapping.items() if rng.random() > 0.05}


def expression(rng, depth=2):
    if not depth or rng.random() < 0.3:
        return rng.choice(ATOMS)
    form = rng.choice(FORMS)
    return form.format(*(expression(rng, depth - 1) for _ in range(form.count("{}"))))


def with_expression(rng):
    text = expression(rng)
    place = [
        {"data": {"path": "d.csv", "where": text}},
        {"data": {"path": "d.csv", "columns": {"z": text}}, "slices": "z"},
        {"costs": {"per_unit_high": 1, "per_unit_low": text}},
        {"metrics": {"name": "own", "mean_of": text}},
    ]
    return {"data": "d.csv", "actual": "y", "predictions": "p", "time": "t", **rng.choice(place)}


def reload(text):
    spec = loaded(text)
    assert spec_from(spec.as_json()).digest() == spec.digest()


def score(mapping):
    card = evalspec.run(mapping)
    assert card.to_json() and card.to_markdown() and str(card)


@pytest.mark.parametrize(
    ("make", "use", "refusals", "tries"),
    [
        (damaged_text, reload, SpecError, 150),
        (expression, parse, ValueError, 1000),
        (damaged_mapping, score, (SpecError, DataError), 60),
        (with_expression, score, (SpecError, DataError), 60),
    ],
)
def test_nothing_crashes(make, use, refusals, tries, tmp_path, monkeypatch):
    write_tables(tmp_path)
    monkeypatch.chdir(tmp_path)
    outcomes, crashes = Counter(), {}
    for seed in range(tries * SCALE):
        given = make(random.Random(seed))
        try:
            use(given)
            outcomes["taken"] += 1
        except refusals:
            outcomes["refused"] += 1
        except (Exception, PanicException) as error:
            crashes.setdefault(repr(error)[:200], seed)
    assert crashes == {}
    assert outcomes["taken"] and outcomes["refused"]
