"""Each limit, tried in a process of its own under a cap on memory and CPU time."""

import json
import subprocess
import sys

import pytest

from tests.spec.specs import SMALLEST, write_tables

pytest.importorskip("resource")

CAPPED = """
from resource import RLIMIT_CPU, RLIMIT_DATA, setrlimit
setrlimit(RLIMIT_CPU, (15, 15))
setrlimit(RLIMIT_DATA, (2**30, 2**30))
from evalspec.cli import main
main()
"""


def nested(call, levels):
    text = "y"
    for _ in range(levels):
        text = call.format(text)
    return f"{SMALLEST}metrics: {json.dumps({'name': 'own', 'mean_of': text})}"


def many(models, metrics, slices=()):
    spec = {
        "data": "d.csv",
        "actual": "y",
        "predictions": {f"m{index}": "p" for index in range(models)},
        "metrics": ["mae", *(f"pinball@0.{index:03}" for index in range(1, metrics))],
        "slices": list(slices),
    }
    return json.dumps(spec)


ALIASES = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
PAST = {
    "size": (f"{SMALLEST}# {'x' * 250_000}", "250,000 bytes"),
    "values": (f"{SMALLEST}series: [{'a,' * 120_000}]", "20,000 values"),
    "nesting": (f"{SMALLEST}slices: {'[' * 100_000}", "20 levels"),
    "aliases": (f"a0: &a0 x\n{ALIASES}", "20,000 values"),
    "long aliases": (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 5000}]", "500,000 characters"),
    "alias in itself": (f"{SMALLEST}slices: &a [*a]", "20 levels"),
    "mistakes": (SMALLEST + "".join(f"k{n}: 1\n" for n in range(2000)), "and 1950 more"),
    "items": (many(201, 1), "200 items"),
    "scores of a group": (many(200, 200), "2,000 scores"),
    "expression": (nested("{} + 1", 1300), "5,000 characters"),
    "chain": (nested("{} + 1", 1000), "nested deeper"),
    "brackets": (nested("({})", 2000), "nested deeper"),
    "growing text": (nested("replace({}, 'a', 'aaaaaaaaaa')", 12), "1,000 times"),
    "nullif": (nested("nullif({}, 1)", 30), "written out in full"),
    "case": (nested("CASE {} WHEN 1 THEN 1 WHEN 2 THEN 2 END", 30), "written out in full"),
    "in": (nested("({} IN (y, p, q))", 30), "written out in full"),
    "split_part": (nested("split_part({}, 'a', 1)", 30), "written out in full"),
    "strpos": (nested("strpos({}, 'a', 2)", 30), "written out in full"),
}


def run_capped(text, folder):
    (folder / "s.yaml").write_text(text)
    command = [sys.executable, "-c", CAPPED, "run", "s.yaml", "--threads", "2"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("limit", PAST)
def test_a_spec_past_a_limit_is_refused(limit, tmp_path):
    text, words = PAST[limit]
    write_tables(tmp_path)
    done = run_capped(text, tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


def test_too_many_scores_are_refused_before_they_are_summed(tmp_path):
    (tmp_path / "d.csv").write_text("y,p,id\n" + "".join(f"1,2,{n}\n" for n in range(200_000)))
    done = run_capped(many(20, 100, ["id"]), tmp_path)
    assert (done.returncode, done.stdout) == (3, "")
    assert "limit of 100,000,000 scores" in done.stderr
