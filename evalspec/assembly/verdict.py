"""Two or three sentences: which model, by how much against the baseline, and how surely."""

from typing import Any

from evalspec.phrases import amount, counted, lean, metric_name, percent
from evalspec.scoring.study import Study


def verdict(study: Study) -> str:
    leader, headline = study.ranked[0], study.headline
    score = study.overall(study.scores(headline), leader)
    name = metric_name(headline.name)
    if score["value"] is None:
        return (
            f"The headline, {name}, is undefined for {leader}: {score['undefined']}. "
            "Put another metric first."
        )
    value, rows = _shown(study, score["value"]), counted(score["n"], "row")
    opening = f"{leader} scores {value} on {name}, over {rows}."
    if len(study.models) > 1 and headline.metric.best:
        opening = (
            f"{leader} is the best of {len(study.models)} models on {name}: {value} over {rows}."
        )
    return " ".join(filter(None, [opening, _against_baseline(study), _against_others(study)]))


def _shown(study: Study, value: float) -> str:
    metric = study.headline.metric
    return (
        lean(value, metric.unit)
        if metric.best == "zero"
        else amount(value, metric.unit, study.currency)
    )


def _against_baseline(study: Study) -> str:
    leader, reference = study.ranked[0], study.reference
    if reference is None:
        return "There is no baseline to compare it with."
    if reference == leader:
        return "It is the baseline itself, so no other model beats that."
    duel = study.overall(study.duels(study.headline), leader, reference)
    if duel["rival_value"] is None:
        return f"The baseline {reference} has no score on those rows."
    rival = f"the baseline {reference}"
    if duel["skill"] is None:
        return f"Against that, {rival} scores {_shown(study, duel['rival_value'])}."
    if duel["skill"] == 0:
        return f"That is the same as {rival}."
    better = "better" if duel["skill"] > 0 else "worse"
    return f"That is {percent(abs(duel['skill']))} {better} than {rival}, {_sureness(study, duel)}."


def _sureness(study: Study, duel: dict[str, Any]) -> str:
    if duel["low"] is None:
        return "with no interval to say how sure that is"
    low, high = sorted(end if duel["skill"] > 0 else -end for end in (duel["low"], duel["high"]))
    interval = f"{study.spec.confidence * 100:g}% interval: {percent(low)} to {percent(high)}"
    return f"{'beyond chance' if low > 0 else 'which could be chance'} ({interval})"


def _against_others(study: Study) -> str | None:
    if len(study.models) < 2:
        return None
    leader, second = study.ranked[:2]
    if study.cost and (cheapest := study.ranking(study.cost, study.models)[0]) != leader:
        duel = study.overall(study.duels(study.cost), cheapest, leader)
        if duel["skill"] and duel["skill"] > 0:
            return f"But {cheapest} costs {percent(duel['skill'])} less, {_sureness(study, duel)}."
    duel = study.overall(study.duels(study.headline), leader, second)
    if second == study.reference or duel["skill"] is None or duel["skill"] < 0:
        return None
    if duel["skill"] == 0:
        return f"{second} does just as well."
    return f"It leads {second} by {percent(duel['skill'])}, {_sureness(study, duel)}."
