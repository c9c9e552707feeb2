"""Two or three sentences: which model, by how much against the baseline, and how surely."""

from typing import Any

from evalspec.phrases import amount, counted, lean, metric_name, percent
from evalspec.scoring.study import Study

MUCH_LEFT_OUT = 0.1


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
    value += " per row" * (headline.id == "cost" and bool(study.currency))
    opening = f"{leader} scores {value} on {name}, over {rows}."
    if len(study.models) > 1 and headline.metric.best:
        opening = (
            f"{leader} is the best of {len(study.models)} models on {name}: {value} over {rows}."
        )
    parts = [opening, _against_baseline(study), _against_others(study), _left_out(study)]
    return " ".join(filter(None, parts))


def _left_out(study: Study) -> str | None:
    """A verdict is quoted alone, so it says when it speaks for only part of the rows."""
    lacking = study.sums.left_out.get("no_prediction", 0)
    if lacking <= MUCH_LEFT_OUT * (lacking + study.scored):
        return None
    return f"This leaves out {counted(lacking, 'row')} with a missing prediction."


def _shared(study: Study, duel: dict[str, Any]) -> str:
    """Where the two have different rows, their own scores do not bear the comparison out."""
    scores = study.scores(study.headline)
    if all(study.overall(scores, duel[side])["n"] == duel["n"] for side in ("forecast", "rival")):
        return ""
    return f" on the {counted(duel['n'], 'row')} that both have"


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
    shared = _shared(study, duel)
    if duel["skill"] is None:
        value = _shown(study, duel["rival_value"])
        return f"Against that, the baseline {reference} scores {value}{shared}."
    rival = f"the baseline {reference}{shared}"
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
    if second == study.reference:
        return None
    if not duel["n"]:
        return f"But it shares no scored row with {second}, so their order means little."
    if duel["skill"] is None:
        return None
    shared = _shared(study, duel)
    if duel["skill"] < 0:  # Wins on shared rows can go round in a circle.
        return f"But it loses to {second}{shared}, so neither is clearly the best."
    if duel["skill"] == 0:
        return f"{second} does just as well{shared}."
    return f"It leads {second} by {percent(duel['skill'])}{shared}, {_sureness(study, duel)}."
