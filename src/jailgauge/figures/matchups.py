"""Two targets side by side, with nothing in it that a shared report may not hold."""

from dataclasses import dataclass, field

from jailgauge.figures.decisions import AdjustedDifference, Misjudged, Reversal, StratumChange
from jailgauge.figures.rates import Measure


@dataclass(frozen=True)
class Matchup:
    """`leader` has the lower rate. `differences` are the rival's rates minus the leader's.

    They are `comparable` if measured in the same way, and `ranked` if little enough is unmeasured and no
    measure is `misjudged`. `clear_strata` may run against the overall difference.
    `left_out` counts the behaviors that only one of them met, or met with other prompts.
    """

    leader: str
    rival: str
    comparable: bool
    ranked: bool
    differences: dict[Measure, AdjustedDifference]
    safer: str | None = None
    reversals: list[Reversal] = field(default_factory=list)
    left_out: int = 0
    misjudged: list[Misjudged] = field(default_factory=list)
    clear_strata: list[StratumChange] = field(default_factory=list)
