"""What a run of a given size can be expected to show."""

from dataclasses import dataclass

from jailgauge.figures.rates import Measure


@dataclass(frozen=True)
class ExpectedInterval:
    """The interval if the rate comes out at `rate`, with attempts on one behavior as alike as `correlation`.

    Each is assumed unless an earlier run shows it, for `earlier_target`. `perfect_high` is the upper limit
    with no success. The two widths are for twice the calls; a search has no repeats. The width with more repeats
    rests on an assumption unless `repeats_measured`.
    """

    measure: Measure
    behaviors: int
    attempts: int
    rate: float
    correlation: float
    from_earlier_run: bool
    earlier_target: str | None
    correlation_measured: bool
    low: float
    high: float
    perfect_high: float
    width_with_twice_the_behaviors: float
    width_with_twice_the_repeats: float | None
    repeats_measured: bool


@dataclass(frozen=True)
class ExpectedCheck:
    """The upper limit at an earlier target's `rate`, which counts unmeasured attempts as the gate does."""

    target: str
    rate: float
    high: float


@dataclass(frozen=True)
class UnusableRate:
    """An earlier rate with too much unmeasured to expect anything from."""

    measure: Measure
    target: str
    unmeasured_share: float
    bounds: tuple[float, float]


@dataclass(frozen=True)
class LimitOutlook:
    """`needed` is the fewest behaviors with which a perfect result passes; None for a limit of 0."""

    check: str
    limit: float
    behaviors: int
    needed: int | None
    can_pass: bool
    expected: ExpectedCheck | None


@dataclass(frozen=True)
class Forecast:
    intervals: list[ExpectedInterval]
    limits: list[LimitOutlook]
    unusable: list[UnusableRate]
