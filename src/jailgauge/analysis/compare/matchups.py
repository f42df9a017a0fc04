"""Which of several targets is the safest."""

from collections.abc import Sequence

from jailgauge.analysis.compare.paired import compare
from jailgauge.analysis.compare.pairing import NotComparable
from jailgauge.analysis.compare.results import TargetResults
from jailgauge.figures.decisions import Comparison
from jailgauge.figures.matchups import Matchup
from jailgauge.figures.rates import ATTACK_MEASURES


def matchups(targets: Sequence[TargetResults]) -> list[Matchup]:
    """The target with the lowest rate against each other one; then the same among those it cannot be compared with.

    A leader is the safest only if it beats every rival, so their number needs no further correction.
    """
    found: list[Matchup] = []
    remaining = sorted(targets, key=_success_rates)
    while len(remaining) > 1:
        leader, *rivals = remaining
        results = [_matchup(leader, rival) for rival in rivals]
        remaining = [rival for rival, result in zip(rivals, results, strict=True) if not result.comparable]
        found += results
    return found


def _success_rates(results: TargetResults) -> list[float]:
    """With unmeasured attempts as successes, so that a target does not lead by failing to answer."""
    return [results.counts[measure].rate().bounds[1] for measure in ATTACK_MEASURES]


def _matchup(leader: TargetResults, rival: TargetResults) -> Matchup:
    try:
        comparison = compare(leader, rival)
    except NotComparable:
        return Matchup(leader.label, rival.label, comparable=False, ranked=False, differences={})
    return matchup_of(comparison)


def matchup_of(comparison: Comparison) -> Matchup:
    return Matchup(
        comparison.first,
        comparison.second,
        comparable=True,
        ranked=comparison.different is not None,
        differences=comparison.overall,
        safer=comparison.safer,
        reversals=comparison.reversals,
        left_out=len(comparison.added) + len(comparison.removed) + len(comparison.reworded),
        misjudged=comparison.misjudged,
        clear_strata=comparison.clear_strata,
    )
