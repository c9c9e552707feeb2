import json

import pytest

PLAIN = "data: absent.parquet | actual: y | predictions: p"
CONFLICT = PLAIN + " | metrics: [rmse] | costs: {if_20pct_high: 1, if_20pct_low: 3}"


def test_findings_need_no_data_and_trip_only_strict(desk):
    desk.write("s.yaml", CONFLICT)
    result = desk("check", "s.yaml")
    assert result.stdout == "s.yaml is valid, with 1 warning.\n"
    assert result.stderr.startswith("- Warning metric-cost-conflict at s.yaml:4:")
    desk("check", "s.yaml", "--strict", status=1)


@pytest.mark.parametrize(
    ("until", "status", "says"),
    [
        ("2999-01-01", 0, "Accepted: Agreed"),
        ("2020-01-01", 1, "s.yaml:6: The acceptance of metric-cost-conflict ended"),
    ],
)
def test_an_acceptance_holds_until_its_last_day(desk, until, status, says):
    desk.write(
        "s.yaml",
        f"{CONFLICT} | accept: {{finding: metric-cost-conflict, reason: Agreed, until: {until}}}",
    )
    assert says in desk("check", "s.yaml", "--strict", status=status).stderr


def test_every_spec_is_checked_and_each_error_has_its_line(desk):
    specs = (
        desk.write("bad.yaml", f"{PLAIN} | metrcs: mae | season: -1"),
        "absent.yaml",
        desk.write("s.yaml", CONFLICT),
    )
    result = desk("check", *specs, "--format", "json", status=2)
    bad, absent, good = map(json.loads, result.stdout.splitlines())
    assert [error["line"] for error in bad["errors"]] == [4, 5]
    assert (bad["valid"], absent["valid"], good["valid"]) == (False, False, True)
    assert [(f["code"], f["line"]) for f in good["findings"]] == [("metric-cost-conflict", 4)]


def test_annotations_are_placed_from_the_checkout(desk, monkeypatch):
    desk.write("configs/a,b%.yaml", CONFLICT)
    desk.write("configs/bad.yaml", f"{PLAIN} | metrcs: mae")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(desk.folder))
    monkeypatch.chdir("configs")
    lines = desk(
        "check", "a,b%.yaml", "bad.yaml", "--format", "github", status=2
    ).stdout.splitlines()
    assert lines[0].startswith(
        "::warning file=configs/a%2Cb%25.yaml,line=4,title=metric-cost-conflict::Too low"
    )
    assert lines[2].startswith("::error file=configs/bad.yaml,line=4,title=evalspec::metrcs: ")


@pytest.mark.parametrize("form", ["text", "github"])
def test_a_users_text_is_never_a_workflow_command(desk, form):
    reason = r'"100%\n::error::one\r##[error]two ##vso[x] \e[2J"'
    desk.write(
        "s.yaml", f"{CONFLICT} | accept: {{finding: metric-cost-conflict, reason: {reason}}}"
    )
    output = desk("check", "s.yaml", "--format", form).output
    assert not any(line.startswith("::error") for line in output.splitlines())
    assert not any(steering in output for steering in ("##[", "##vso[", "\x1b"))
    assert ("100%25%0A::error::one%0D" in output) == (form == "github")


@pytest.mark.parametrize(
    ("data", "status", "says"),
    [
        ("s,t,y,p | a,1,1,1 | a,2,1,1", 0, "is valid"),
        (
            "s,t,y,q | a,1,1,1",
            3,
            "::error file=s.yaml,line=1,title=evalspec::There is no column 'p'",
        ),
        ("s,t,y,p | a,1,1,1 | a,1,1,2", 3, "d.csv:3: s = 'a', t = 1 is there 2 times"),
    ],
)
def test_with_data_checks_columns_and_keys(desk, data, status, says):
    desk.write("d.csv", data)
    desk.write("s.yaml", "data: d.csv | actual: y | predictions: p | series: s | time: t")
    assert (
        says in desk("check", "s.yaml", "--with-data", "--format", "github", status=status).stdout
    )
    assert not (desk.folder / "scorecards").exists()
