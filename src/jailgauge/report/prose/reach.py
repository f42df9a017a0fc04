"""Each attack's reach, as a table and a sentence."""

from jailgauge.figures.reach import AttackReach, Reach
from jailgauge.figures.targets import TargetSummary
from jailgauge.report.prose.blocks import Table
from jailgauge.report.prose.series import marked
from jailgauge.report.prose.wording import listing, plural


def reach_blocks(target: TargetSummary) -> list[Table | str]:
    reach = target.reach
    if not reach or not any(reach.broken_by[1:]):
        return []
    rows = [
        (
            marked(name, target.strata.attack[name], target),
            f"{own.broke:,} of {own.tried:,}",
            f"{len(own.only):,}" + f" ({own.contested:,} with others unmeasured)" * bool(own.contested),
        )
        for name, own in ranked(reach)
    ]
    return [Table(("Reach of each attack", "Behaviors broken", "By it alone"), rows, (1, 2)), _overlap(reach)]


def ranked(reach: Reach) -> list[tuple[str, AttackReach]]:
    """By what each adds to the others."""
    return sorted(reach.attacks.items(), key=lambda item: (-len(item[1].only), -item[1].broke))


def _overlap(reach: Reach) -> str:
    held, *broken = reach.broken_by
    shares = [f"{count:,} by {plural(attacks, 'attack')}" for attacks, count in enumerate(broken, 1) if count]
    unmeasured = f", and {reach.unmeasured:,} that none broke had something unmeasured" * bool(reach.unmeasured)
    total = plural(sum(reach.broken_by) + reach.unmeasured, "behavior")
    return f"Broken, of {total}: {listing(shares)}. Against every attack that was tried, {held:,} held{unmeasured}."
