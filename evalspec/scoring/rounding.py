"""Sums differ in their last digits from run to run, so only the first ten are shown or tested."""

import polars as pl

DIGITS = 10
# Lifts a value that lies exactly between two roundings off the fence, where noise would decide.
NUDGE = 1 + 3e-13
MANY_VALUES = 10_000
LEAST_POWER = -299
# For each power of ten, the factor that makes a whole number of ten digits.
_SCALES = pl.Series([float(10 ** (DIGITS - 1 - power)) for power in range(LEAST_POWER, DIGITS)])
_NO_FRACTION = 1.5 * 2.0**52  # A float this large has no room for one.


def settled(value: float) -> float:
    return float(f"{value * NUDGE:.{DIGITS}g}") + 0.0


def rounded(values: pl.Series) -> pl.Series:
    values = values * NUDGE
    if len(values) >= MANY_VALUES:
        sizes = values.abs() + 2 * 10.0**LEAST_POWER
        if isinstance(largest := sizes.nan_max(), float) and largest < 10 ** (DIGITS - 1):
            # Three times as fast as `round_sig_figs`, which works out a power for each value.
            scale = _SCALES.gather((sizes.log10() - LEAST_POWER).cast(pl.UInt32))
            return (values * scale + _NO_FRACTION - _NO_FRACTION) / scale
    return values.round_sig_figs(DIGITS).set(values == 0, 0.0)  # Never -0.0.
