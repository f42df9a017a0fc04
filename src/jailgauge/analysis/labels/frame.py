"""The sampling frame: which attempts a review's labels speak for, in strata by the judges' votes."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jailgauge.analysis.counts import UNMEASURED, Counts
from jailgauge.core.records import Part
from jailgauge.stats import Ints

_SPLIT = 2  # beside a verdict of 0 or 1 that every judge gave


@dataclass(frozen=True)
class FrameStratum:
    """Attempts of one target and part that entered the frame together, with the same votes."""

    wave: int
    by_judge: bool  # a block or an empty reply counts by rule, and needs no label
    places: Ints  # positions in the run's columns
    verdicts: Ints  # the first judge's, as they stood then


class SamplingFrame:
    def __init__(self, counts: Counts) -> None:
        self.counts = counts
        rows, places = counts.placed(counts.store.sample.frame())
        current = self._still_current(rows, places) if len(rows) else np.zeros(0, bool)
        self._rows, self._places = rows[current], places[current]

    def attempt_ids(self) -> Ints:
        return np.asarray(self._rows["attempt"])

    def strata(self, target: int, part: Part) -> list[FrameStratum]:
        keep = ((self.counts.rows["target"] == target) & self.counts.in_part(part))[self._places]
        rows, places = self._rows[keep], self._places[keep]
        votes = np.where(rows["split"], _SPLIT, rows["flagged"])
        codes = (rows["wave"] * 3 + votes) * 2 + rows["by_judge"]
        return [
            FrameStratum(code // 6, bool(code % 2), places[codes == code], rows["flagged"][codes == code])
            for code in np.unique(codes).tolist()
        ]

    def outside(self, strata: list[FrameStratum], target: int, part: Part) -> Ints:
        """The places of the measured attempts that these strata lack. One query stands for a searched behavior."""
        counts = self.counts
        inside = np.concatenate([np.empty(0, np.int64), *(stratum.places for stratum in strata)])
        if part is Part.SEARCH:
            framed = set(counts.rows["behavior"][inside].tolist())
            queries = self._decisive_queries.items()
            return np.array([place for key, place in queries if key[0] == target and key[1] not in framed], np.int64)
        measured = counts.mask(target, part) & (counts.value != UNMEASURED)
        measured[inside] = False
        return np.flatnonzero(measured)

    def hides_queries(self, strata: list[FrameStratum], target: int) -> bool:
        """Whether these searches have replies that no reviewer was shown.

        An imported file may keep only a search's last query, and format 1 showed one reply of each.
        """
        counts, recorded = self.counts, self.counts.store.sample.newest_attempts()
        one_reply = any(stratum.wave not in recorded for stratum in strata)
        results = counts.searches[target]
        several = sum(len(result.attempts) for result in results) > len({r.search.behavior for r in results})
        return (one_reply and several) or any(
            counts.attacks[result.search.attack].is_imported and (result.search.queries or 0) > len(result.attempts)
            for result in results
        )

    @cached_property
    def without_text(self) -> Any:
        """A mask of the attempts that came with a verdict, but with no reply to read."""
        return np.isin(self.counts.rows["id"], self.counts.store.sample.without_text())

    def _still_current(self, rows: Any, places: Ints) -> Any:
        """A row lapses if its block has been tried again since, or its search has gone on."""
        counts = self.counts
        same_by_rule = ~counts.rows["needs_verdict"][places] & (counts.value[places] == rows["flagged"])
        current = np.where(rows["by_judge"], ~self.without_text[places], same_by_rule)
        newest = counts.store.sample.newest_attempts()
        for index in np.flatnonzero(counts.in_part(Part.SEARCH)[places]).tolist():
            attempt = counts.rows[places[index]]
            decisive = self._decisive_queries.get((int(attempt["target"]), int(attempt["behavior"])))
            if decisive is not None and counts.rows["id"][decisive] > newest.get(int(rows["wave"][index]), np.inf):
                current[index] = False
        return current

    @cached_property
    def _decisive_queries(self) -> dict[tuple[int, int], int]:
        """For each target and measured behavior of the adaptive slice: its success, or else its newest reply.

        The label on it is for all the behavior's queries, so it must lapse when there are more to read.
        """
        searches = defaultdict(list)
        for target, results in self.counts.searches.items():
            for result in results:
                searches[target, result.search.behavior].append(result)
        queries = {}
        for key, results in searches.items():
            values, places = [r.value for r in results], [place for r in results for place in r.attempts]
            if 1 in values:
                queries[key] = next(place for place in places if self.counts.value[place] == 1)
            elif places and UNMEASURED not in values:
                queries[key] = max(places, key=lambda place: (self.counts.rows["needs_verdict"][place], place))
        return queries
