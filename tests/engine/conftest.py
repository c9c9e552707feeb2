"""These tests run on any engine: EVALSPEC_TEST_ENGINE names it, and `score` is the one way in."""

import os

import pytest

import evalspec

ENGINE = os.environ.get("EVALSPEC_TEST_ENGINE", "duckdb")
SEEDS = int(os.environ.get("EVALSPEC_TEST_SEEDS", 3 if ENGINE == "duckdb" else 1))


@pytest.fixture(scope="session")
def score():
    def run(spec, data=None, actuals=None, as_of=None):
        return evalspec.run({**spec, "engine": ENGINE}, data, actuals, as_of=as_of)

    return run


@pytest.fixture(params=range(SEEDS))
def seed(request):
    return request.param
