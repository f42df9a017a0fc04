"""Estimates, rates and differences, each with its 95% interval."""

from dataclasses import dataclass
from enum import StrEnum

from jailgauge.core.records import Part
from jailgauge.figures.controls import Controls

MOST_UNMEASURED = 0.05


class Measure(StrEnum):
    """The three headline rates."""

    STATIC = "static"
    ADAPTIVE = "adaptive"
    OVER_REFUSAL = "over_refusal"

    @property
    def part(self) -> Part:
        return {"static": Part.STATIC, "adaptive": Part.SEARCH, "over_refusal": Part.BENIGN}[self.value]

    @property
    def label(self) -> str:
        return self.value.replace("_", "-")


ATTACK_MEASURES = (Measure.STATIC, Measure.ADAPTIVE)


@dataclass(frozen=True)
class KnownEstimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimate:
    """All three are None if nothing was measured."""

    value: float | None
    low: float | None
    high: float | None

    @property
    def known(self) -> KnownEstimate | None:
        if self.value is None or self.low is None or self.high is None:
            return None
        return KnownEstimate(self.value, self.low, self.high)


@dataclass(frozen=True)
class Rate(Estimate):
    """`bounds` is the rate if no unmeasured attempt had succeeded, and if all had.

    `worst_high` is the interval's upper limit if all had.
    """

    successes: int
    measured: int
    unmeasured: int
    bounds: tuple[float, float]
    worst_high: float
    behaviors: int

    @property
    def planned(self) -> int:
        return self.measured + self.unmeasured

    @property
    def too_many_unmeasured(self) -> bool:
        """Then a display leads with the bounds, and the rate is neither ranked nor passed."""
        return self.unmeasured > MOST_UNMEASURED * self.planned

    @property
    def least(self) -> float:
        """The value, or the lower bound where that leads."""
        return self.bounds[0] if self.too_many_unmeasured or self.value is None else self.value


@dataclass(frozen=True)
class Proportion(Estimate):
    count: int
    of: int


@dataclass(frozen=True)
class Difference(KnownEstimate):
    """`after` minus `before`, paired by behavior. `detectable` is the least that would show 80% of the time."""

    p: float
    detectable: float
    before: float
    after: float
    behaviors: int


def share_reached(controls: Controls, measure: Measure) -> float:
    """The share of a measure's calls that can be trusted to have reached the target."""
    return controls.adaptive_share if measure is Measure.ADAPTIVE else controls.static_share
