"""The meaning of a spec, by brute force in plain Python. It shares no code with the product.

Times are step numbers. A row has the keys `s`, `t` and, with cutoffs, `c`.
"""

from collections import Counter, defaultdict
from math import sqrt
from statistics import fmean


class Oracle:
    def __init__(self, spec, rows, actuals, as_of=None):
        """`actuals` maps series and time to an actual, or to None for an empty cell."""
        self.spec, self.rows, self.models = spec, rows, spec["predictions"]
        self.has_cutoffs = "cutoff" in spec or "horizon" in spec
        self.history = {
            (s, t): y
            for (s, t), y in actuals.items()
            if y is not None and (as_of is None or t <= as_of)
        }
        self.latest = max(t for _, t in self.history)
        if spec.get("when_actual_missing") == "zero":
            for s, start in actuals:
                for t in range(start, self.latest + 1):
                    self.history.setdefault((s, t), 0)
        self.given = [row for row in rows if any(row[m] is not None for m in self.models)]
        fates = [self.fate(row) for row in rows]
        self.accounts = dict(Counter(fates))
        self.scored = [dict(r) for r, fate in zip(rows, fates, strict=True) if fate == "scored"]
        for row in self.scored:
            row["y"] = self.history[row["s"], row["t"]]
            row |= self.baselines(row) | self.scales(row)
            row["horizon"] = row["t"] - row.get("c", row["t"] - 1)
        sizes = {s: self.size(s) for s in {row["s"] for row in self.scored}}
        for row in self.scored:
            smaller = sum(size < sizes[row["s"]] - 1e-9 for size in sizes.values())
            row["size_decile"] = 1 + 10 * smaller // len(sizes)

    def in_window(self, t):
        window = self.spec.get("window", {})
        end = self.latest - window.get("settle", 0)
        if "last" in window:
            return end - window["last"] < t <= end
        settled = "settle" not in window or t <= end
        return settled and window.get("from", t) <= t <= window.get("to", t)

    def fate(self, row):
        key = row["s"], row["t"]
        if not self.in_window(row["t"]):
            return "outside_window"
        if all(row["t"] < other["t"] for other in self.given):
            return "history"
        if self.spec.get("keep_forecasts") == "latest" and any(
            (other["s"], other["t"]) == key and other["c"] > row["c"] for other in self.given
        ):
            return "superseded"
        if key not in self.history:
            return "no_actual"
        enough = any if self.spec.get("when_prediction_missing") == "own_rows" else all
        return "scored" if enough(row[m] is not None for m in self.models) else "no_prediction"

    def known(self, s, until):
        return {t: y for (each, t), y in self.history.items() if each == s and t <= until}

    def season(self, row):
        season = self.spec["season"]
        return row[season] if isinstance(season, str) else season

    def last_known(self, row):
        return min(row["c"], row["t"] - 1) if self.has_cutoffs else row["t"] - 1

    def before_scoring(self, s):
        return self.known(s, min(row["t"] for row in self.scored if row["s"] == s) - 1)

    def baselines(self, row):
        past, season = self.known(row["s"], self.last_known(row)), self.season(row)
        t = row["t"]
        while t > self.last_known(row):
            t -= season
        seasons = sorted(past[at] for at in range(t, t - 8 * season, -season) if at in past)
        high, low = self.unit_costs(row)
        return {
            "mean": fmean(past.values()) if past else None,
            "naive": past[max(past)] if past else None,
            "seasonal_naive": past.get(t),
            "trailing_quantile": quantile(seasons, low / (low + high)) if seasons else None,
        }

    def scales(self, row):
        s, season = row["s"], self.season(row)
        past = self.known(s, self.last_known(row)) if self.has_cutoffs else self.before_scoring(s)
        changes = [abs(y - past[t - season]) for t, y in past.items() if t - season in past]
        return {f"scale{p}": fmean(c**p for c in changes) if changes else 0 for p in (1, 2)}

    def size(self, s):
        if past := self.before_scoring(s):
            return fmean(past.values())
        own = (row for row in self.scored if row["s"] == s)
        return fmean(fmean(row[m] for m in self.models if row[m] is not None) for row in own)

    def unit_costs(self, row):
        costs = self.spec.get("costs", {"per_unit_high": 1, "per_unit_low": 1})
        sides = costs["per_unit_high"], costs["per_unit_low"]
        return [row[side] if isinstance(side, str) else side for side in sides]

    def cost(self, row, name):
        high, low = self.unit_costs(row)
        return max(row[name] - row["y"], 0) * high + max(row["y"] - row[name], 0) * low

    def times_forecast(self, row, name):
        rows = (r for r in self.scored if name not in self.models or r[name] is not None)
        return sum((r["s"], r["t"]) == (row["s"], row["t"]) for r in rows)

    def pooled(self, metric, name, rows):
        """A metric's value and its n."""
        if metric == "total_cost":
            paid = [self.cost(row, name) / self.times_forecast(row, name) for row in rows]
            return sum(paid) if paid else None, len(paid)
        if metric in ("mase", "rmsse"):
            rows = [row for row in rows if row["scale1"]]
        if not rows:
            return None, 0
        term = {
            "bias": lambda row: row[name] - row["y"],
            "mae": lambda row: abs(row[name] - row["y"]),
            "mase": lambda row: abs(row[name] - row["y"]) / row["scale1"],
            "rmsse": lambda row: (row[name] - row["y"]) ** 2 / row["scale2"],
            "cost": lambda row: self.cost(row, name),
        }[metric]
        value = fmean(map(term, rows), [row["w"] if "weight" in self.spec else 1 for row in rows])
        return sqrt(value) if metric == "rmsse" else value, len(rows)

    def value(self, metric, name, rows):
        if self.spec.get("average") != "series":
            return self.pooled(metric, name, rows)
        each = [self.pooled(metric, name, own) for own in grouped(rows, ["s"]).values()]
        values = [value for value, _ in each if value is not None]
        return fmean(values) if values else None, sum(n for _, n in each)

    def skill(self, metric, name, rows):
        reference = self.spec["baseline"][0]
        shared = [row for row in rows if row[reference] is not None]
        own, rival = (self.value(metric, each, shared)[0] for each in (name, reference))
        if metric == "total_cost":  # Both pay the same share of each row.
            rival = sum(self.cost(r, reference) / self.times_forecast(r, name) for r in shared)
        if metric == "bias" or name == reference or own is None or abs(rival or 0) < 1e-12:
            return None
        return 1 - own / rival

    def numbers(self):
        """In the shape of `cards.numbers`."""
        found = {}
        for names in [[], *([each] for each in self.spec["slices"])]:
            for labels, group in grouped(self.scored, names).items():
                where = tuple(zip(names, labels, strict=True))
                for name in [*self.models, *self.spec["baseline"]]:
                    rows = [row for row in group if row[name] is not None]
                    for metric in self.spec["metrics"]:
                        value, n = self.value(metric, name, rows)
                        fields = {"value": value, "n": n, "skill": self.skill(metric, name, rows)}
                        found |= {(where, name, metric, f): v for f, v in fields.items()}
        return found


def quantile(ordered, level):
    position = min(max(level * (len(ordered) + 1), 1), len(ordered))
    whole = int(position)
    below, above = ordered[whole - 1], ordered[min(whole, len(ordered) - 1)]
    return below + (above - below) * (position - whole)


def grouped(rows, names):
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(None if row[name] is None else str(row[name]) for name in names)].append(row)
    return groups
