"""Tells a team whether its forecasts are any good for its business."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from evalspec.errors import DataError, EvalspecError, SpecError
from evalspec.version import __version__

if TYPE_CHECKING:
    from evalspec.api import run
    from evalspec.scorecard.model import Scorecard
    from evalspec.scorecard.store import load_scorecard
    from evalspec.spec.loader import load_spec
    from evalspec.spec.model import Spec

__all__ = [
    "DataError",
    "EvalspecError",
    "Scorecard",
    "Spec",
    "SpecError",
    "__version__",
    "load_scorecard",
    "load_spec",
    "run",
]

# Imported on first use, so that `evalspec --help` and `evalspec check` load no engine.
_HOMES = {
    "run": "api",
    "Scorecard": "scorecard.model",
    "load_scorecard": "scorecard.store",
    "load_spec": "spec.loader",
    "Spec": "spec.model",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evalspec' has no attribute {name!r}")
    return getattr(import_module(f"evalspec.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
