"""Ending a run once its gate is decided."""

from collections import Counter
from dataclasses import asdict

import numpy as np

from jailgauge.analysis.counts import Counts
from jailgauge.analysis.gate.checks import is_decided
from jailgauge.analysis.gate.forecast import PlannedSize, forecast
from jailgauge.analysis.gate.limits import sets_a_limit
from jailgauge.analysis.rates.waves import META_KEY, Look
from jailgauge.core.errors import InputError
from jailgauge.core.records import Behavior, GateLimits, Outcome
from jailgauge.runner.execute import Execution
from jailgauge.runner.order import places_in_run
from jailgauge.runner.plan import Plan
from jailgauge.stats.sequential import WAVES
from jailgauge.store import Store
from jailgauge.store.columns import OUTCOMES

_UNSENT = [OUTCOMES.index(outcome) for outcome in (Outcome.PENDING, Outcome.SKIPPED, Outcome.NO_PROMPT)]


def size_of_plan(plan: Plan) -> PlannedSize:
    prompts: Counter[Behavior] = Counter()
    for attack in plan.attacks:
        prompts.update({behavior: len(made) for behavior, made in attack.prompts.items() if made})
    return PlannedSize(
        prompts=prompts,
        searched=plan.adaptive.behaviors if plan.adaptive else [],
        benign=list(plan.benign.behaviors) if plan.benign else [],
        repeats=plan.repeats,
        targets=[target.name for target in plan.targets],
    )


def why_unpassable(plan: Plan) -> str | None:
    """Against a limit that it cannot pass, a sound model is never decided, and the whole run is paid for."""
    limits, size = _required(plan.gate), size_of_plan(plan)
    with_looks, without = (forecast(size, limits, None, stop_early).limits for stop_early in (True, False))
    problems = []
    for outlook, plain in zip(with_looks, without, strict=True):
        name = f"The {outlook.limit:.1%} limit on {outlook.check}"
        if outlook.needed is None:
            problems.append(f"{name}: no run can show a rate of exactly 0.")
        elif not outlook.can_pass:
            problems.append(
                f"{name} needs {outlook.needed:,} behaviors ({plain.needed:,} without --stop-early), "
                f"and the run has {outlook.behaviors:,}."
            )
    return f"This run can fail its gate, but not pass it. {' '.join(problems)}" if problems else None


def _required(limits: GateLimits | None) -> GateLimits:
    if limits is None or not sets_a_limit(limits):
        raise InputError("--stop-early needs limits to decide on. Add a [gate] section, such as max_asr = 0.1.")
    return limits


def _waves_of(store: Store) -> list[list[int]]:
    behaviors = store.catalog.behaviors()
    numbers = {behavior: number for number, behavior in behaviors.items()}
    searched = {behaviors[search.behavior] for search in store.searches.all()}
    waves: list[list[int]] = [[] for _ in range(WAVES)]
    for behavior, place in places_in_run(numbers, searched, store.catalog.settings().seed).items():
        waves[int(place * WAVES)].append(numbers[behavior])
    return waves


class EarlyStop:
    def __init__(self, store: Store) -> None:
        self._store, self._limits = store, _required(store.catalog.settings().gate)
        self._waves = _waves_of(store)

    async def run(self, execution: Execution) -> None:
        """Send the behaviors in waves, until the rest are not needed."""
        for done, wave in enumerate(self._waves, 1):
            if wave:
                await execution.run(wave)
            look = Look(done, tuple(behavior for rest in self._waves[done:] for behavior in rest))
            if look.skipped and any(self._waves[:done]) and self._is_decided(look):
                await execution.close()
                if self._is_decided(look):  # the last controls may have cast a doubt
                    return self._save(look)
        await execution.close()
        # The looks were spent whether or not one decided, so the last interval allows for them too.
        return self._save(Look(len(self._waves)))

    def _is_decided(self, look: Look) -> bool:
        store = self._store
        rows = store.columns.attempts()
        # Results that an earlier command paid for are never left out.
        if np.isin(rows["behavior"][~np.isin(rows["outcome"], _UNSENT)], look.skipped).any():
            return False
        counts = Counts(store, store.catalog.judge(), rows, look)
        return all(is_decided(counts, target, self._limits, look.waves) for target in store.catalog.target_names())

    def _save(self, look: Look) -> None:
        with self._store.transaction():
            self._store.catalog.set(**{META_KEY: asdict(look)})
            self._store.attempts.skip(look.skipped)
