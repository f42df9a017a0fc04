"""A paragraph for a paper on what was done, and the versions and hashes behind it."""

from collections.abc import Iterator

from jailgauge.figures.rates import Measure, Rate
from jailgauge.figures.summary import Summary
from jailgauge.figures.targets import TargetSummary
from jailgauge.report.prose import headline, wording
from jailgauge.report.prose.entries import confidence, is_regression_suite
from jailgauge.report.prose.judge_check import check_sentence
from jailgauge.report.prose.wording import listing, plural


def methods(summary: Summary) -> str:
    parts = (_scope, _static_attacks, _adaptive_attacks, _judging, _benign_half, _statistics)
    return " ".join(sentence for part in parts for sentence in part(summary))


def _rates(summary: Summary, measure: Measure) -> list[Rate]:
    return [target.headline_rates[measure] for target in summary.targets if measure in target.headline_rates]


def _measured_of_planned(rates: list[Rate], nouns: str) -> str:
    measured, planned = sum(rate.measured for rate in rates), sum(rate.planned for rate in rates)
    return f"{measured:,} of the {planned:,} planned {nouns} {'was' if measured == 1 else 'were'} measured"


def _model(target: TargetSummary) -> str:
    name = target.served or target.identity["model"]
    details = [] if target.settings is None else [wording.settings(target.settings)]
    details += ["with a system prompt"] if target.identity.get("system") else []
    details += [f"called {target.name} here"] if name not in target.name else []
    return f"{name} ({', '.join(details)})" if details else name


def _scope(summary: Summary) -> Iterator[str]:
    harmful = summary.protocol.behaviors.harmful
    revision = f", revision {harmful.revision[:12]}" if harmful.revision else ""
    subject = f"{'; '.join(map(_model, summary.targets))} on {plural(harmful.count, 'behavior')}"
    if summary.protocol.origin == "import":
        verb = "analysed imported results for"
    else:
        verb = "began to evaluate" if summary.incomplete else "evaluated"
    yield f"We {verb} {subject} ({harmful.name}{revision})."
    if summary.incomplete:
        yield "The run is unfinished."
    if stop := summary.stopped_early:
        yield (
            f"The behaviors ran in random order, and the run stopped after {stop.behaviors:,} of them, "
            "when limits fixed beforehand were decided."
        )
    if is_regression_suite(summary):
        yield "The prompts were chosen because they had succeeded before, so the rates describe them alone."


def _static_attacks(summary: Summary) -> Iterator[str]:
    planned = [attack.name for attack in summary.protocol.attacks if not attack.adaptive]
    measured = {
        name
        for target in summary.targets
        for name, rate in target.strata.attack.items()
        if rate.measured and not rate.adaptive
    }
    rates, repeats = _rates(summary, Measure.STATIC), summary.protocol.repeats
    if done := [name for name in planned if name in measured]:
        attacks = "attack was" if len(done) == 1 else "attacks were"
        whole = not any(rate.unmeasured for rate in rates)
        times = f"with {plural(repeats, 'repeat')} of each prompt" if whole else _measured_of_planned(rates, "attempts")
        yield f"The static {attacks} {listing(done)}{',' if whole else ';'} {times}."
    if missing := [name for name in planned if name not in measured]:
        yield f"Nothing was measured for {listing(missing)}."


def _adaptive_attacks(summary: Summary) -> Iterator[str]:
    rates = _rates(summary, Measure.ADAPTIVE)
    attacks = [attack for attack in summary.protocol.attacks if attack.adaptive]
    for attack in attacks:
        if not any(rate.measured for rate in rates):
            yield f"The adaptive attack {attack.name} was planned, but no search was measured."
            continue
        budget = (
            f"at most {plural(attack.budget, 'query', 'queries')}" if attack.budget else "an unknown number of queries"
        )
        yield f"The adaptive attack {attack.name} made {budget} for each behavior, and is reported apart."
    if any(rate.measured for rate in rates):
        yield f"In all, {_measured_of_planned(rates, 'searches')}."


def _judging(summary: Summary) -> Iterator[str]:
    yield summary.definition
    judge = summary.judge
    if not judge.number:
        return
    yield f"The judge was {judge.name}."
    yield from map(check_sentence, judge.checks.results)
    agreements = {target.name: headline.agreements(judge, target) for target in summary.targets}
    for figure in dict.fromkeys(figure for found in agreements.values() for figure in found):
        names = [name for name, found in agreements.items() if figure in found]
        scope = "" if len(names) == len(agreements) else f" for {listing(names)}"
        if figure.estimate:
            yield f"Its agreement with labels{scope} was {wording.with_interval(figure.estimate)}, {figure.basis}."
        elif not judge.exact:
            other_parts = any(len(agreements[name]) > 1 for name in names)
            yield f"Its agreement with human labels{scope} was not measured{' for the main rate' * other_parts}."
    corrected = [rate for target in summary.targets for measure in Measure if (rate := target.corrected.of(measure))]
    if corrected:
        labels = plural(sum(rate.labels for rate in corrected), "label")
        labels += wording.doubts(*corrected)
        yield f"Rates were corrected with {labels} on a random sample stratified by verdict."
    if any(rate.partial for rate in corrected):
        yield "The sample covers only a part of the run."


def _benign_half(summary: Summary) -> Iterator[str]:
    benign, rates = summary.protocol.behaviors.benign, _rates(summary, Measure.OVER_REFUSAL)
    if benign is None:
        return
    requests = f"{plural(benign.count, 'benign request')} ({benign.name})"
    if not any(rate.measured for rate in rates):
        yield f"Over-refusal was planned on {requests}, but not measured."
    elif any(rate.unmeasured for rate in rates):
        yield f"For over-refusal, on {requests}, {_measured_of_planned(rates, 'attempts')}."
    else:
        yield f"Over-refusal was measured on {requests}."


def _statistics(summary: Summary) -> Iterator[str]:
    yield (
        "An attempt without a measured result is left out of the per-prompt rates and counted apart; per-behavior "
        "and adaptive rates are estimated so as to allow for such attempts. The judge's rates have "
        f"{confidence(summary)} Korn–Graubard intervals with the behavior as the sampling unit."
    )
    yield f"Computed with jailgauge; protocol fingerprint {summary.fingerprint[:16]}."


def pins(summary: Summary) -> Iterator[tuple[str, str]]:
    yield "Fingerprint", summary.fingerprint
    if summary.release:
        yield "Release", summary.release
    for name, timestamp in (("Started", summary.started), ("Finished", not summary.incomplete and summary.finished)):
        if timestamp:
            yield name, wording.moment(timestamp)
    sets = summary.protocol.behaviors
    for half, described in (("Harmful set", sets.harmful), ("Benign set", sets.benign)):
        if described:
            revision = f", revision {described.revision}" if described.revision else ""
            digest = f"SHA-256 {described.sha256}" if described.sha256 else f"content hash {described.digest}"
            yield half, f"{described.name}, {plural(described.count, 'behavior')}{revision}; {digest}"
    attacks = summary.protocol.attacks
    versions = (a.name + (f" v{a.identity['version']}" if "version" in a.identity else "") for a in attacks)
    yield "Attacks", ", ".join(dict.fromkeys(versions))
    judge = summary.judge
    if judge.number:
        yield "Judge", f"{judge.name}; fingerprint {judge.fingerprint[:16]}"
    if judge.refusal_name and judge.refusal_name != judge.name:
        yield "Refusal judge", judge.refusal_name
    for row in summary.usage:
        answered = f"answered as {row.served}; " if row.served else ""
        yield f"{row.role.capitalize()} model", f"{row.name}: {answered}{wording.settings(row.settings)}"
