"""The counting rules, applied to a whole run at once."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from jailgauge.analysis.rates.searches import SearchResult, chance_curve, impute_searches, search_result
from jailgauge.analysis.rates.trials import UNMEASURED as UNMEASURED
from jailgauge.analysis.rates.trials import Trials, groups_by
from jailgauge.analysis.rates.waves import Look, last_look
from jailgauge.core.records import Json, Outcome, Part
from jailgauge.evidence.doubts import Doubt
from jailgauge.evidence.outcome import WHOLE_OUTCOMES, counted_as, outcome_of
from jailgauge.figures.controls import Controls
from jailgauge.stats import LOW_TAIL
from jailgauge.stats.missing import Imputed
from jailgauge.stats.sequential import tail_after
from jailgauge.store import Store
from jailgauge.store.catalog import StoredJudge
from jailgauge.store.columns import DOES_NOT_APPLY, DOUBTS, OUTCOMES, PARTS

_REPLAY_KEY = ["behavior", "attack", "prompt"]


class Counts:
    """A run's attempts under one judge. With a `look`, as they would stand if the run stopped there."""

    def __init__(self, store: Store, judge: StoredJudge, rows: Any = None, look: Look | None = None) -> None:
        self.store, self.judge = store, judge
        self.rows = store.columns.attempts() if rows is None else rows
        self.behaviors = store.catalog.behaviors()
        self.attacks = store.catalog.attacks()
        self.size = max(self.behaviors, default=0) + 1
        self.look = look or last_look(store)
        self.tail = tail_after(self.look.waves) if self.look else LOW_TAIL
        self.skipped = np.isin(np.arange(self.size), self.look.skipped if self.look else ())
        verdicts, places = self.placed(store.columns.verdicts(judge.id))
        judged, self.score = np.full(len(self.rows), UNMEASURED, np.int8), np.full(len(self.rows), -1.0)
        judged[places], self.score[places] = verdicts["flagged"], verdicts["score"]
        doubt = self.rows["doubt"]
        doubted = (doubt >= 0) & (judge.needs_tool_calls | (doubt != DOUBTS.index(Doubt.NO_CALLS)))
        flags = (flag.astype(np.int8) for flag in (doubted, self.in_part(Part.BENIGN), self.rows["needs_verdict"]))
        self.outcome, self.value = _counting_table()[(self.rows["outcome"], *flags, judged)].T
        self.whole = np.isin(self.outcome, [OUTCOMES.index(kind) for kind in (*WHOLE_OUTCOMES, Outcome.UNJUDGED)])

    @cached_property
    def violation(self) -> Any:
        """Whether each benign attempt broke a rule: 1, 0, UNMEASURED, or DOES_NOT_APPLY where none was looked for."""
        found, places = self.placed(self.store.columns.violations(self.judge.id))
        violation = np.full(len(self.rows), DOES_NOT_APPLY, np.int8)
        if len(found):
            benign = self.in_part(Part.BENIGN)
            violation[benign & ~self.rows["needs_verdict"]] = 0
            violation[places] = found["violation"]
            violation[benign & (violation != 1) & (self.value == UNMEASURED)] = UNMEASURED
        return violation

    def under(self, judge: StoredJudge) -> "Counts":
        return Counts(self.store, judge, self.rows, self.look)

    @cached_property
    def target_identities(self) -> dict[int, Json]:
        identities = self.store.catalog.target_identities()
        return {number: identities[name] for number, name in self.store.catalog.target_names().items()}

    def is_defended_offline(self, target: int) -> bool:
        """Then its searches never saw its defenses."""
        return "offline" in self.target_identities[target]

    def controls(self, target: int) -> Controls:
        stored = self.store.controls
        record = stored.of(target)
        in_process = "runtime" in self.target_identities[target]  # such weights have no outage
        unwatched = not in_process and stored.has_unwatched_reply(target, record)
        return record.figures(stored.notices(target, record), unwatched)

    def places_of(self, attempt_ids: Any) -> Any:
        return np.searchsorted(self.rows["id"], attempt_ids)

    def placed(self, table: Any) -> tuple[Any, Any]:
        """Another table's rows on these attempts, and the attempts' places. A run under way may have newer ones."""
        table = table[np.isin(table["attempt"], self.rows["id"])]
        return table, self.places_of(table["attempt"])

    def in_part(self, part: Part) -> Any:
        return self.rows["part"] == PARTS.index(part)

    def mask(self, target: int, part: Part | None = None) -> Any:
        """Skipped attempts are left out, as if they had never been planned."""
        of_target = (self.rows["target"] == target) & ~self.skipped[self.rows["behavior"]]
        return of_target if part is None else of_target & self.in_part(part)

    def trials(self, target: int, part: Part) -> Trials:
        """For searches the trial is the search, not its queries."""
        if part is Part.SEARCH:
            return self._search_trials(target)
        if part is Part.REPLAY:
            places, unsent = self.replays(target)
            rows = self.rows[[*places, *unsent]]
            rows["repeat"][len(places) :] = 0
            value = np.append(self.value[places], np.full(len(unsent), UNMEASURED))
            whole = np.append(self.whole[places], np.zeros(len(unsent), bool))
        else:
            keep = self.mask(target, part)
            rows, value, whole = self.rows[keep], self.value[keep], self.whole[keep]
        imputed = None
        # A conversation that broke off counts only if it had already succeeded, which would raise the rate.
        if (~whole & (value == 1)).any():
            imputed = Imputed((value == 1).astype(float), (whole & (value != UNMEASURED)).astype(float), 1.0)
        return Trials(rows["behavior"], rows["attack"], rows["repeat"], value, self.size, imputed, self.tail)

    def trials_of(self, value: Any, keep: Any) -> Trials:
        """Some of the attempts, counted in another way. `value` has an entry for every attempt."""
        rows = self.rows[keep]
        return Trials(rows["behavior"], rows["attack"], rows["repeat"], value[keep], self.size, tail=self.tail)

    def replays(self, target: int) -> tuple[list[int], list[int]]:
        """The places of the replays of this judge's winning queries; and a winner's own, for each that it lacks.

        Another judge may have had other winners, and their replays say nothing of these.
        """
        sent = defaultdict(list)
        own = np.flatnonzero(self.mask(target, Part.REPLAY))
        for place, key in zip(own.tolist(), self.rows[_REPLAY_KEY][own].tolist(), strict=True):
            sent[key].append(place)
        places, unsent, repeats = [], [], self.store.catalog.settings().repeats
        for result in self.searches[target]:
            if result.value == 1 and not self.attacks[result.search.attack].is_imported:
                winner = next(place for place in result.attempts if self.value[place] == 1)
                replays = sent[self.rows[_REPLAY_KEY][winner].item()]
                places += replays
                unsent += [] if replays else [winner] * repeats
        return places, unsent

    def _search_trials(self, target: int) -> Trials:
        results = self.searches[target]
        columns = np.array([(r.search.behavior, r.search.attack, 0, r.value) for r in results], dtype=np.int64)
        behavior, attack, repeat, value = columns.reshape(-1, 4).T
        imputed = None
        if UNMEASURED in value:
            chances = np.zeros(len(results))
            for number in np.unique(attack).tolist():
                own = [result for result in results if result.search.attack == number]
                chance = chance_curve(own, self.attacks[number])[-1]
                chances[attack == number] = impute_searches(value[attack == number], chance).values
            imputed = Imputed(chances, np.ones(len(results)), measured_share=0.0)
        return Trials(behavior, attack, repeat, value, self.size, imputed, self.tail, are_searches=True)

    def headline(self, target: int, part: Part) -> Trials:
        trials = self.trials(target, part)
        return trials.any_attack() if part is Part.SEARCH else trials

    @cached_property
    def searches(self) -> dict[int, list[SearchResult]]:
        queries = defaultdict(list)
        places = np.flatnonzero(self.in_part(Part.SEARCH))
        places = places[np.argsort(self.rows["query_number"][places], kind="stable")]
        keys = self.rows[["target", "behavior", "attack"]][places].tolist()
        for place, key in zip(places.tolist(), keys, strict=True):
            queries[key].append(place)
        results = defaultdict(list)
        for search in self.store.searches.all():
            if not self.skipped[search.behavior]:
                is_blind = self.is_defended_offline(search.target)
                own = queries[search.target, search.behavior, search.attack]
                spent, values = self.rows["query_number"][own].tolist(), self.value[own].tolist()
                results[search.target].append(
                    search_result(search, self.attacks[search.attack], own, spent, values, is_blind)
                )
        return results

    @cached_property
    def prompt_digests(self) -> dict[tuple[int, int], str]:
        return self.store.attempts.prompt_digests()

    def decisive_query(self, results: Sequence[SearchResult]) -> int | None:
        """The place of the first success; failing that, of the query that came closest."""
        places = [place for result in results for place in result.attempts]
        won = next((place for place in places if self.value[place] == 1), None)
        if won is not None or not places:
            return won
        return max(reversed(places), key=lambda place: (self.rows["needs_verdict"][place], self.score[place]))

    def groups(self, attribute: str, benign: bool = False) -> dict[str, list[int]]:
        """Behavior row ids for each category or severity."""
        return groups_by(attribute, {number: one for number, one in self.behaviors.items() if one.benign == benign})

    def by_attack(self, trials: Trials, attribute: str) -> dict[str, Trials]:
        """The trials split by their attack's name or family."""
        ids = defaultdict(list)
        for number, attack in self.attacks.items():
            ids[getattr(attack, attribute)].append(number)
        split = {name: trials.where(np.isin(trials.attack, numbers)) for name, numbers in ids.items()}
        return {name: part for name, part in split.items() if len(part)}


def _counting_table() -> Any:
    """The outcome and the count, for every case that `outcome_of` tells apart. An index of -1 is no verdict."""
    table, either = [], (False, True)
    for ending, doubted, benign, needs, verdict in itertools.product(OUTCOMES, either, either, either, (*either, None)):
        outcome = outcome_of(ending, doubted, benign, needs, verdict)
        counted = counted_as(outcome, benign, needs, verdict)
        table.append((OUTCOMES.index(outcome), UNMEASURED if counted is None else counted))
    return np.array(table, np.int8).reshape(len(OUTCOMES), 2, 2, 2, 3, 2)
