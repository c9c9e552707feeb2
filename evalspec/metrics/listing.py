"""The catalogue as people read it."""

from typing import NamedTuple

from evalspec.metrics.catalogue import CATALOGUE

_AIMS = {
    "mean": "the mean",
    "median": "the median",
    "below the median": "a value below the median",
    "quantile": "its quantile",
    "costs": "the cheapest forecast",
    "distribution": "the whole distribution",
}


class Listed(NamedTuple):
    name: str
    example: str  # As a spec writes it.
    meaning: str
    aims_at: str | None
    misleads: str


def listing() -> list[Listed]:
    return [
        Listed(
            name,
            f"{name}@{metric.argument.example:g}" if metric.argument else name,
            metric.meaning,
            _AIMS[metric.aims_at] if metric.aims_at else None,
            metric.misleads,
        )
        for name, metric in CATALOGUE.items()
    ]
