"""Which groups are shown to be beyond a tolerance, with each cause named once."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import polars as pl

from evalspec.findings.acceptance import accepted_until
from evalspec.phrases import counted, percent
from evalspec.scorecard.finding import Finding
from evalspec.scoring import student
from evalspec.scoring.rounding import settled
from evalspec.scoring.study import Study

FALSE_DISCOVERIES = 0.05
FEWEST_ROWS = 8
MOST_SHOWN = 5
MOST_READ = 500
MOST_CAUSES = 20  # That are checked for whether they account for other groups.
PROMISING = 1.6  # A smaller t is not significant at 5% with any number of blocks.

Tested = dict[str, Any]


def beyond(
    answer: pl.DataFrame, effect: pl.Expr, margin: pl.Expr | float, mass: pl.Series | None = None
) -> pl.DataFrame:
    """The groups with their signed `effect`, and `t` for its size being past the `margin`.

    `mass` is what each group's effect is a mean over, if not its rows.
    """
    past = pl.col("effect").abs() - pl.col("margin")
    t = pl.when(past > 1e-9).then((past / pl.col("error")).clip(upper_bound=1e6))
    mass = (answer["n"] if mass is None else mass).cast(pl.Float64)
    return answer.with_columns_seq(effect=effect, margin=margin, mass=mass).with_columns_seq(t=t)


def is_shown(row: Mapping[str, Any], chance: float = FALSE_DISCOVERIES / 2) -> bool:
    """Whether a lone test is passed."""
    return row["t"] is not None and student.tail(row["t"], row["freedom"]) < chance


def slice_findings(
    study: Study, tests: Mapping[str, pl.DataFrame], describe: Callable[[Tested], Finding]
) -> Iterator[Finding]:
    """`tests` has each model's frame from `beyond`. `describe` also gets a sentence, `stake`."""
    causes = [
        _causes(study, tests[name], found).with_columns_seq(
            pl.lit(_losses(study, name)).gather("group").alias("loss")
        )
        for (name,), found in _discoveries(study, tests).group_by("forecast", maintain_order=True)
    ]
    if not any(each.height for each in causes):
        return
    ranked = pl.concat(causes).sort(-pl.col("loss"), "group", "forecast", nulls_last=True)
    spec = study.spec
    rows = ranked.head(MOST_READ if spec.accept else MOST_SHOWN).iter_rows(named=True)
    findings = [_placed(study, row, describe, ranked.height) for row in rows]
    # Accepted groups give way, or they could hide one that should trip --strict.
    findings.sort(key=lambda finding: accepted_until(finding, spec))
    *shown, last = findings[:MOST_SHOWN]
    more = f" These are the worst {MOST_SHOWN} of {counted(ranked.height, 'group')}."
    yield from shown
    yield last.model_copy(update={"message": last.message + more * (ranked.height > MOST_SHOWN)})


def _placed(
    study: Study, row: Tested, describe: Callable[[Tested], Finding], count: int
) -> Finding:
    whole = _losses(study, row["forecast"])[0]
    share = settled(row["loss"] / whole) if whole else None
    what = "cost" if study.cost else "error"
    stake = f" That group makes {percent(share, 0)} of its {what}." if share else ""
    finding = describe(row | {"stake": stake})
    evidence = {**finding.evidence, "n": row["n"], "share_of_loss": share, "count": count}
    place = {"model": row["forecast"], "slice": study.label(row["group"])}
    return finding.model_copy(update={"evidence": evidence, **place})


def _losses(study: Study, model: str) -> pl.Series:
    return study.by_group(study.fact(study.loss, sliced=True), model)["value"]


def _discoveries(study: Study, tests: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Benjamini and Hochberg's rule, weighted so that a large slicing cannot drown a small one."""
    slicings = [i for i in range(1, len(study.sums.groups)) if not study.cuts_the_actual(i)]
    parts = [
        frame.slice(groups.start, groups.size).with_columns_seq(slicing=index, peers=groups.size)
        for frame in tests.values()
        if (frame["t"][1:] > PROMISING).any()
        for index in slicings
        for groups in [study.sums.groups[index]]
    ]
    if not parts:
        return pl.DataFrame(schema={"forecast": pl.String})
    found = pl.concat(parts).filter(pl.col("t") > PROMISING, pl.col("n") >= FEWEST_ROWS)
    share = (
        student.tails(found["t"], found["freedom"]) * found["peers"] * len(slicings) * len(tests)
    )
    found = found.with_columns_seq(share=share).sort("share", "forecast", "group")
    passing = (
        found["share"] <= FALSE_DISCOVERIES * pl.int_range(1, found.height + 1, eager=True)
    ).arg_true()
    return found.head(passing[-1] + 1 if len(passing) else 0)


def _causes(study: Study, tested: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    """Takes the strongest group in turn, and drops those whose effect its overlap accounts for."""
    slicings = found["slicing"].unique().to_list()
    overall = tested.row(0, named=True)
    left = found.select_seq("group", "slicing", "n", "mass", "error", "margin", rest="effect")
    if is_shown(overall):
        first = tested.head(1).select_seq(
            "group", pl.lit(0).alias("slicing"), "n", "mass", "error", "margin", rest="effect"
        )
        left = first.vstack(left)
    elif len(slicings) == 1:
        return found
    crossed = study.sums.crossed(slicings) if len(slicings) > 1 else None
    kept: list[int] = []
    strength = (pl.col("mass") * pl.col("rest") ** 2).round_sig_figs(8)
    while left.height and len(kept) < MOST_CAUSES:
        cause = left.sort(strength, "group", descending=[True, False]).row(0, named=True)
        kept.append(cause["group"])
        left = left.filter(pl.col("group") != cause["group"])
        inside = _by_mass(_overlaps(left, cause, crossed, study.n), cause, overall)
        rest = pl.col("rest") - inside * cause["rest"]
        stands = rest * pl.col("rest").sign() > pl.col("margin") + 3 * pl.col("error")
        left = left.with_columns_seq(stands=(inside == 0) | stands, rest=rest).filter("stands")
    return found.filter(pl.col("group").is_in([*kept, *left["group"]]))


def _by_mass(inside: pl.Series, cause: Tested, overall: Tested) -> pl.Series:
    """Shares of rows as shares of mass, since the cause's rows may be the large ones."""
    other_rows, other_mass = overall["n"] - cause["n"], overall["mass"] - cause["mass"]
    if other_rows <= 0 or other_mass <= 0:
        return inside
    held: pl.Series = inside * (cause["mass"] / cause["n"])
    outside: pl.Series = (1 - inside) * (other_mass / other_rows)
    return (held / (held + outside)).fill_nan(1)


def _overlaps(left: pl.DataFrame, cause: Tested, crossed: pl.DataFrame | None, n: int) -> pl.Series:
    """The share of each group's rows that lie in the cause."""
    if cause["group"] == 0:
        return pl.repeat(1.0, left.height, eager=True)
    shared = pl.DataFrame(
        {"group": [0], "rows": [cause["n"] / n]}, {"group": pl.UInt32, "rows": pl.Float64}
    )
    if crossed is not None:
        is_inside = pl.col(f"in{cause['slicing']}") == cause["group"]
        share = pl.col("rows").filter(is_inside).sum() / pl.col("rows").sum()
        others = (name for name in crossed.columns if name != "rows")
        shared = pl.concat([shared, *(crossed.group_by(group=name).agg(share) for name in others)])
    return left["group"].replace_strict(
        shared["group"], shared["rows"], default=0.0, return_dtype=pl.Float64
    )
