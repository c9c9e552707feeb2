"""What a spec means, and what is said when it is wrong."""

from pathlib import Path

import pytest
from pydantic import ValidationError

import evalspec
from evalspec.errors import SpecError
from evalspec.spec.loader import spec_from
from tests.spec.specs import FULL, SMALLEST, loaded, refusal

UNEQUAL = "costs: {if_20pct_high: 1, if_20pct_low: 3}\n"
USUAL = ["mae", "rmse", "wmape", "bias"]


def test_every_mistake_is_reported_at_once_with_its_line():
    text = (
        "data: d.csv\nactual: y\npredictions: p\nserie: s\nmetrics:\n  - mae\n  - wmap\n"
        "costs:\n  if_20pct_high: 1\n  if_20pct_lo: 3\nactual: z\ncutoff: c\naverage: row\n"
    )
    assert refusal(text).split("\n") == [
        "s.yaml:4: serie: unknown key. Did you mean 'series'?",
        "s.yaml:7: metrics: 'wmap' is not a metric. Did you mean 'wmape'?",
        "s.yaml:10: costs.if_20pct_lo: unknown key. Did you mean 'if_20pct_low'?",
        "s.yaml:11: actual: also given on line 2. Keep one.",
        "s.yaml:12: cutoff: `cutoff` needs `time`. Name the column of dates.",
        "s.yaml:13: average: 'row' is not valid here. Did you mean 'rows'?",
    ]


def test_a_faulty_key_does_not_also_count_as_absent():
    assert refusal(f"{SMALLEST}time: [a, b]\ncutoff: c\nbaseline: naive") == (
        "s.yaml:4: time: write one name or word here."
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("version: 2", "reads only version 1"),
        ("season: 0", "a whole number of steps from 1 up"),
        ("confidence: 95%", "write a plain number"),
        ("confidence: 0.9999999999999999", "less than or equal to 0.999999"),
        ("tolerance: nan", "finite"),
        ("step: 1 fortnight", "is not a length of time"),
        ("metrics: [mae, mae]", "listed twice"),
        ("metrics: pinball", "takes its quantile from `costs`"),
        ("metrics: pinball@75", "between 0 and 1"),
        ("metrics: cost", "needs `costs`"),
        ("metrics: mase", "needs `time`"),
        ("metrics: {name: MAE, mean_of: y}", "is a built-in metric"),
        (f"metrics: total_cost\n{UNEQUAL}", "needs money"),
        ("metrics: pinball\ncosts: {per_unit_high: 1, per_unit_low: a}", "same for every row"),
        ("metrics: max_error\naverage: series\nseries: s", "no meaning under `average: series`"),
        ("baseline: last_year", "for a column, write {column: NAME}"),
        ("baseline: {model: q}", "'q' is not a model"),
        ("baseline: [none, mean]", "cannot stand beside"),
        ("slices: {column: a, bucket: 4}", "Did you mean 'buckets'?"),
        ("slices: {column: a, edges: [2, 1]}", "must rise"),
        ("slices: [[a, b], [b, a]]", "same name twice"),
        ("slices: {period: month}", "needs `time`"),
        ("costs: {if_20pct_high: 0, if_20pct_low: 1}", "must be above 0"),
        ("costs: {if_20pct_high: 1, per_unit_low: 1}", "give both"),
        ("costs: {per_unit_high: -1, per_unit_low: 1}", "from 0 up"),
        ("horizon: h\ncutoff: c\ntime: t", "not both"),
        ("window: {last: 8w, from: 2025-01-01}\ntime: t", "not both"),
        ("window: {from: 2025-02-01, to: 2025-01-01}\ntime: t", "Swap them"),
        ("window: {from: 01/02/2025}\ntime: t", "is not a time"),
        ("grain: {series: []}\nweight: w", "weights cannot be summed"),
        ("grain: {step: 1w}\ntime: t\nbaseline: trailing_quantile", "quantiles cannot be summed"),
        ("metrics: mase\ngrain: {step: 1w}\ntime: t", "cannot be summed"),
        ("gates: {metric: mae}", "tests nothing"),
        ("gates: {metric: rmsee, max: 1}", "Did you mean 'rmse'?"),
        ("gates: {metric: mae, model: pp, max: 1}", "Did you mean 'p'?"),
        ("gates: {metric: r2, min_skill: 0}", "has no skill"),
        ("accept: {finding: baised, reason: x}", "Did you mean 'biased'?"),
        ("accept: {finding: biased}", "Add `reason:`"),
        ("accept: {finding: biased, reason: x, until: next June}", "a date such as"),
        ("name:\u00a0x: y: z", "no-break space"),
        ("\tname: x", "Indent with spaces"),
        ("lookups: *.csv", "Quote a value that starts with '*'"),
        ('description: "C:\\data"', "single quotes"),
        ("? [a]\n: b", "a key must be a plain name"),
    ],
)
def test_a_mistake_names_its_line_and_the_next_step(line, words):
    message = refusal(SMALLEST + line)
    assert message.startswith("s.yaml:4: ")
    assert words in message
    assert "\n" not in message


@pytest.mark.parametrize(
    ("models", "words"),
    [
        ("[]", "this is empty"),
        ("[p, p]", "listed twice"),
        ("{m: {colum: p}}", "Did you mean 'column'?"),
        ("{m: {column: p, aims_at: 75}}", "between 0 and 1"),
        ("{m: {column: p, aims_at: 1e-12}}", "between 0 and 1"),
        ("{m: {quantiles: {0.5: a, 0.50: b}}}", "appears twice"),
    ],
)
def test_mistakes_in_the_predictions(models, words):
    assert words in refusal(f"data: d.csv\nactual: y\npredictions: {models}")


@pytest.mark.parametrize("content", ["", "# Only a comment", "- a", "text", b"data: \xff"])
def test_a_file_that_is_no_spec(content):
    assert refusal(content).startswith("s.yaml")


@pytest.mark.parametrize("name", ["absent.yaml", "", "a\0b"])
def test_a_path_that_cannot_be_read(tmp_path, name):
    with pytest.raises(SpecError, match="cannot be read"):
        evalspec.load_spec(tmp_path / name)


def test_a_password_is_not_echoed():
    for source in ("postgres://u:secret@h/d", "{database: 'postgres://u:secret@h/d', table: t}"):
        assert "secret" not in refusal(f"data: {source}\nactual: y\npredictions: p")


def test_scalars_mean_what_their_field_means():
    spec = loaded("data: 3:1\nactual: NO\npredictions: [on, 00123]\nseason: 010\ntime: 1e3")
    assert (spec.data.path, spec.actual, spec.time, spec.season) == (("3:1",), "NO", "1e3", 10)
    assert list(spec.predictions) == ["on", "00123"]


def test_a_tag_builds_no_object():
    assert loaded(f"{SMALLEST}description: !!python/name:os.getcwd x").description == "x"


def test_anchors_and_merges():
    text = "gates:\n- &g {metric: mae, max: 1}\n- {<<: *g, max: 2}"
    assert [(g.metric, g.max) for g in loaded(SMALLEST + text).gates] == [("mae", 1), ("mae", 2)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_spec_saved_on_windows(encoding):
    assert loaded(FULL.replace("\n", "\r\n").encode(encoding)).digest() == loaded(FULL).digest()


@pytest.mark.parametrize(
    ("models", "more", "metrics", "baselines"),
    [
        ("p", "", USUAL, ["mean"]),
        ("p", UNEQUAL, ["cost", *USUAL], ["mean"]),
        ("{m: {quantiles: {0.5: p}}}", "", ["wql", *USUAL], ["mean"]),
        ("p", "quantile_column: q", ["wql", *USUAL], ["mean"]),
        ("{m: {column: p, aims_at: 0.9}}", "", ["pinball@0.9", *USUAL], ["mean"]),
        ("{m: {column: p, aims_at: 0.9}, n: q}", "", USUAL, ["mean"]),
        ("p", "season: 1", USUAL, ["seasonal_naive"]),
        ("p", f"{UNEQUAL}season: 7", ["cost", *USUAL], ["trailing_quantile", "seasonal_naive"]),
        ("p", f"{UNEQUAL.replace('3', '1')}season: 7", ["cost", *USUAL], ["seasonal_naive"]),
    ],
)
def test_defaults_follow_the_rest_of_the_spec(models, more, metrics, baselines):
    spec = loaded(f"data: d.csv\nactual: y\ntime: t\npredictions: {models}\n{more}").as_json()
    assert (spec["metrics"], spec["baseline"]) == (metrics, baselines)


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("a/demand.v2.yaml", "demand.v2"),
        ("my demand.yaml", "my-demand"),
        ("需要.yaml", "需要"),
        ("pre\u0301vision.yaml", "prévision"),
        ("%%.yaml", "spec"),
        ("é" * 90 + ".yaml", "é" * 50),
    ],
)
def test_the_name_is_the_files_stem(file, name):
    assert loaded(SMALLEST, file).name == name


@pytest.mark.parametrize(
    "name", ["..", ".", "../x", "/tmp/x", "a/b", "a\\\\b", "C:x", "a\\n", "a\\0", "x" * 101]
)
def test_a_name_cannot_leave_the_output_folder(name):
    assert refusal(f'{SMALLEST}name: "{name}"').startswith("s.yaml:4: name: a name is up to")


@pytest.mark.parametrize("text", [SMALLEST, FULL, f"{SMALLEST}time: t\ngrain: {{series: []}}"])
def test_the_json_loads_again_as_the_same_spec(text):
    spec = loaded(text)
    again = spec_from(spec.as_json())
    assert (again.as_json(), again.digest()) == (spec.as_json(), spec.digest())


def test_a_loaded_spec_is_frozen():
    with pytest.raises(ValidationError):
        loaded(SMALLEST).actual = "z"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("name: full", "# A comment\nname: other\nengine: spark"),
        ("Every key", "Other words"),
        ("series: s\ntime: t", "time: t\nseries: [s]"),
        ("average: rows\n", ""),
        ("  a: p\n", "  a: {column: p}\n"),
        ("wape, mase, pinball@0.75", "wmape, pinball@.750, mase"),
        ("kind, horizon", "horizon, kind"),
        ("max: 9", "max: 8"),
        ("Known", "Seen"),
        ("EUR, note: Rough", "USD"),
        ("tolerance: 0.05", "tolerance: 0.2"),
    ],
)
def test_the_hash_ignores_what_decides_no_score(old, new):
    assert old in FULL
    moved = loaded(FULL.replace(old, new), "other.yaml", Path("/elsewhere"))
    assert moved.digest() == loaded(FULL).digest()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("path: d.csv", "path: e.csv"),
        ("price > 0", "price > 1"),
        ("season: 7", "season: 14"),
        ("wape, mase", "mase, wape"),
        ("actual > prediction", "actual < prediction"),
        ("naive, {column: price}", "{column: price}, naive"),
        ("[2, 3]", "[2, 4]"),
        ("per_unit_high: 1", "per_unit_high: 2"),
        ("settle: 1d", "settle: 2d"),
        ("confidence: 0.9", "confidence: 0.8"),
    ],
)
def test_the_hash_follows_what_decides_the_scores(old, new):
    assert loaded(FULL.replace(old, new)).digest() != loaded(FULL).digest()
