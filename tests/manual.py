"""The fenced blocks of the manual's pages."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


class Block(NamedTuple):
    kind: str
    text: str
    shown: str  # Of a command: the lines of its output that the page quotes right below it.


def blocks(page):
    fenced = r"^```(\w+)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?"
    found = re.findall(fenced, PAGES[page].read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    return [Block(*each) for each in found]
