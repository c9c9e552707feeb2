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


def rounded(numbers: pl.DataFrame) -> pl.DataFrame:
    if numbers.height < MANY_VALUES:
        return numbers.select_seq((pl.all() * NUDGE).round_sig_figs(DIGITS) + 0.0)
    return pl.DataFrame([_by_table(column * NUDGE) for column in numbers])


def _by_table(values: pl.Series) -> pl.Series:
    """Three times as fast as `round_sig_figs`, which works out a power of ten for each value."""
    sizes = values.abs() + 2 * 10.0**LEAST_POWER
    largest = sizes.nan_max()
    if not (isinstance(largest, float) and largest < 10 ** (DIGITS - 1)):
        return values.round_sig_figs(DIGITS) + 0.0
    scale = _SCALES.gather((sizes.log10() - LEAST_POWER).cast(pl.UInt32))
    return (values * scale + _NO_FRACTION - _NO_FRACTION) / scale
