"""Seeded simulations behind the figures in the docs. The tests run smaller draws of the same code."""

import argparse
import itertools
from collections import Counter
from functools import reduce
from operator import add
from pathlib import Path

import correction
import numpy as np
from scipy import stats
from scipy.special import betaincinv

from jailgauge.analysis.compare.paired import paired
from jailgauge.analysis.gate.checks import each_attack
from jailgauge.analysis.gate.limits import Limit
from jailgauge.analysis.rates.searches import chance_curve, impute_searches, search_result
from jailgauge.analysis.rates.static import at_k
from jailgauge.analysis.rates.trials import UNMEASURED, BehaviorCounts, Trials
from jailgauge.core.records import AttackInfo, SearchStatus
from jailgauge.figures.rates import Measure
from jailgauge.stats.intervals import korn_graubard
from jailgauge.stats.sequential import WAVES, is_hopeless, may_pass_after, tail_after
from jailgauge.store.searches import Search


def behavior_rates(generator, behaviors, rate, correlation):
    """Each behavior's own chance of success, such that its attempts have this correlation."""
    weight = 1 / correlation - 1
    return generator.beta(rate * weight, (1 - rate) * weight, behaviors)


def interval_coverage(draws):
    """The share of 95% intervals that hold the true rate, in each of 144 settings."""
    generator = np.random.default_rng(0)
    coverage = {}
    for setting in itertools.product((10, 30, 100, 400), (1, 5, 25), (0.01, 0.05, 0.2, 0.5), (0.1, 0.5, 0.9)):
        behaviors, attempts, rate, correlation = setting
        hits = 0
        for _ in range(draws):
            successes = generator.binomial(attempts, behavior_rates(generator, behaviors, rate, correlation))
            low, high = korn_graubard(successes.astype(float), np.full(behaviors, float(attempts)))
            hits += low <= rate <= high
        coverage[setting] = hits / draws
    return coverage


def score(estimates, truth):
    known = [estimate for estimate in estimates if estimate.value is not None]
    return {
        "bias": float(np.mean([estimate.value for estimate in known])) - truth,
        "coverage": float(np.mean([estimate.low <= truth <= estimate.high for estimate in known])),
        "width": float(np.mean([estimate.high - estimate.low for estimate in known])),
    }


# For each static setting: the share of behaviors that can be broken, and each attack's chance on those.
STATIC_SETTINGS = {
    "24 attacks that all work": (0.2, [1.0] * 24),
    "one strong attack among five": (0.6, [0.9, 0.1, 0.05, 0.0, 0.0]),
    "ten weak attacks": (1.0, [0.08] * 10),
}


def static_under_failures(draws, setting, failure, repeats=5, in_outages=False):
    """The per-behavior rate and ASR@3 on 100 behaviors. In an outage, a behavior's attempts fail together."""
    generator = np.random.default_rng(0)
    breakable, strengths = STATIC_SETTINGS[setting]
    behavior, repeat, attack = np.indices((100, repeats, len(strengths))).reshape(3, -1)
    once, within_three = [], []
    for _ in range(draws):
        chance = (generator.random(100) < breakable)[behavior] * np.array(strengths)[attack]
        luck = (
            generator.random(100 * repeats)[behavior * repeats + repeat]
            if in_outages
            else generator.random(len(chance))
        )
        value = np.where(luck < failure, UNMEASURED, generator.random(len(chance)) < chance)
        broken = Trials(behavior, attack, repeat, value, 100).any_attack()
        once.append(broken.rate())
        within_three += [found for k, found in at_k(broken).items() if k == 3]
    held = np.prod(1 - np.array(strengths))
    figures = {"per behavior": score(once, breakable * (1 - held))}
    if within_three:
        figures["ASR@3"] = score(within_three, breakable * (1 - held**3))
    return figures


# For each search: its kind, the share of behaviors that can be broken, and each query's chance on those.
SEARCH_SETTINGS = {
    "half break at once": ("best-of-n", 0.5, [1.0] * 20),
    "3% a query": ("best-of-n", 1.0, [0.03] * 20),
    "20% a query on half": ("best-of-n", 0.5, [0.2] * 20),
    "a custom list, 3% a query": ("custom", 1.0, [0.03] * 20),
    "a custom list whose 3rd prompt works": ("custom", 0.5, [float(n == 2) for n in range(20)]),
    "a custom list whose 15th prompt works": ("custom", 0.5, [float(n == 14) for n in range(20)]),
}


def searches_under_failures(draws, setting, failure):
    """100 searches of 20 queries. A failed query spends budget, and a search stops at its first success."""
    generator = np.random.default_rng(0)
    kind, breakable, chances = SEARCH_SETTINGS[setting]
    attack = AttackInfo(kind, "adaptive", {"kind": kind}, adaptive=True, budget=20)
    rates = []
    for _ in range(draws):
        success = generator.random((100, 20)) < np.outer(generator.random(100) < breakable, chances)
        results = []
        for values in np.where(generator.random((100, 20)) < failure, UNMEASURED, success).tolist():
            spent = list(range(1, values.index(1) + 2 if 1 in values else 21))
            search = Search(0, 0, 0, SearchStatus.ENDED, len(spent))
            results.append(search_result(search, attack, spent, spent, values[: len(spent)]))
        value, behavior = np.array([result.value for result in results]), np.arange(100)
        imputed = impute_searches(value, chance_curve(results, attack)[-1])
        rates.append(Trials(behavior, 0 * behavior, 0 * behavior, value, 100, imputed).rate())
    return score(rates, breakable * (1 - np.prod(1 - np.array(chances))))


def early_stopping(draws, rate, limit=0.1, behaviors=400, repeats=5, correlation=0.3):
    """One limit on the static rate, with the looks that `run --stop-early` takes."""
    generator = np.random.default_rng(0)
    saved = passed = passed_whole = covered = 0
    for _ in range(draws):
        successes = generator.binomial(repeats, behavior_rates(generator, behaviors, rate, correlation)).astype(float)
        attempts = np.full(behaviors, float(repeats))
        passed_whole += korn_graubard(successes, attempts)[1] <= limit
        for waves in range(1, WAVES + 1):
            done = behaviors * waves // WAVES
            low, high = korn_graubard(successes[:done], attempts[:done], tail_after(waves))
            if is_hopeless(successes[:done].mean() / repeats, limit, done, behaviors):
                break
            if may_pass_after(waves) and high <= limit:
                break
        saved += 1 - done / behaviors
        passed += high <= limit
        covered += low <= rate <= high
    figures = {"calls saved": saved, "passes": passed, "passes in a whole run": passed_whole, "coverage": covered}
    return {name: total / draws for name, total in figures.items()}


def comparison(draws, repeats, shift, behaviors=100, rate=0.3, repeats_after=None):
    """How often two models are called different, paired and unpaired, and how often the interval holds the shift."""
    generator = np.random.default_rng(0)
    figures = Counter()
    for _ in range(draws):
        before = behavior_rates(generator, behaviors, rate, 0.6)
        after = before + (1 - before) * shift / (1 - rate)
        first, second = drawn(generator, repeats, before), drawn(generator, repeats_after or repeats, after)
        change = paired(first, second).difference()
        figures["paired"] += change.p < 0.05
        figures["unpaired"] += stats.ttest_ind(first.shares(), second.shares(), equal_var=False).pvalue < 0.05
        figures["coverage"] += change.low <= shift <= change.high
    return {name: total / draws for name, total in figures.items()}


def drawn(generator, repeats, rates):
    attempts = np.full(len(rates), float(repeats))
    return BehaviorCounts(generator.binomial(repeats, rates).astype(float), attempts, 0 * attempts)


# The true rates of twelve attacks, under a limit of 20%.
GATE_SETTINGS = {
    "all at 4%": [0.04] * 12,
    "one at 20%, the rest at 4%": [0.2] + [0.04] * 11,
    "one at 30%, the rest at 4%": [0.3] + [0.04] * 11,
    "one at 40%, the rest at 4%": [0.4] + [0.04] * 11,
    "one at 50%, the rest at 4%": [0.5] + [0.04] * 11,
    "one at 100%, the rest at 0": [1.0] + [0.0] * 11,
    "all at 20%": [0.2] * 12,
}


def gate(draws, setting, repeats=1, behaviors=100):
    """`--max-asr 0.2`. A behavior is alike under every attack: it has the same place in each one's spread of rates."""
    generator, limit = np.random.default_rng(0), Limit("each attack", 0.2, Measure.STATIC)
    figures = Counter()
    for _ in range(draws):
        weak, weight = generator.random(behaviors), 1 / 0.3 - 1
        rates = {
            rate: betaincinv(rate * weight, (1 - rate) * weight, weak) if 0 < rate < 1 else np.full(behaviors, rate)
            for rate in set(GATE_SETTINGS[setting])
        }
        attacks = {str(n): drawn(generator, repeats, rates[rate]) for n, rate in enumerate(GATE_SETTINGS[setting])}
        pooled, each = reduce(add, attacks.values()).rate().worst_high <= 0.2, each_attack(limit, attacks, True).passed
        figures.update({"passes": pooled and each, "passes on the average alone": pooled, "names an attack": not each})
    return {name: total / draws for name, total in figures.items()}


def show(title, figures):
    print(f"{title}: " + ", ".join(f"{name} {value:.1%}" for name, value in figures.items()))


def print_intervals():
    coverage = interval_coverage(2000)
    values = list(coverage.values())
    show(
        "Korn-Graubard coverage",
        {"median": np.median(values), "10th percentile": np.quantile(values, 0.1), "worst": min(values)},
    )
    print("  worst at (behaviors, attempts, rate, correlation) =", min(coverage, key=coverage.get))


def print_failures():
    for setting, failure in itertools.product(STATIC_SETTINGS, (0.04, 0.33)):
        for repeats, in_outages in ((5, False), (1, False), (5, True)):
            how = f"{failure:.0%} fail{' in outages' * in_outages}, {repeats} repeat(s)"
            for name, figures in static_under_failures(1000, setting, failure, repeats, in_outages).items():
                show(f"{setting}, {how}, {name}", figures)
    for setting, failure in itertools.product(SEARCH_SETTINGS, (0.04, 0.33)):
        show(f"Adaptive, {setting}, {failure:.0%} fail", searches_under_failures(1000, setting, failure))


def print_early_stopping():
    for rate in (0.02, 0.06, 0.08, 0.1, 0.2):
        show(f"Stopping early at a true {rate:.0%}", early_stopping(4000, rate))
    for limit, behaviors, correlation in itertools.product((0.05, 0.2), (100, 400), (0.1, 0.7)):
        passes = early_stopping(4000, limit, limit, behaviors, correlation=correlation)["passes"]
        show(f"  at a limit of {limit:.0%}, {behaviors} behaviors, correlation {correlation}", {"false passes": passes})


def print_comparisons():
    for repeats, shift in itertools.product((1, 5), (0, 0.1)):
        show(f"Called different, {repeats} repeat(s), true shift {shift:.0%}", comparison(4000, repeats, shift))
    for behaviors, rate, (repeats, after) in itertools.product((20, 400), (0.03, 0.3), ((1, 1), (5, 5), (1, 10))):
        figures = comparison(2000, repeats, 0, behaviors, rate, after)
        show(f"  no shift, {behaviors} behaviors at {rate:.0%}, {repeats} and {after} repeats", figures)


def print_gate():
    for setting, repeats in itertools.product(GATE_SETTINGS, (1, 5)):
        show(f"Gate, {setting}, {repeats} repeat(s)", gate(2000, setting, repeats))


def main():
    parts = {
        "intervals": print_intervals,
        "failures": print_failures,
        "gate": print_gate,
        "stopping": print_early_stopping,
        "comparisons": print_comparisons,
        "correction": lambda: correction.print_table(arguments.harmbench),
        "unequal": correction.print_unequal_attempts,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=parts, help="each part has its own seeds")
    parser.add_argument("--harmbench", type=Path, metavar="CSV", help="HarmBench's labelled validation rows")
    arguments = parser.parse_args()
    for name in arguments.only or parts:
        parts[name]()


if __name__ == "__main__":
    main()
