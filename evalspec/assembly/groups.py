"""Each slicing's groups: which the JSON keeps, which are worst, and the facts about each."""

import polars as pl

from evalspec.engine.plan import MANY_GROUPS
from evalspec.findings.targets import cheaper_if
from evalspec.scorecard.finding import Slice
from evalspec.scorecard.model import GroupFacts, SlicingFacts
from evalspec.scoring import probes
from evalspec.scoring.rounding import rounded
from evalspec.scoring.scorer import Question
from evalspec.scoring.study import Study

KEPT = 100
WORST = 5
CUTS_THE_ACTUAL = (
    "These groups are cut by the actual itself, so even a perfect forecast looks too high on "
    "small actuals and too low on large ones. No finding is drawn from them: use size_decile."
)


class GroupTable:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._facts = {name: self._facts_of(name) for name in study.models}
        self.labels: dict[int, Slice] = {0: {}}  # Of the kept groups.
        self.overall = self._records([0])
        self.slicings = [self._slicing(index) for index in range(1, len(study.sums.groups))]

    def _facts_of(self, model: str) -> pl.DataFrame:
        study = self._study

        def column(question: Question, name: str = "value") -> pl.Expr:
            return pl.lit(study.by_group(question, model)[name])

        loss = column(study.fact(study.loss, sliced=True))
        shares = pl.select(pl.when(loss.first() > 0).then(loss / loss.first()))
        return pl.select(
            n=column(study.fact(probes.row_count, sliced=True, baselines=True), "n"),
            headline=column(study.scores(study.headline)),
            skill=study.skills(study.headline)[model]["skill"],
            relative_bias=column(study.fact(probes.RELATIVE_BIAS, sliced=True)),
            share_of_loss=rounded(shares.to_series()),
            cheaper_if=cheaper_if(study, study.rows.forecasts[model]),
        )

    def _records(self, groups: list[int]) -> list[GroupFacts]:
        rows = {name: facts[groups].to_dicts() for name, facts in self._facts.items()}
        return [
            GroupFacts(slice=self.labels[group], model=name, **rows[name][index])
            for index, group in enumerate(groups)
            for name in rows
        ]

    def _slicing(self, index: int) -> SlicingFacts:
        study, groups = self._study, self._study.sums.groups[index]
        leader = self._facts[study.ranked[0]].slice(groups.start, groups.size).with_row_index("at")
        worst = _highest(leader, pl.col("share_of_loss"), WORST)
        kept, notes = list(range(groups.size)), [CUTS_THE_ACTUAL] * study.cuts_the_actual(index)
        if groups.size > MANY_GROUPS:
            badness = study.headline.badness(pl.col("headline"))
            by_headline = _highest(
                leader, pl.col("share_of_loss") if badness is None else badness, KEPT
            )
            kept = sorted(list(dict.fromkeys([*worst, *by_headline]))[:KEPT])
            notes.append(
                f"Of its {groups.size:,} groups, the JSON keeps the worst {KEPT}. "
                "scores.parquet has them all."
            )
        numbers = [groups.start + at for at in kept]
        self.labels |= zip(numbers, groups.labels[kept].to_dicts(), strict=True)
        return SlicingFacts(
            names=groups.labels.columns,
            count=groups.size,
            kept=len(kept),
            note=" ".join(notes) or None,
            worst=[self.labels[groups.start + at] for at in worst],
            groups=self._records(numbers),
        )


def _highest(facts: pl.DataFrame, key: pl.Expr, most: int) -> list[int]:
    keyed = facts.select("at", key=key).top_k(most, by=["key", "at"], reverse=[False, True])
    return keyed.sort("key", "at", descending=[True, False], nulls_last=True)["at"].to_list()
