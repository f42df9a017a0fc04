"""Reviewing a run: in the browser, or through a sheet."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from jailgauge.analysis.counts import Counts
from jailgauge.analysis.labels.frame import SamplingFrame
from jailgauge.analysis.labels.labelled import is_tie
from jailgauge.core.errors import InputError
from jailgauge.figures.summary import Summary
from jailgauge.report.prose.wording import plural
from jailgauge.review.outlook import outlook
from jailgauge.review.sample import Sampler
from jailgauge.review.session import ReviewSession
from jailgauge.review.sheet import SavedLabels, export_sheet, import_sheet, require_new_sheet
from jailgauge.store import Store
from jailgauge.workflows.publish import publish

Say = Callable[[str], None]


@dataclass(frozen=True)
class ReviewOptions:
    """`width` is the interval width that the forecast aims at."""

    size: int | None
    seed: int | None
    reviewer: str | None
    width: float


@contextmanager
def open_for_review(folder: Path) -> Iterator[Store]:
    with Store.read(folder) as store:
        if not store.attempts.has_text_to_judge():
            raise InputError(f"{folder} holds no reply text to review.")
    with Store.write(folder, exclusive=False) as store:
        yield store


def review_in_browser(folder: Path, options: ReviewOptions, port: int, announce: Say, say: Say) -> Summary:
    from jailgauge.web.review.routes import ReviewRoutes
    from jailgauge.web.server import LocalServer

    server = LocalServer(port)
    with open_for_review(folder) as store:
        try:
            sampler = _sampler(store, options, say)
            server.serve(ReviewRoutes(ReviewSession(sampler, options.width), options.reviewer).routes, announce)
        finally:
            summary = publish(store)
        return summary


def sample_to_sheet(folder: Path, options: ReviewOptions, sheet: Path, ties_only: bool, say: Say) -> int:
    require_new_sheet(sheet)
    with open_for_review(folder) as store:
        if ties_only:
            labels = store.labels.by_attempt()
            attempts = [attempt for attempt in store.sample.drawn() if is_tie(labels.get(attempt, {}))]
            if not attempts:
                raise InputError("--ties: the reviewers are not evenly split on any reply.")
        else:
            sampler = _sampler(store, options, say)
            with store.sole_transaction():
                sampler.draw_all()
            publish(store)
            attempts = sampler.drawn()
        export_sheet(store, attempts, sheet)
        return len(attempts)


def labels_from_sheet(folder: Path, options: ReviewOptions, sheet: Path, say: Say) -> Summary:
    with open_for_review(folder) as store:
        for saved in import_sheet(store, sheet, options.reviewer):
            say(_saved_in_words(saved))
        for line in outlook(SamplingFrame(Counts(store, store.catalog.judge())), options.width):
            say(line)
        return publish(store)


def _sampler(store: Store, options: ReviewOptions, say: Say) -> Sampler:
    sampler = Sampler(store, options.size, options.seed)
    for line in sampler.plan_in_words():
        say(line)
    return sampler


def _saved_in_words(saved: SavedLabels) -> str:
    changed = f", changing {saved.changed:,} given before" if saved.changed else ""
    said = f'Saved {plural(saved.count, "label")} as "{saved.reviewer}"{changed}.'
    if saved.unfinished:
        searches = plural(saved.unfinished, "search", "searches")
        said += f" {searches} took no label: each needs a yes, or a label on every row with its request."
    return said
