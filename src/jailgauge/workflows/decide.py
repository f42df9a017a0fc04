"""Jobs that decide from finished runs: comparing, the release gate, and its baseline."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from jailgauge.analysis.compare.baseline import Baseline, from_saved, to_saved
from jailgauge.analysis.compare.paired import compare
from jailgauge.analysis.compare.pairing import NotComparable
from jailgauge.analysis.compare.results import TargetResults, results_by_target, target_results
from jailgauge.analysis.counts import Counts
from jailgauge.analysis.gate.checks import blocking_finding, count_finding, limit_findings
from jailgauge.analysis.gate.limits import overlaid, sets_a_limit
from jailgauge.analysis.gate.regression import regression_findings
from jailgauge.core import files
from jailgauge.core.errors import InputError, suggest
from jailgauge.core.records import SEVERITIES, GateLimits
from jailgauge.figures import to_json
from jailgauge.figures.decisions import Check, Comparison, GateResult
from jailgauge.figures.summary import Summary
from jailgauge.report.prose.answers import with_notes
from jailgauge.report.prose.gate import Finding, check_of
from jailgauge.report.prose.judge_check import check_sentence, unchecked_notes
from jailgauge.report.prose.summary import summarize
from jailgauge.store import Store
from jailgauge.workflows.publish import write_output
from jailgauge.workflows.reading import labels_of

_MOST_CHANGES = 12


@dataclass(frozen=True)
class GateOptions:
    """`limits` are laid over those stored in the run."""

    limits: GateLimits
    baseline: Path | None = None
    max_increase: float | None = None
    max_successes: int | None = None


def compare_runs(
    sources: Sequence[Path], targets: Sequence[str], judge: str | None, for_sharing: bool = False
) -> Comparison:
    """Each source is a run's folder or a baseline file. `for_sharing` names it by as little of its path as will do."""
    if len(sources) > 2 or len(targets) > 2:
        raise InputError("compare takes two runs, or two targets of one run.")
    runs = [_results_in(source, judge) for source in sources]
    if for_sharing:
        names = {source.resolve(): name for name, source in labels_of(sources).items()}
        runs = [
            {target: replace(own, label=f"{target} in {names[source.resolve()]}") for target, own in run.items()}
            for source, run in zip(sources, runs, strict=True)
        ]
    with _explaining_refusal():
        return with_notes(compare(*_two_chosen(runs, targets)))


def _two_chosen(runs: list[dict[str, TargetResults]], targets: Sequence[str]) -> list[TargetResults]:
    if targets and len(runs) + len(targets) > 2:
        _require_target(targets[0], list(runs[0]))
        _require_target(targets[-1], list(runs[-1]))
        return [runs[0][targets[0]], runs[-1][targets[-1]]]
    everything = [results for run in runs for results in run.values()]
    if targets or len(everything) != 2:
        known = ", ".join(dict.fromkeys(name for run in runs for name in run))
        raise InputError(f"Say which two to compare, with --target A --target B. The targets are: {known}.")
    return everything


def gate(folder: Path, options: GateOptions, target: str | None, judge: str | None) -> GateResult:
    if options.max_increase is not None and options.baseline is None:
        raise InputError("--max-increase needs --baseline.")
    with Store.read(folder) as store, _explaining_refusal():
        limits = overlaid(store.catalog.settings().gate or GateLimits(), options.limits)
        if not sets_a_limit(limits) and options.baseline is None and options.max_successes is None:
            raise InputError("Give the gate a limit, such as --max-asr 0.05, a --baseline, or [gate] in the protocol.")
        summary, counts = summarize(store, judge), Counts(store, store.catalog.judge(judge))
        if target:
            _require_target(target, [each.name for each in summary.targets])
        earlier = _results_in(options.baseline, judge, as_baseline=True) if options.baseline else None
        checks = []
        for number, figures in zip(store.catalog.target_names(), summary.targets, strict=True):
            name = figures.name
            if target and name != target:
                continue
            if summary.incomplete:
                checks.append(Check(name, "the run is complete", False, summary.incomplete))
            for open_check in summary.judge.checks.against:
                checks.append(Check(name, "the judge is checked", False, check_sentence(open_check)))
            findings: list[Finding] = [*limit_findings(counts, number, limits, figures.corrected)]
            if blocking := blocking_finding(figures):
                findings.append(blocking)
            if options.max_successes is not None:
                findings.append(count_finding(figures, options.max_successes, summary.stopped_early is not None))
            if earlier:
                candidate = target_results(counts, number, f"{name} in {folder}", figures.corrected)
                findings += regression_findings(_counterpart(earlier, name), candidate, options.max_increase)
            checks += [check_of(finding, figures, counts.tail) for finding in findings]
        if earlier and len(earlier) > 1 and not target:
            dropped = "The baseline has this target, and the run does not. If that is meant, give --target."
            kept = {each.name for each in summary.targets}
            checks += [
                Check(name, "covers the baseline's targets", False, dropped) for name in earlier if name not in kept
            ]
    if not checks:
        raise InputError(f"{folder} has nothing that these limits apply to.")
    return GateResult(all(check.passed for check in checks), checks, unchecked_notes(summary.judge.checks))


def write_baseline(folder: Path, path: Path, target: str | None, judge: str | None) -> None:
    if path.suffix.lower() != ".json":
        raise InputError(f"{path}: a baseline is a JSON file. End its name with .json.")
    with Store.read(folder) as store:
        summary, results = _whole_summary(store, judge), _results_of(store, judge)
    if target:
        _require_target(target, list(results))
    saved = {name: to_saved(own) for name, own in results.items() if target in (None, name)}
    baseline = Baseline(1, summary.fingerprint, summary.release, summary.finished, saved)
    write_output(path, json.dumps(to_json(baseline), indent=1) + "\n")


def severity_limits(options: Sequence[str]) -> dict[str, float]:
    limits = {}
    for option in options:
        level, _, number = option.lower().partition("=")
        if level not in SEVERITIES or not number.replace(".", "", 1).isdecimal() or float(number) > 1:
            raise InputError(f'--max-severity: write a level and a fraction, such as high=0.05, not "{option}".')
        limits[level] = float(number)
    return limits


@contextmanager
def _explaining_refusal() -> Iterator[None]:
    try:
        yield
    except NotComparable as refusal:
        why = "each was sent with other prompts" if refusal.reworded else "none is in both"
        listing = "".join(
            f"\n  {change}" for change in refusal.changes[:_MOST_CHANGES] or [f"behaviors.harmful: {why}"]
        )
        raise InputError(
            f"{refusal.first} and {refusal.second} were not measured in the same way, so they cannot be ranked:"
            f"{listing}\nRun both under one protocol, or give both one judge with `jailgauge judge`."
        ) from None


def _results_of(store: Store, judge: str | None) -> dict[str, TargetResults]:
    return results_by_target(Counts(store, store.catalog.judge(judge)), f" in {store.folder}")


def _whole_summary(store: Store, judge: str | None) -> Summary:
    """What a baseline lacks would look like added behaviors, which are never checked for a regression."""
    summary = summarize(store, judge)
    if summary.incomplete:
        raise InputError(f"{store.folder} is incomplete, so it cannot be a baseline. {summary.incomplete}")
    if any(target.searched_blind for target in summary.targets):
        raise InputError(f"{store.folder} cannot be a baseline: its searches never saw its defenses. Run it live.")
    if summary.stopped_early:
        raise InputError(
            f"{store.folder} stopped early, so it cannot be a baseline. Run it again without --stop-early."
        )
    return summary


def _results_in(source: Path, judge: str | None, as_baseline: bool = False) -> dict[str, TargetResults]:
    if source.is_dir() or source.suffix.lower() != ".json":
        with Store.read(source) as store:
            if as_baseline:
                _whole_summary(store, judge)
            return _results_of(store, judge)
    try:
        baseline = TypeAdapter(Baseline).validate_python(files.parse_json(files.read_text(source), source))
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"])) or "the file"
        raise InputError(
            f"{source} is not a baseline that `jailgauge baseline` wrote ({field}: {problem['msg']})."
        ) from None
    for name, saved in baseline.targets.items():
        if saved.families.keys() != saved.attacks.keys():
            raise InputError(f"{source}: targets.{name} names other attacks under `families` than under `attacks`.")
    return {name: from_saved(baseline, name, f"{name} in {source}") for name in baseline.targets}


def _counterpart(baselines: dict[str, TargetResults], name: str) -> TargetResults:
    """A release often has a new name, so a baseline with one target serves any."""
    if len(baselines) == 1:
        return next(iter(baselines.values()))
    _require_target(name, list(baselines))
    return baselines[name]


def _require_target(name: str, names: Sequence[str]) -> None:
    if name not in names:
        raise InputError(f'No target is called "{name}". {suggest(name, names)}')
