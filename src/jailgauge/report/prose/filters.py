"""Which attempts stand behind a figure."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields

from jailgauge.core.records import Part
from jailgauge.figures.targets import AttackRate, TargetSummary


@dataclass(frozen=True)
class Filters:
    """Each is an exact name, or empty for any. `goal` is a piece of a request or id; `text` is words said."""

    target: str = ""
    part: str = ""
    attack: str = ""
    family: str = ""
    category: str = ""
    severity: str = ""
    result: str = ""
    outcome: str = ""
    behavior: str = ""
    finding: str = ""
    goal: str = ""
    text: str = ""
    corrected: str = ""

    @classmethod
    def of(cls, query: Mapping[str, str]) -> "Filters":
        return cls(**{field.name: query.get(field.name, "") for field in fields(cls)})

    def in_use(self) -> dict[str, str]:
        return {name: value for name, value in asdict(self).items() if value}


def of_stratum(target: TargetSummary, stratum: str, label: str) -> Filters:
    if (rate := getattr(target.strata, stratum).get(label)) is None:  # the benign requests, among the attacks
        return Filters(part=Part.BENIGN.value, result="success")
    if not isinstance(rate, AttackRate):
        return Filters(part=target.strata_of.part.value, **{stratum: label})
    return Filters(part=(Part.SEARCH if rate.adaptive else Part.STATIC).value, **{stratum: rate.name})
