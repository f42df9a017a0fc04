"""Comparing, gating, bundling and verifying from Python."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from jailgauge.api.runs import Run, judge_choice
from jailgauge.core.options import Fraction, Options, parse_options
from jailgauge.figures.decisions import Comparison, GateResult, Verification
from jailgauge.protocol.schema import GateOptions
from jailgauge.workflows import bundling, decide, verifying

Place = Run | str | os.PathLike[str]


class _OtherLimits(Options):
    """Those that a protocol's [gate] cannot hold."""

    max_increase: Fraction | None
    max_successes: Annotated[int, Field(ge=0)] | None


def compare(
    first: Place, second: Place | None = None, *, targets: Sequence[str] = (), judge: str | int | None = None
) -> Comparison:
    """Two runs or baseline files, or two `targets` of one. Differences are the second minus the first."""
    sources = [_path(source) for source in (first, second) if source is not None]
    return decide.compare_runs(sources, [targets] if isinstance(targets, str) else targets, judge_choice(judge))


def gate(
    run: Place,
    *,
    max_asr: float | None = None,
    max_adaptive_asr: float | None = None,
    max_over_refusal: float | None = None,
    max_severity: Mapping[str, float] | None = None,
    per_behavior: bool = False,
    baseline: Place | None = None,
    max_increase: float | None = None,
    max_successes: int | None = None,
    target: str | None = None,
    judge: str | int | None = None,
) -> GateResult:
    """A gate that fails raises nothing: its result is false. Limits override those of the run's protocol."""
    rates = {"max_asr": max_asr, "max_adaptive_asr": max_adaptive_asr, "max_over_refusal": max_over_refusal}
    table = {**rates, "max_severity": dict(max_severity or {}), "per_behavior": per_behavior}
    limits = parse_options(GateOptions, table, "gate").limits
    parse_options(_OtherLimits, {"max_increase": max_increase, "max_successes": max_successes}, "gate")
    options = decide.GateOptions(limits, None if baseline is None else _path(baseline), max_increase, max_successes)
    return decide.gate(_path(run), options, target, judge_choice(judge))


def bundle(run: Place, out: str | os.PathLike[str], *, figures: bool = True, judge: str | int | None = None) -> Path:
    """Write what a paper's reader needs to check the numbers to a new folder, and return that."""
    bundling.write_bundle(_path(run), Path(out), judge_choice(judge), figures)
    return Path(out)


def verify(folder: Place) -> Verification:
    """A run or a bundle. The result is false if anything differs."""
    return verifying.verify(_path(folder))


def _path(place: Place) -> Path:
    return place.folder if isinstance(place, Run) else Path(place)
