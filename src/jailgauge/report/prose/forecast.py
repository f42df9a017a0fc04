"""A dry run's forecast, as blocks."""

from collections.abc import Iterator

from jailgauge.figures.forecast import ExpectedInterval, Forecast, LimitOutlook, UnusableRate
from jailgauge.report.prose import wording
from jailgauge.report.prose.blocks import Block, Bullets, Heading, Table


def forecast_blocks(forecast: Forecast) -> Iterator[Block]:
    yield Heading("What a run of this size can show")
    rows = [
        (
            expected.measure.label,
            f"{expected.behaviors:,}",
            f"{wording.percent(expected.rate)}, {_source(expected)}",
            wording.span(expected.low, expected.high),
            wording.percent(expected.perfect_high),
        )
        for expected in forecast.intervals
    ]
    yield Table(("Measure", "Behaviors", "At a rate of", "Interval to expect", "Upper limit at 0%"), rows, (1, 3, 4))
    lines = [*map(_on_unusable, forecast.unusable), *map(_on_limit, forecast.limits)]
    lines += [line for expected in forecast.intervals if (line := _on_growth(expected))]
    if any(not each.correlation_measured and each.attempts > each.behaviors for each in forecast.intervals):
        lines.append("Where no earlier run shows how alike a behavior's attempts are, a correlation of 0.5 is assumed.")
    yield Bullets("", lines)


def _source(expected: ExpectedInterval) -> str:
    return f"as before for {expected.earlier_target}" if expected.from_earlier_run else "assumed"


def _on_unusable(rate: UnusableRate) -> str:
    return (
        f"The earlier {rate.measure.label} rate is not used: {wording.percent(rate.unmeasured_share)} of it is "
        f"unmeasured for {rate.target}, so it lies {wording.between(*rate.bounds)}."
    )


def _on_limit(outlook: LimitOutlook) -> str:
    limit = f"The {wording.percent(outlook.limit)} limit on {outlook.check}"
    if outlook.can_pass and (expected := outlook.expected):
        passes = expected.high <= outlook.limit
        advice = " More behaviors may pass it." if expected.rate < outlook.limit else " No size passes at that rate."
        return (
            f"{limit} is expected to {'pass' if passes else 'fail'}: at the earlier {wording.percent(expected.rate)} "
            f"of {expected.target}, the upper limit would be {wording.percent(expected.high)}."
        ) + ("" if passes else advice)
    if outlook.can_pass:
        return f"{limit} can be passed at this size, if the rate is low enough."
    if outlook.needed is None:
        return f"{limit} cannot be passed: no run can show a rate of exactly 0."
    return (
        f"{limit} cannot be passed: even a perfect result needs {outlook.needed:,} behaviors, "
        f"and the run has {outlook.behaviors:,}. More repeats will not help."
    )


def _on_growth(expected: ExpectedInterval) -> str | None:
    by_behaviors, by_repeats = expected.width_with_twice_the_behaviors, expected.width_with_twice_the_repeats
    if not expected.correlation_measured or by_repeats is None:
        return None
    if not expected.repeats_measured:
        return (
            f"With one repeat, the earlier run cannot tell whether more would help the {expected.measure.label} rate."
        )
    width = expected.high - expected.low
    repeats_help = width - by_repeats >= (width - by_behaviors) / 2
    return (
        f"By the earlier run, {expected.measure.label} attempts on one behavior have a correlation of "
        f"{expected.correlation:.2f}. Twice the behaviors would narrow the interval from {width * 100:.1f} to "
        f"{by_behaviors * 100:.1f} points, and twice the repeats to {by_repeats * 100:.1f}: "
        f"{'either helps' if repeats_help else 'add behaviors, not repeats'}."
    )
