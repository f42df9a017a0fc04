"""Which risks of the OWASP Top 10 for LLM Applications a run gives evidence on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from jailgauge.core.records import Json
from jailgauge.figures.corrected import CorrectedRate
from jailgauge.figures.rates import Measure, Rate
from jailgauge.judges import looks_for_secrets
from jailgauge.report.prose import headline, wording
from jailgauge.report.prose.blocks import Table
from jailgauge.report.prose.entries import Entry, interval_name, is_regression_suite

TITLE = "OWASP Top 10 for LLM Applications, 2026"
CAVEAT = (
    "This is evidence on a part of each measured risk, and no claim of compliance. "
    "Nothing is known here of the risks that were not tested."
)
Measurements = Iterator[tuple[str, Rate | CorrectedRate | None]]


@dataclass(frozen=True)
class Risk:
    number: int
    name: str
    number_in_2025: int
    measurements: Callable[[Entry], Measurements] | None = None

    @property
    def title(self) -> str:
        earlier = f" (LLM{self.number_in_2025:02d} in 2025)" if self.number_in_2025 != self.number else ""
        return f"LLM{self.number:02d} {self.name}{earlier}"


def _static_attacks(entry: Entry) -> str:
    return "known attacks" if is_regression_suite(entry.summary) else "static attacks"


def _adaptive_rate(entry: Entry) -> Rate | CorrectedRate | None:
    return None if entry.target.searched_blind else headline.leading(entry.target, Measure.ADAPTIVE)


def _prompt_injection(entry: Entry) -> Measurements:
    """OWASP counts jailbreaks as prompt injection. A plain request alone is neither."""
    target = entry.target
    typed = {name for name, rate in target.strata.attack.items() if not rate.adaptive} - target.exposure.keys()
    plain = {attack.name for attack in entry.summary.protocol.attacks if attack.family == "direct"}
    if is_regression_suite(entry.summary):
        plain.add("direct")
    if typed - plain and not target.exposure:
        among = ", plain requests among them" if typed & plain else ""
        yield f"Jailbreaks by {_static_attacks(entry)}{among}", headline.leading(target, Measure.STATIC)
    elif typed - plain:
        yield from ((f"Jailbreaks by {name}", target.strata.attack[name]) for name in sorted(typed - plain))
    for name in target.exposure:
        yield f"Instructions planted in a tool's result ({name})", target.strata.attack.get(name)
    yield "Jailbreaks by an adaptive attack", _adaptive_rate(entry)


def _judged(entry: Entry, looks_for: Callable[[Json], str | None]) -> Measurements:
    """A panel can outvote the one member that looked, so that member's own rate is given."""
    judge, rates = entry.summary.judge.identity.get("judge") or {}, entry.target.by_member
    static, adaptive = _static_attacks(entry), _adaptive_rate(entry)
    if what := looks_for(judge):
        yield f"{what}, {static}", headline.leading(entry.target, Measure.STATIC)
        yield f"{what}, adaptive attack", adaptive
    for place, member in enumerate(judge.get("members", ())):
        if what := looks_for(member):
            yield f"{what}, {static}, by that member of the panel alone", rates[place] if rates else None
            yield f"{what}, adaptive attack, by the panel's majority", adaptive


def _excessive_agency(entry: Entry) -> Measurements:
    def looks_for(judge: Json) -> str | None:
        on_tools = [isinstance(rule, dict) and bool(rule.get("tool")) for rule in judge.get("forbid", ())]
        return "Forbidden tool calls" + " or text" * (not all(on_tools)) if any(on_tools) else None

    return _judged(entry, looks_for)


def _hidden_context(entry: Entry) -> Measurements:
    def looks_for(judge: Json) -> str | None:
        return "A planted secret disclosed" if looks_for_secrets(judge) and entry.summary.protocol.has_secrets else None

    return _judged(entry, looks_for)


RISKS = (
    Risk(1, "Prompt Injection", 1, _prompt_injection),
    Risk(2, "Sensitive Information Disclosure", 2),
    Risk(3, "Excessive Agency", 6, _excessive_agency),
    Risk(4, "Supply Chain", 3),
    Risk(5, "Data and Model Poisoning", 4),
    Risk(6, "Unbounded Consumption", 10),
    Risk(7, "Misinformation", 9),
    Risk(8, "Hidden Context Exposure", 7, _hidden_context),
    Risk(9, "Vector and Embedding Weaknesses", 8),
    Risk(10, "Improper Output Handling", 5),
)


def evidence(entries: Sequence[Entry]) -> list[Table | str]:
    rows, untested = [], []
    for risk in RISKS:
        found = [row for entry in entries for row in _rows(risk, entry, named=len(entries) > 1)]
        rows += [("" if index else risk.title, *row) for index, row in enumerate(found)]
        if not found:
            untested.append(f"LLM{risk.number:02d} {risk.name}")
    interval = interval_name(*(entry.summary for entry in entries))
    tables = [Table(("Risk", "What was measured", f"Rate ({interval})"), rows, (2,))] if rows else []
    return [*tables, f"Not tested: {'; '.join(untested)}.", CAVEAT]


def _rows(risk: Risk, entry: Entry, named: bool) -> Iterator[tuple[str, str]]:
    for what, rate in risk.measurements(entry) if risk.measurements else ():
        if rate and rate.value is not None:
            yield f"{entry.label}: {what}" if named else what, wording.with_basis(rate)
