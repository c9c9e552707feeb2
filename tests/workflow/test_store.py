import json
import os
import signal
from pathlib import Path

import pytest

import evalspec
from evalspec.scorecard import store

HOME = Path("scorecards/days")
FORMAT_1 = Path(__file__).parent / "format-1"

# Stops the process for good, just before its Nth change to the store.
PAUSE = """
import sys, time
left = {steps}
def pause(event, arguments):
    global left
    writes = event in ("os.mkdir", "os.rename") or event == "open" and "w" in str(arguments[1])
    if writes and "scorecards" in str(arguments[0]):
        left -= 1
        if not left:
            print("paused", flush=True)
            while True:
                time.sleep(0.05)
sys.addaudithook(pause)
"""
# Holds each process at the store's door until all have arrived.
WAIT = """
import sys
from evalspec.scorecard import store
save = store.save
store.save = lambda *given: (print("ready", flush=True), sys.stdin.read(), save(*given))
"""


def whole_runs():
    """Each stored run, once all of its files and `latest` have opened."""
    cards = []
    for folder in sorted(p for p in HOME.iterdir() if p.is_dir() and not p.name.startswith(".")):
        card = evalspec.load_scorecard(folder)
        assert (folder / "scorecard.md").read_text(encoding="utf-8") == card.to_markdown()
        assert (folder / "scores.parquet").is_file()
        assert card.to_polars().height == len(card.scores)
        cards.append(card)
    assert latest().run in [card.run for card in cards]
    assert (HOME / "latest.md").read_text(encoding="utf-8") in [c.to_markdown() for c in cards]
    return cards


def latest():
    return evalspec.load_scorecard(HOME / "latest.json")


def test_a_kill_at_any_step_of_storing_leaves_every_run_whole(desk, days):
    desk("run", days, "--as-of", "2025-03-01")
    counts = []
    for steps in (2, 3, 5, 7, 8, 10, 11):
        with desk.start(
            "run", days, "--as-of", "2025-03-02", before=PAUSE.format(steps=steps)
        ) as process:
            said = process.stdout.readline()
            process.kill()
        assert said == "paused\n"
        counts.append(len(whole_runs()))
    assert counts == [1, 1, 1, 2, 3, 4, 5]
    desk("run", days, status=1)
    assert latest().run == whole_runs()[-1].run
    assert "Skipped" not in desk("history", days).stderr


@pytest.mark.skipif(os.name != "posix", reason="It needs POSIX signals")
def test_a_scheduler_that_stops_the_job_leaves_nothing_behind(desk, days):
    with desk.start("run", days, before=PAUSE.format(steps=6)) as process:
        assert process.stdout.readline() == "paused\n"
        process.send_signal(signal.SIGTERM)
        assert process.communicate(timeout=60) == ("", "Stopped.\n")
    assert list(HOME.iterdir()) == []


def test_four_runs_at_once_are_all_kept_and_the_newest_is_latest(desk, days):
    nights = ["2025-03-02", "2025-03-04", "2025-03-02", "2025-03-01"]
    read, write = os.pipe()
    processes = [
        desk.start("run", days, "--as-of", night, before=WAIT, stdin=read) for night in nights
    ]
    said = [process.stdout.readline() for process in processes]
    os.close(write)
    os.close(read)
    for process in processes:
        process.communicate(timeout=60)
    assert said == ["ready\n"] * 4
    assert [process.returncode for process in processes] == [0, 1, 0, 0]
    assert [card.run.as_of for card in whole_runs()] == sorted(nights)
    assert latest().run.as_of == "2025-03-04"
    assert (HOME / "latest.md").read_text(encoding="utf-8") == latest().to_markdown()


def test_a_write_that_fails_stores_nothing_and_says_so(desk, days):
    pytest.importorskip("resource")
    desk("run", days, "--as-of", "2025-03-01")
    before = sorted(HOME.rglob("*"))
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    process = desk.start("run", days, before=f"import sys; sys.dont_write_bytecode = True; {limit}")
    _, error = process.communicate(timeout=60)
    assert process.returncode == 4
    assert error.startswith(f"Error: The scorecard could not be stored in {HOME}: File too large.")
    assert sorted(HOME.rglob("*")) == before
    assert len(whole_runs()) == 1


def test_a_run_is_kept_when_only_latest_cannot_be_written(desk, days):
    (HOME / "latest.json").mkdir(parents=True)
    assert "but `latest` could not be refreshed" in desk("run", days, status=4).stderr
    assert len(store.runs_in(HOME)) == 1


def test_a_backfill_never_replaces_a_newer_latest_even_one_that_was_pruned(desk, days):
    desk("run", days, "--as-of", "2025-03-03", status=1)
    desk("run", days, "--as-of", "2025-03-01")
    assert latest().run.as_of == "2025-03-03"
    store.runs_in(HOME)[-1].rename("pruned")
    desk("run", days, "--as-of", "2025-03-02")
    assert latest().run.as_of == "2025-03-03"


def test_what_a_killed_run_left_goes_after_a_day(desk, days):
    for name in (".partial-old", ".partial-new"):
        (HOME / name).mkdir(parents=True)
    os.utime(HOME / ".partial-old", (0, 0))
    desk("run", days, status=1)
    assert [path.name for path in HOME.glob(".*")] == [".partial-new"]


def test_a_format_1_run_opens_in_every_release(desk):
    """Never write this fixture again: it stands for the runs that users have stored."""
    (folder,) = store.runs_in(FORMAT_1)
    card = evalspec.load_scorecard(folder)
    assert (card.format_version, card.name, card.leader) == (1, "demand", "champion")
    assert card.rows.scored == 13_440
    assert card.scores[0].value == pytest.approx(0.372, abs=0.0005)
    assert card.to_polars().height == len(card.scores)
    assert "metric-cost-conflict" in card.to_markdown()
    assert "37.2%" in desk("history", FORMAT_1).stdout
    difference = json.loads(desk("diff", folder, folder, "--format", "json").stdout)
    assert (difference["changed"], difference["notes"]) == (False, [])


@pytest.mark.parametrize("keeps_its_fields", [True, False])
def test_a_newer_format_is_refused(desk, days, keeps_its_fields):
    desk("run", days, status=1)
    file = store.runs_in(HOME)[0] / "scorecard.json"
    text = file.read_text(encoding="utf-8").replace('"format_version":1', '"format_version":2')
    file.write_text(text if keeps_its_fields else '{"format_version": 2}', encoding="utf-8")
    refusal = "is in scorecard format 2, which is newer than this evalspec's format 1. Upgrade"
    assert refusal in desk("diff", file, file, status=3).stderr
    assert refusal in desk("history", days, status=3).stderr


def test_fields_that_a_later_release_adds_are_kept(desk, days):
    card = json.loads(evalspec.run(days).to_json()) | {"later": [1]}
    Path("later.json").write_text(json.dumps(card), encoding="utf-8")
    assert json.loads(evalspec.load_scorecard("later.json").to_json()) == card
