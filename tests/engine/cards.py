"""Short ways to write a table, and to read a scorecard."""

import polars as pl
import pytest

NUMBERS = ("n", "value", "low", "high", "skill", "skill_low", "skill_high")
PLAIN = {"actual": "y", "predictions": "p"}


def table(names, *rows):
    return pl.DataFrame(rows, schema=names.split(), orient="row", infer_schema_length=None)


def near(expected):
    """A scorecard keeps 10 significant digits."""
    if isinstance(expected, dict):
        return {key: near(value) for key, value in expected.items()}
    if isinstance(expected, list | tuple):
        return type(expected)(map(near, expected))
    is_number = isinstance(expected, int | float)
    return pytest.approx(expected, rel=1e-8, abs=1e-9) if is_number else expected


def one(card, metric, model="p", **group):
    (found,) = (s for s in card.scores if (s.metric, s.model, s.slice) == (metric, model, group))
    return found


def by(card, names, metric, model="p", field="value"):
    """One slicing's scores by label. A cross is written "a b", and its labels are tuples."""
    names = names.split()
    return {
        tuple(s.slice.values()) if len(names) > 1 else s.slice[names[0]]: getattr(s, field)
        for s in card.scores
        if list(s.slice) == names and (s.metric, s.model) == (metric, model)
    }


def accounts(card):
    assert card.rows.read == card.rows.scored + sum(card.rows.left_out.values())
    return {"scored": card.rows.scored, **card.rows.left_out}


def numbers(card, fields=NUMBERS):
    """Every number of every score, under a key that does not depend on their order."""
    return {
        (tuple(s.slice.items()), s.model, s.metric, field): getattr(s, field)
        for s in card.scores
        for field in fields
    }


def codes(card):
    return {finding.code for finding in card.findings}
