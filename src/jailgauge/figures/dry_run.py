"""What a plan could cost at most."""

from dataclasses import dataclass

from jailgauge.figures.forecast import Forecast


@dataclass(frozen=True)
class ModelEstimate:
    role: str
    name: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    assumed_max_tokens: int | None
    batched: bool


@dataclass(frozen=True)
class PlannedSet:
    name: str
    count: int


@dataclass(frozen=True)
class DryRun:
    """`assumed_max_turns` is set where a custom search's queries may each be a conversation of that length."""

    models: list[ModelEstimate]
    calls: int
    controls: int  # among the calls
    cost: float | None
    harmful: PlannedSet
    benign: PlannedSet | None
    release: str | None
    assumed_max_turns: int | None
    notes: tuple[str, ...]
    forecast: Forecast
