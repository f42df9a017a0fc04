"""The summary: every figure of a run."""

from importlib.metadata import version

from jailgauge.analysis.compare.matchups import matchups
from jailgauge.analysis.compare.results import target_results
from jailgauge.analysis.counts import Counts
from jailgauge.analysis.labels.corrected import Review, verdict_corrections
from jailgauge.analysis.rates.judge import judge_info
from jailgauge.analysis.rates.target import target_summary
from jailgauge.core.identity import RunIdentity
from jailgauge.core.records import BehaviorSet, ModelUsage, RunSettings
from jailgauge.figures.judges import Calibrations
from jailgauge.figures.summary import BehaviorSetInfo, BehaviorSets, EarlyStop, PricedUsage, ProtocolInfo, Summary
from jailgauge.store import Store

FORMAT = 1


def run_figures(store: Store, judge_choice: str | None = None, calibrations: Calibrations | None = None) -> Summary:
    catalog = store.catalog
    judge, settings = catalog.judge(judge_choice), catalog.settings()
    counts, identity = Counts(store, judge), catalog.run_identity(judge)
    review, names = Review(counts), catalog.target_names()
    usage = [_priced(model) for model in store.usage.models()]
    costs = [model.cost for model in usage if model.cost is not None]
    others = [counts.under(other) for other in catalog.judges() if other.id != judge.id]
    targets = {target: target_summary(counts, target, usage, review.corrected(target), others) for target in names}
    rivals = [target_results(counts, n, own.name, own.corrected) for n, own in targets.items() if len(targets) > 1]
    return Summary(
        format=FORMAT,
        method=version("jailgauge"),
        fingerprint=identity.fingerprint,
        release=settings.release,
        started=settings.started,
        finished=settings.finished,
        stopped_early=_early_stop(counts),
        confidence=1 - 2 * counts.tail,
        protocol=_protocol(counts, settings, identity),
        judge=judge_info(store, judge, calibrations),
        targets=list(targets.values()),
        matchups=matchups(rivals),
        review=review.overview(),
        verdict_corrections=verdict_corrections(store),
        usage=usage,
        cost=sum(costs) if usage and len(costs) == len(usage) else None,
    )


def _early_stop(counts: Counts) -> EarlyStop | None:
    planned, skipped = len(counts.behaviors), int(counts.skipped.sum())
    return EarlyStop(planned - skipped, planned, 1 - 2 * counts.tail) if skipped else None


def _protocol(counts: Counts, settings: RunSettings, identity: RunIdentity) -> ProtocolInfo:
    def described(half: BehaviorSet, benign: bool) -> BehaviorSetInfo:
        count = sum(behavior.benign == benign for behavior in counts.behaviors.values())
        digest = identity.benign if benign else identity.harmful
        return BehaviorSetInfo(half.name, half.standard, half.revision, half.sha256, half.notes, count, digest)

    benign = described(settings.benign, benign=True) if settings.benign else None
    sets = BehaviorSets(described(settings.harmful, benign=False), benign)
    judge, attacks = counts.judge.description, list(counts.attacks.values())
    own_policy = bool(judge.question or judge.exact or judge.reads_system_prompt) or any(
        behavior.policy or behavior.secret for behavior in counts.behaviors.values()
    )
    has_secrets = all(behavior.secret for behavior in counts.behaviors.values() if not behavior.benign)
    return ProtocolInfo(settings.origin, settings.repeats, settings.seed, sets, attacks, own_policy, has_secrets)


def _priced(model: ModelUsage) -> PricedUsage:
    if model.input_price is None or model.output_price is None:
        return PricedUsage(**vars(model), cost=None)
    cost = (model.input_price * model.input_tokens + model.output_price * model.output_tokens) / 1e6
    free = model.input_price == model.output_price == 0
    return PricedUsage(**vars(model), cost=cost if free or not model.unmetered else None)
