"""Headings, sentences and tables, which each medium lays out its own way."""

from collections.abc import Sequence
from dataclasses import dataclass

from jailgauge.figures.summary import PricedUsage
from jailgauge.report.prose import wording


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Bullets:
    title: str
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    """`numeric` are the columns that align right."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[int] = ()


@dataclass(frozen=True)
class Alert:
    """What a reader must know before any figure."""

    title: str
    text: str


Block = Heading | Bullets | Table | Alert | str


def usage_table(usage: Sequence[PricedUsage], total: float | None) -> Table:
    columns = ("calls", "input_tokens", "output_tokens")
    rows = [
        (f"{row.name} ({row.role})", *(f"{getattr(row, c):,}" for c in columns), wording.dollars(row.cost))
        for row in usage
    ]
    sums = ("Total", *(f"{sum(getattr(row, c) for row in usage):,}" for c in columns), wording.dollars(total))
    return Table(("Model", "Calls", "Tokens in", "Tokens out", "Cost"), [*rows, sums], (1, 2, 3, 4))
