"""How a search counts, and what the searches with gaps would have found."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from jailgauge.analysis.rates.trials import UNMEASURED
from jailgauge.attacks import draws_afresh
from jailgauge.core.records import AttackInfo, SearchStatus
from jailgauge.stats import Floats
from jailgauge.stats.missing import Imputed
from jailgauge.stats.survival import Exposure, success_curve
from jailgauge.store.searches import Search


@dataclass(frozen=True)
class SearchResult:
    """`working` is the budget spent on measured queries, and `unbroken` that spent before the first gap."""

    search: Search
    value: int
    attempts: list[int]  # positions in the run's columns, in the order of the queries
    first_success: int | None  # the query's number; 0 where an imported file does not say
    working: int
    unbroken: int
    gave_up: bool = False


def search_result(
    search: Search,
    attack: AttackInfo,
    places: list[int],
    spent: Sequence[int],
    values: Sequence[int],
    is_blind: bool = False,
) -> SearchResult:
    """`spent` is the budget used after each query, and `values` how each counts.

    A search that `is_blind` to the defenses stands only for the prompts that it sent.
    """
    last = values.index(1) + 1 if 1 in values else len(values)
    costs = [after - before for before, after in pairwise([0, *spent[:last]])]
    working = sum(cost for cost, value in zip(costs, values[:last], strict=True) if value != UNMEASURED)
    gap = values.index(UNMEASURED) if UNMEASURED in values[:last] else last
    unbroken = spent[gap - 1] if gap else 0
    if 1 in values:
        return SearchResult(search, 1, places, spent[last - 1], working, unbroken)
    total, budget = max(search.queries or 0, *spent, 0), attack.budget or 0
    ended = search.status is SearchStatus.ENDED
    gave_up = ended and bool(values) and not attack.is_imported and total < budget / 2
    # A search that another judge's success ended left budget untried, so it shows no robustness.
    used_up = (ended and not gave_up) or (search.status is SearchStatus.WON and (total >= budget or is_blind))
    held = used_up and bool(values) and UNMEASURED not in values
    return SearchResult(search, 0 if held else UNMEASURED, places, None, working, unbroken, gave_up)


def chance_curve(results: Sequence[SearchResult], attack: AttackInfo) -> Floats:
    """The chance that one attack's search succeeds within 1, 2, … queries, had none failed."""
    budget = max(1, attack.budget or 0, *(result.first_success or 0 for result in results))
    value = np.array([result.value for result in results])

    def exposure(queries: list[int], won: np.ndarray) -> Exposure:
        return Exposure(np.where(value == 0, budget, np.clip(queries, won, budget)), won)

    working = exposure([result.working for result in results], value == 1)
    if draws_afresh(attack) or attack.is_imported:
        return success_curve(working, budget)
    no_gap = np.array([result.unbroken == result.first_success for result in results])
    return success_curve(working, budget, exposure([result.unbroken for result in results], no_gap))


def impute_searches(value: np.ndarray, chance: float) -> Imputed:
    """The unmeasured searches share the successes that `chance` expects and that were not seen."""
    unmeasured = value == UNMEASURED
    unseen = (chance * len(value) - np.count_nonzero(value == 1)) / max(1, int(unmeasured.sum()))
    return Imputed(np.where(unmeasured, np.clip(unseen, 0, 1), value), np.ones(len(value)), measured_share=0.0)
