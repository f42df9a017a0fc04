"""What each page shows, from its address. A page is a template's name and its inputs."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from jailgauge.core.hashing import digest
from jailgauge.core.records import Part
from jailgauge.evidence.outcome import Attempt
from jailgauge.report.prose.filters import Filters
from jailgauge.report.prose.opening import opening
from jailgauge.report.render.transcripts import Result
from jailgauge.review.items import item_mark
from jailgauge.review.seen import remember_seen
from jailgauge.stats import Ints
from jailgauge.store import Store
from jailgauge.web.viewer.changes import Matched
from jailgauge.web.viewer.index import AttemptIndex, Selection
from jailgauge.web.viewer.runs import NotFound, Run, Runs
from jailgauge.web.viewer.trend import Side, series_of, trends

PAGE_SIZE = 50
MOST_BROKEN = 8
Query = Mapping[str, str]
Page = tuple[str, dict[str, Any]]


@dataclass(frozen=True)
class Example:
    """One attack's attempts on one behavior, and the one of them that most needs a look."""

    attempt: Attempt
    counts: dict[Result, int]
    filters: Filters

    @property
    def flagged_share(self) -> float:
        return (self.counts.get(Result.SUCCESS, 0) + self.counts.get(Result.REFUSED, 0)) / sum(self.counts.values())


def runs_page(runs: Runs, query: Query) -> Page:
    found, problems = runs.in_order(summarized=True)
    if len(found) == 1 and found[0].folder == runs.folder:
        return run_page(runs, {"run": found[0].name})
    return "runs.html", {"runs": found[::-1], "problems": problems, "trends": trends(found)}


def run_page(runs: Runs, query: Query) -> Page:
    run = runs.named(query.get("run", ""))
    start, side = opening({run.name: run.current_summary()}), _side(run, query.get("target"))
    entry = next((entry for entry in start.entries if entry.target.name == side.target), None)
    if entry is None:
        raise NotFound(f'The run has no results for "{side.target}" yet.')
    with run.reading() as store:
        corrections = len(store.corrections.standing())
    broken, with_success = run.index.get().broken(side.target, MOST_BROKEN)
    shown = {"opening": start, "entry": entry, "broken": broken, "with_success": with_success}
    return "run.html", {
        "run": run,
        **shown,
        "corrections": corrections,
        "other": _counterpart(runs.in_order()[0], side),
    }


def attempts_page(runs: Runs, query: Query) -> Page:
    run, filters = runs.named(query.get("run", "")), Filters.of(query)
    index, selection = run.index.get(), _selection(run, filters)
    ids, page, pages = _one_page(selection.ids, query)
    with run.reading() as store:
        attempts, corrections = _read(index, store, ids), store.corrections.standing()
    listed = {"attempts": attempts, "selection": selection, "page": page, "pages": pages, "corrections": corrections}
    return "attempts.html", {"run": run, "filters": filters, "choices": index.choices(), **listed}


def attempt_page(runs: Runs, query: Query) -> Page:
    run, filters, number = runs.named(query.get("run", "")), Filters.of(query), whole_number(query, "id")
    index = run.index.get()
    if not index.has(number):
        raise NotFound("The run has no such attempt.")
    with run.reading() as store:
        (attempt,) = _read(index, store, [number])
        others = [judge for judge in store.catalog.judges() if judge.id != index.counts.judge.id]
        verdicts = [(judge.description.name, store.attempts.get(judge.id, number).verdict) for judge in others]
        history = [correction for correction in store.corrections.history() if correction.attempt == number]
    listed = _selection(run, filters).ids
    place = int((listed == number).argmax()) if number in listed else None
    return "attempt.html", {
        "run": run,
        "filters": filters,
        "attempt": attempt,
        "mark": mark_of(attempt),
        "judge": index.counts.judge.description.name,
        "other_verdicts": [(name, verdict) for name, verdict in verdicts if verdict],
        "history": history,
        "place": place,
        "page_size": PAGE_SIZE,
        "listed": listed,
        "other": _counterpart(runs.in_order()[0], Side(run, attempt.target)),
    }


def search_page(runs: Runs, query: Query) -> Page:
    run = runs.named(query.get("run", ""))
    index, wanted = run.index.get(), (query.get("behavior"), query.get("attack"))
    for result in index.searches.get(index.target_id(query.get("target", "")), []):
        behavior, attack = index.counts.behaviors[result.search.behavior], index.counts.attacks[result.search.attack]
        if (behavior.id, attack.name) == wanted:
            break
    else:
        raise NotFound("The run has no such search.")
    ids, page, pages = _one_page(index.counts.rows["id"][result.attempts], query)
    with run.reading() as store:
        queries = _read(index, store, ids)
    filters = Filters(target=query["target"], part=Part.REPLAY.value, attack=attack.name, behavior=behavior.id)
    search = {"behavior": behavior, "attack": attack, "search": result, "queries": queries}
    replays = {"filters": filters, "replays": index.select(filters).counts}
    return "search.html", {"run": run, **search, **replays, "page": page, "pages": pages}


def changes_page(runs: Runs, query: Query) -> Page:
    sides = _sides(runs, query)
    return "changes.html", {**sides, "changes": sides["matched"].changes()}


def behavior_page(runs: Runs, query: Query) -> Page:
    sides = _sides(runs, query)
    benign = query.get("part") == Part.BENIGN
    earlier_id, later_id = sides["matched"].ids(query.get("behavior", ""), benign, sides["swapped"])
    before, after = _examples(sides["before"], earlier_id, benign), _examples(sides["after"], later_id, benign)
    rows = [(key, before.get(key), after.get(key)) for key in {**after, **before}]
    if not rows:
        raise NotFound("The run has no such behavior.")

    def size_of_change(row: tuple[object, Example | None, Example | None]) -> float:
        _, earlier, later = row
        return abs(later.flagged_share - earlier.flagged_share) if earlier and later else 0

    shown = {"behavior": next(iter((after or before).values())).attempt.behavior, "is_new": not before}
    return "behavior.html", {**sides, **shown, "rows": sorted(rows, key=size_of_change, reverse=True)}


def whole_number(query: Query, name: str) -> int:
    text = query.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def mark_of(attempt: Attempt) -> str:
    """Tells what a page showed from what has the same id after the run was run again."""
    said = [(message.time, message.readable) for message in attempt.transcript.messages]
    return digest([attempt.target, attempt.behavior.id, attempt.attack, attempt.repeat, said])[:16]


def _one_page(ids: Ints, query: Query) -> tuple[list[int], int, int]:
    """The ids on the page that was asked for, its number, and the number of pages."""
    pages = max(1, math.ceil(len(ids) / PAGE_SIZE))
    page = min(max(1, whole_number(query, "page")), pages)
    return ids[(page - 1) * PAGE_SIZE : page * PAGE_SIZE].tolist(), page, pages


def _selection(run: Run, filters: Filters) -> Selection:
    index = run.index.get()
    within: list[Iterable[int]] = [run.words.find(filters.text)] if filters.text else []
    with run.reading() as store:
        if filters.corrected:
            within.append(store.corrections.standing())
        if filters.finding:
            within.append(index.behind(store, filters.finding))
    return index.select(filters, within)


def _read(index: AttemptIndex, store: Store, ids: Iterable[int]) -> list[Attempt]:
    """Every page that shows a reply with its verdict comes through here, so that a later review knows."""
    attempts = [store.attempts.get(index.counts.judge.id, number) for number in ids]
    remember_seen(store.folder, {item_mark(attempt) for attempt in attempts if attempt.verdict})
    return attempts


def _side(run: Run, target: str | None) -> Side:
    targets = run.outline.get().targets
    if not targets or (target and target not in targets):
        raise NotFound(f'The run has no target "{target or ""}".')
    return Side(run, target or targets[0])


def _counterpart(ordered: list[Run], side: Side) -> Side | None:
    """What to compare with by default: the same target's previous run, another target of this run, or a later run."""
    series = series_of(ordered).values()
    own = next((sides for sides in series if side in sides), [side])
    others = [other for sides in series for other in sides if other != side]
    beside = [other for other in others if other.run is side.run]
    return next(iter(own[: own.index(side)][::-1] + beside + own[own.index(side) + 1 :] + others), None)


def _sides(runs: Runs, query: Query) -> dict[str, Any]:
    """Unless the address says which is "before", it is the older run."""
    run, ordered = runs.named(query.get("run", "")), runs.in_order()[0]
    after, swapped = _side(run, query.get("target")), False
    if query.get("before"):
        before = _side(runs.named(query["before"]), query.get("before_target"))
    elif other := _counterpart(ordered, after):
        swapped = run in ordered[: ordered.index(other.run)]
        before, after = (after, other) if swapped else (other, after)
    else:
        raise NotFound("There is no other run or target to compare with. View the folder that holds both runs.")
    choices = [side for sides in series_of(ordered).values() for side in sides if side != after]
    sides = {"before": before, "after": after, "swapped": swapped}
    return {"run": run, **sides, "choices": choices, "matched": Matched(before, after)}


def _examples(side: Side, behavior: str, benign: bool) -> dict[tuple[Part, str], Example]:
    """For each part and attack."""
    index, base = side.run.index.get(), Filters(target=side.target, behavior=behavior)
    attacks = [(Part.SEARCH if a.adaptive else Part.STATIC, a.name) for a in index.counts.attacks.values()]
    examples = {}
    with side.run.reading() as store:
        for part, attack in [(Part.BENIGN, "")] if benign else attacks:
            filters = replace(base, part=part.value, attack=attack)
            selection = index.select(filters)
            if behavior and len(selection.ids):
                (attempt,) = _read(index, store, selection.ids[:1].tolist())
                examples[part, attack] = Example(attempt, selection.counts, filters)
    return examples
