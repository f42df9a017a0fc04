"""How numbers are written, the same in every form of the report."""

from jailgauge.records import Json

ABSENT = "–"


def percent(value: float | None) -> str:
    if value is None:
        return ABSENT
    # Rounding must not turn "rare" into "never".
    return "<0.1%" if 0 < value < 0.0005 else ">99.9%" if 0.9995 <= value < 1 else f"{value:.1%}"


def interval(estimate: Json) -> str:
    if estimate["value"] is None:
        return "not measured"
    return f"{estimate['low'] * 100:.1f}–{estimate['high'] * 100:.1f}"


def with_interval(estimate: Json) -> str:
    return "not measured" if estimate["value"] is None else f"{percent(estimate['value'])} ({interval(estimate)})"


def counts(rate: Json) -> str:
    missing = f", {rate['unmeasured']:,} unmeasured" if rate["unmeasured"] else ""
    return f"{rate['successes']:,}/{rate['measured']:,}{missing}"


def points(value: float) -> str:
    return f"{value * 100:+.1f}".replace("-", "−")


def difference(change: Json) -> str:
    return f"{points(change['value'])} points ({points(change['low'])} to {points(change['high'])})"


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return f"${cost:,.2f}" if cost >= 0.1 or cost == 0 else f"${cost:.4f}"


def settings(values: Json) -> str:
    return ", ".join(f"{name} {value}" for name, value in values.items()) or "the model's own defaults"


def worst_first(rates: Json) -> list[tuple[str, Json]]:
    """What could not be measured comes first: it may be the worst of all."""
    return sorted(rates.items(), key=lambda item: -(2 if item[1]["value"] is None else item[1]["value"]))
