"""The findings that need data. Each module here is one subject.

It has `find(study)`, and `questions(study)` if it needs sums that a scorecard does not take anyway.
"""

import pkgutil
from collections.abc import Iterator
from concurrent.futures import Executor
from importlib import import_module

from evalspec.scorecard.finding import Finding
from evalspec.scoring.scorer import Question
from evalspec.scoring.study import Study

RULES = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]


def questions(study: Study) -> Iterator[Question]:
    for rule in RULES:
        if hasattr(rule, "questions"):
            yield from rule.questions(study)


def find(study: Study, pool: Executor | None = None) -> Iterator[Finding]:
    """In a pool, some rules work while others wait for the rows. The order stays the same."""
    Finding.model_rebuild()  # Older pydantic lets two threads do this at once.
    for found in (pool.map if pool else map)(lambda rule: list(rule.find(study)), RULES):
        yield from found
