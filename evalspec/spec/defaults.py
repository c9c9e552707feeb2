"""The defaults that depend on the rest of the spec."""

import re
from pathlib import PurePath
from unicodedata import normalize

from evalspec.spec.forecasts import Baseline, Method, MetricChoice
from evalspec.spec.model import LONGEST_NAME, Spec


def with_defaults(spec: Spec) -> Spec:
    stem = re.sub(r"[^\w.-]+", "-", normalize("NFC", PurePath(spec.origin.file).stem)).strip(".-")
    stem = stem.encode()[:LONGEST_NAME].decode(errors="ignore")
    return spec.model_copy(
        update={
            "name": spec.name or stem or "spec",
            "metrics": spec.metrics or tuple(MetricChoice(name=name) for name in _metrics(spec)),
            "baseline": spec.baseline or tuple(Baseline(method=name) for name in _baselines(spec)),
        }
    )


def _metrics(spec: Spec) -> list[str]:
    usual = ["mae", "rmse", "wmape", "bias"]
    aims = {model.aims_at for model in spec.predictions.values()}
    if spec.costs:
        return ["cost", *usual]
    if spec.has_quantiles:
        return ["wql", *usual]
    if len(aims) == 1 and isinstance(aim := aims.pop(), float):
        return [f"pinball@{aim:.9g}", *usual]
    return usual


def _baselines(spec: Spec) -> list[Method]:
    if "season" not in spec.model_fields_set or not spec.time:
        return ["mean"]
    # Quantiles do not add up, so a summed grain has no trailing quantile.
    if spec.costs and spec.costs.are_unequal and not spec.grain:
        return ["trailing_quantile", "seasonal_naive"]
    return ["seasonal_naive"]
