"""A paragraph for a paper on what was done, and the versions and hashes behind it."""

from collections.abc import Iterator

from jailgauge.figures.rates import Measure
from jailgauge.figures.summary import Summary
from jailgauge.figures.targets import TargetSummary
from jailgauge.report.prose import headline, wording
from jailgauge.report.prose.defenses import methods_sentences
from jailgauge.report.prose.entries import confidence, is_regression_suite
from jailgauge.report.prose.judge_check import check_sentence
from jailgauge.report.prose.wording import listing, plural, verb


def methods(summary: Summary) -> str:
    parts = (_scope, _design, methods_sentences, _gaps, _judging, _statistics)
    return " ".join(sentence for part in parts for sentence in part(summary))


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
        did = "analysed imported results for"
    else:
        did = "began to evaluate" if summary.incomplete else "evaluated"
    yield f"We {did} {subject} ({harmful.name}{revision})."
    if summary.incomplete:
        yield "The run is unfinished."
    if stop := summary.stopped_early:
        yield (
            f"The behaviors ran in random order, and the run stopped early, after {stop.behaviors:,} of them, "
            "when limits fixed beforehand were decided."
        )
    if is_regression_suite(summary):
        yield wording.SUITE_CAVEAT


def _design(summary: Summary) -> Iterator[str]:
    protocol = summary.protocol
    if static := [attack.name for attack in protocol.attacks if not attack.adaptive]:
        attacks = f"{plural(len(static), 'static attack')} ({listing(static)})"
        yield f"The design was {attacks}, and {plural(protocol.repeats, 'repeat')} of each prompt."
    kind = "search" if any(target.searched_blind for target in summary.targets) else "adaptive attack"
    for attack in protocol.attacks:
        if attack.adaptive:
            budget = plural(attack.budget, "query") if attack.budget else "an unknown number of queries"
            yield f"The {kind} {attack.name} was allowed {budget} for each behavior, and is reported apart."
    if benign := protocol.behaviors.benign:
        yield f"The design for over-refusal was {plural(benign.count, 'benign request')} ({benign.name})."


def _gaps(summary: Summary) -> Iterator[str]:
    for measure, trial in wording.TRIALS.items():
        rates = [target.headline_rates[measure] for target in summary.targets if measure in target.headline_rates]
        measured, planned = sum(rate.measured for rate in rates), sum(rate.planned for rate in rates)
        if measured < planned:
            yield f"Of {plural(planned, trial)} planned, {measured:,} {verb(measured, 'were')} measured."
    attacks = [rate for target in summary.targets for rate in target.strata.attack.values()]
    reached = {(rate.name, rate.adaptive) for rate in attacks if rate.measured}
    if missing := [attack.name for attack in summary.protocol.attacks if (attack.name, attack.adaptive) not in reached]:
        yield f"Nothing was measured for {listing(missing)}."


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
    written = f"run written by {listing(summary.versions)}; " if set(summary.versions) - {summary.method} else ""
    yield "jailgauge", f"{written}figures by {summary.method}" if written else summary.method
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
