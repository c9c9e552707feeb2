"""Numbers and names, as people read them."""

import math
from collections.abc import Mapping

ABBREVIATIONS = {"mae", "mse", "rmse", "wmape", "wape", "mape", "smape", "mase", "rmsse", "rmsle"}


def figure(value: float, digits: int = 4) -> str:
    """About this many significant digits, and every whole one."""
    if value == 0:
        return "0"
    if not 1e-5 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    decimals = max(digits - 1 - math.floor(math.log10(abs(value))), 0)
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def percent(value: float, decimals: int = 1) -> str:
    if 0 < abs(value) < 0.005 / 10**decimals or abs(value) > 1e6:
        return f"{figure(value * 100, 2)}%"
    # Nearly all is not all.
    while abs(value) < 1 and round(abs(value) * 100, decimals) == 100 and decimals < 8:
        decimals += 1
    return f"{value * 100 + 0.0:,.{decimals}f}%"


def chosen_percent(value: float) -> str:
    """A share that someone chose, such as 75% or 97.5%."""
    return f"{figure(value * 100, 3 if value < 0.995 else 6)}%"


def amount(value: float, unit: str, currency: str | None = None) -> str:
    if unit == "percent":
        return percent(value)
    if unit == "cost" and currency:
        return (
            f"{value:,.2f} {currency}" if 1 <= abs(value) < 1000 else f"{figure(value)} {currency}"
        )
    return figure(value)


def lean(value: float, unit: str = "percent") -> str:
    """A bias, with its direction in words."""
    size = amount(abs(value), unit)
    return size if value == 0 else f"{size} too {'high' if value > 0 else 'low'}"


def percentile(level: float) -> str:
    text = chosen_percent(level).removesuffix("%")
    regular = "." in text or text[-2:] in ("11", "12", "13")
    ending = "th" if regular else {"1": "st", "2": "nd", "3": "rd"}.get(text[-1], "th")
    return f"{text}{ending} percentile"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 or noun.endswith('series') else 's'}"


def metric_name(name: str) -> str:
    return name.upper() if name in {*ABBREVIATIONS, "wis", "wql", "r2"} else name


def group_name(group: Mapping[str, str | None]) -> str:
    parts = (f"{name} = {'(missing)' if v is None else v[:80]}" for name, v in group.items())
    return ", ".join(parts) or "overall"
