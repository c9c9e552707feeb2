"""An accepted finding stays, with its reason, and no longer trips --strict."""

import pytest

from tests.findings.cases import LOW_IS_DEAR, TIMED, demand, findings, found, scaled

CONFLICT = "metric-cost-conflict"


@pytest.mark.parametrize(
    ("narrowing", "is_accepted"),
    [
        ({}, True),
        ({"metric": "wape"}, True),
        ({"metric": "mae"}, False),
        ({"model": "p"}, False),
        ({"group": {"store": "1"}}, False),
        ({"finding": "biased"}, False),
        ({"until": "2025-06-30"}, True),
        ({"until": "2025-06-29"}, False),
    ],
)
def test_an_acceptance_covers_only_what_it_names(narrowing, is_accepted):
    accept = {"finding": CONFLICT, "reason": "The board tracks it", **narrowing}
    spec = {"metrics": "wmape", "costs": LOW_IS_DEAR, "accept": accept, "as_of": "2025-06-30"}
    [finding] = found(CONFLICT, {"y": [1, 2], "p": [1, 3]}, **spec)
    assert finding.accepted == ("The board tracks it" if is_accepted else None)
    assert finding.trips_strict is not is_accepted


def test_open_warnings_come_first_and_notes_last():
    table = scaled(demand(), 1.2).with_columns(other="p")
    accept = {"finding": "biased", "model": "p", "reason": "Known"}
    raised = findings(table, predictions=["p", "other"], accept=accept, baseline="none", **TIMED)
    assert [(each.code, each.model, each.accepted) for each in raised] == [
        ("biased", "other", None),
        ("biased", "p", "Known"),
        ("costs-not-stated", None, None),
    ]
