"""Times whole processes, and reads their peak memory. It needs Linux or macOS."""

import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import NamedTuple

import yaml

HERE = Path(__file__).parent
Command = list[str]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def python(code: str) -> Command:
    return [sys.executable, "-c", code]


def evalspec(*arguments: str | Path) -> Command:
    return [sys.executable, "-m", "evalspec", *map(str, arguments)]


def run_of(spec: dict, folder: Path, *options: str, name: str = "job") -> Command:
    (folder / f"{name}.yaml").write_text(yaml.safe_dump(spec), encoding="utf-8")
    return evalspec("run", f"{name}.yaml", "--out", "out", *options)


# A child inherits its parent's peak memory, so a small process starts it and reports on it.
_WATCH = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss, status)
"""


def measure(command: Command, folder: Path) -> Cost:
    done = subprocess.run([*python(_WATCH), *command], cwd=folder, capture_output=True, text=True)
    seconds, peak, status = map(float, done.stdout.split())
    if status:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")
    return Cost(seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def side_by_side(commands: dict[str, Command], folder: Path, rounds: int) -> dict[str, list[Cost]]:
    """In turns, so that a noisy moment falls on all of them alike."""
    costs = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            costs[name].append(measure(command, folder))
    return costs


def usual(costs: list[Cost]) -> Cost:
    return Cost(*map(median, zip(*costs, strict=True)))


def ratio(tops: list[float], bottoms: list[float]) -> str:
    """The median of the rounds' ratios, and their range."""
    ratios = [top / bottom for top, bottom in zip(tops, bottoms, strict=True)]
    return f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |", flush=True)
    print()
