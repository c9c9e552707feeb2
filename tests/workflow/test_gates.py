import json

import pytest

import evalspec

# p misses by 1, 3, 10, 0, 0 and q by 0, 1, 2, 0, 1.
SHOPS = "region,channel,y,p,q | N,web,10,11,10 | N,web,10,13,11 | N,shop,10,20,12 | S,web,20,20,20"
SHOPS += " | S,shop,30,30,31"
DAYS = "t,y,p | 2025-03-01,10,11 | 2025-03-02,20,19 | 2025-03-03,30,33 | 2025-03-04,40,37"
SPEC = "data: d.csv | actual: y | "
CONFLICT = f"{SPEC}predictions: p | time: t | metrics: wape | baseline: none | "
CONFLICT += "costs: {if_20pct_high: 1, if_20pct_low: 3}"


def outcomes(desk, data, spec, gates, **options):
    desk.write("d.csv", data)
    return evalspec.run(
        desk.write("s.yaml", f"{SPEC}{spec} | gates: [{', '.join(gates)}]"), **options
    ).gates


def test_gates_on_scores_say_what_was_seen_and_where(desk):
    cases = {
        "{metric: mae, max: 2.8}": (2.8, None),
        "{metric: mae, max: 2.79}": (2.8, "mae of p is 2.8, over the limit of 2.79."),
        "{metric: mae, min: 1}": (0.8, "mae of q is 0.8, under the limit of 1."),
        "{metric: mae, model: q, max: 1}": (0.8, None),
        "{metric: mae, group: {region: N, channel: web}, max: 2}": (2, None),
        "{metric: mae, group: {region: W}, max: 3}": (None, "No scored row has region = W."),
        "{metric: mae, each: region, max: 3}": (
            14 / 3,
            "mae of p where region = N is 4.667, over the limit of 3.",
        ),
        "{metric: mae, each: channel, max: 2, min_rows: 3}": (4 / 3, None),
        "{metric: mae, each: channel, max: 9, min_rows: 4}": (
            None,
            "No group has 4 scored rows of p.",
        ),
        "{metric: mae, model: q, against: p, min_skill: 0.5}": (1 - 0.8 / 2.8, None),
        "{metric: mae, model: p, min_skill: 0.7}": (
            1 - 2.8 / 7.2,
            "The skill on mae of p against mean is 61.1%, under the limit of 70%.",
        ),
        "{metric: max_error, max: 10}": (10, None),
    }
    found = outcomes(desk, SHOPS, "predictions: [p, q]", cases)
    assert [(gate.observed, gate.reason, gate.passed) for gate in found] == [
        (pytest.approx(observed), reason, reason is None) for observed, reason in cases.values()
    ]


def test_a_confident_gate_tests_the_worse_end_and_fails_without_an_interval(desk):
    gates = ["{metric: mae, max: 3}", "{metric: mae, max: 3, confident: true}"]
    gates += [
        "{metric: mae, max: 99, confident: true}",
        "{metric: max_error, max: 99, confident: true}",
    ]
    found = outcomes(desk, SHOPS, "predictions: p", gates)
    assert [gate.passed for gate in found] == [True, False, True, False]
    assert "could be as bad as" in found[1].reason
    assert "has no interval" in found[3].reason


def test_an_undefined_value_fails_its_gate(desk):
    gates = ["{metric: wmape, max: 1}", "{metric: wmape, min: 0}", "{metric: mae, min_skill: -1}"]
    found = outcomes(desk, "y,p,b | 0,0,0 | 0,1,0", "predictions: p | baseline: {column: b}", gates)
    assert [(gate.passed, gate.observed) for gate in found] == [(False, None)] * 3
    assert "every actual is 0" in found[0].reason
    assert "b scores 0" in found[2].reason


def test_a_model_against_its_previous_window(desk):
    gates = [f"{{metric: mae, against: previous_window, min_skill: {s}}}" for s in (-0.05, -2)]
    found = outcomes(desk, DAYS, "predictions: p | time: t | window: {last: 2d}", gates)
    assert [(gate.passed, gate.observed) for gate in found] == [(False, -2), (True, -2)]
    found = outcomes(desk, DAYS, "predictions: p | time: t | window: {last: 4d}", gates[1:])
    assert (found[0].passed, found[0].observed) == (False, None)


def test_forecasts_that_stop_arriving(desk):
    data = "t,y,p | 2025-03-01,10,11 | 2025-03-02,20,21 | 2025-03-03,30, | 2025-03-04,40,"
    gates = [
        "{min_share_scored: 0.5}",
        "{min_share_scored: 0.51}",
        "{max_age: 2d}",
        "{max_age: 1d}",
    ]
    found = outcomes(desk, data, "predictions: p | time: t", gates, as_of="2025-03-04")
    assert [(g.passed, g.observed) for g in found] == [
        (True, 0.5),
        (False, 0.5),
        (True, 2),
        (False, 2),
    ]


def test_forecast_rows_that_stop_arriving_fail_on_their_age(desk):
    desk.write("sales.csv", DAYS)
    spec = "predictions: p | time: t | actuals_from: sales.csv"
    (gate,) = outcomes(desk, "t,p | 2025-03-01,11", spec, ["{max_age: 2d}"], as_of="2025-03-04")
    assert (gate.passed, gate.reason) == (False, "It is 2025-03-01, which is 3 days old.")


@pytest.mark.parametrize(
    ("as_of", "passed"), [("2025-03-05", True), ("2025-03-06", False), (None, False)]
)
def test_age_ignores_settle_and_counts_to_today_by_default(desk, as_of, passed):
    spec = "predictions: p | time: t | window: {last: 2d, settle: 2d}"
    assert outcomes(desk, DAYS, spec, ["{max_age: 1d}"], as_of=as_of)[0].passed is passed


@pytest.mark.parametrize(
    ("narrowed", "is_accepted"),
    [
        ("metric: wmape", True),
        ("metric: mae", False),
        ("model: p", False),
        ("group: {region: N}", False),
        ("until: 2025-03-04", True),
        ("until: 2025-03-03", False),
    ],
)
def test_an_accepted_finding_stays_and_does_not_trip_strict(desk, narrowed, is_accepted):
    desk.write("d.csv", DAYS)
    desk.write(
        "s.yaml",
        f"{CONFLICT} | accept: {{finding: metric-cost-conflict, reason: Agreed, {narrowed}}}",
    )
    options = ("--strict", "--as-of", "2025-03-04", "--format", "json")
    card = json.loads(desk("run", "s.yaml", *options, status=int(not is_accepted)).stdout)
    accepted = {finding["code"]: finding["accepted"] for finding in card["findings"]}
    assert accepted["metric-cost-conflict"] == ("Agreed" if is_accepted else None)


def test_one_spec_that_fails_stops_no_other_and_the_status_is_the_worst(desk, days):
    desk.write("bad.yaml", "data: d.csv")
    desk.write("lost.yaml", "data: absent.csv | actual: y | predictions: p")
    desk.write("good.yaml", f"{SPEC}predictions: p")
    result = desk("run", "bad.yaml", "lost.yaml", days, "good.yaml", "--format", "json", status=3)
    assert [json.loads(line)["name"] for line in result.stdout.splitlines()] == ["days", "good"]
    assert "Failed gate: mae of every model is at most 3." in result.stderr
    assert sorted(p.parent.name for p in desk.folder.glob("scorecards/*/latest.json")) == [
        "days",
        "good",
    ]
