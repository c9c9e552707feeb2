"""Arithmetic that carries its own derivatives, so that a formula also yields its interval."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from polars import Series

# Sums differ in their last digits from run to run. A difference this small is only that.
NOISE = 1e-12


@dataclass(frozen=True)
class Quantity:
    """One value a group, and its slope against each sum that it was made from."""

    value: Series
    slopes: Mapping[Hashable, Series | float]

    def __add__(self, other: Quantity) -> Quantity:
        return _chain(self.value + other.value, (self, 1.0), (other, 1.0))

    def __sub__(self, other: Quantity) -> Quantity:
        return _chain(self.value - other.value, (self, 1.0), (other, -1.0)).net_of(self)

    def __mul__(self, other: Quantity) -> Quantity:
        return _chain(self.value * other.value, (self, other.value), (other, self.value))

    def __truediv__(self, other: Quantity) -> Quantity:
        value = self.value / other.value
        inverse = 1.0 / other.value
        return _chain(value, (self, inverse), (other, value * inverse * -1.0))

    def complement(self) -> Quantity:
        """One minus this."""
        return _chain(self.value * -1.0 + 1.0, (self, -1.0)).net_of(self)

    def root(self) -> Quantity:
        value = self.value.sqrt()
        return _chain(value, (self, (0.5 / value).replace(float("inf"), 0.0)))

    def fixed(self) -> Quantity:
        """The same value, taken as known and not as estimated."""
        return Quantity(self.value, {})

    def net_of(self, gross: Quantity) -> Quantity:
        """Exactly 0 where this is what rounding left after amounts of size `gross` cancelled."""
        real = self.value.abs() > gross.value.abs() * NOISE
        if real.all():
            return self
        return Quantity(self.value * real.cast(self.value.dtype), self.slopes)


def _chain(value: Series, *parts: tuple[Quantity, Series | float]) -> Quantity:
    slopes: dict[Hashable, Series | float] = {}
    for part, factor in parts:
        for key, slope in part.slopes.items():
            product = factor if isinstance(slope, float) and slope == 1 else slope * factor
            slopes[key] = slopes[key] + product if key in slopes else product
    return Quantity(value, slopes)
