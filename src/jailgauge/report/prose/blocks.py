"""Headings, sentences and tables, which each medium lays out its own way."""

from collections.abc import Sequence
from dataclasses import dataclass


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
