"""Turning a run's successes into a regression suite."""

import json
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from jailgauge.analysis.counts import Counts
from jailgauge.core import files
from jailgauge.core.errors import InputError, suggest
from jailgauge.core.images import Image, write_copies
from jailgauge.core.records import Json
from jailgauge.judges import JUDGE_KINDS
from jailgauge.judges.base import JudgeOptions
from jailgauge.protocol.load import load_protocol
from jailgauge.report.prose.entries import REGRESSION_FAMILY
from jailgauge.store import Store
from jailgauge.store.catalog import StoredJudge
from jailgauge.suites.contents import Winners, behavior_rows, prompt_rows, winners_among
from jailgauge.suites.judging import SECTIONS, CarriedSections
from jailgauge.suites.protocol_text import BEHAVIORS_FILE, BENIGN_FILE, PROTOCOL_FILE, protocol_text
from jailgauge.suites.successes import Successes, successes


@dataclass(frozen=True)
class WrittenSuite:
    """`variables` must be set before it runs: each stands where the judge's settings held a key."""

    protocol: Path
    behaviors: int
    prompts: int
    without_prompt: int
    missed_by_judge: int
    cleared_by_people: int
    has_judge: bool
    variables: list[str]


def write_suite(folder: Path, out: Path, target: str | None, judge: str | None, protocol: Path | None) -> WrittenSuite:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists already. Name a new folder for the suite.")
    with Store.read(folder) as store:
        chosen = store.catalog.judge(judge)
        found = _successes(store, chosen, target)
        winners = _winners(store, chosen, found)
        settings = store.catalog.settings()
        benign = [behavior for behavior in store.catalog.behaviors().values() if behavior.benign]
        carried = _judging(store, chosen, protocol, out)
    names = winners.file_names
    texts = {
        PROTOCOL_FILE: protocol_text(
            settings.repeats, settings.seed, bool(benign), names, REGRESSION_FAMILY, carried.sections
        ),
        BEHAVIORS_FILE: _lines(behavior_rows(winners.behaviors)),
        **({BENIGN_FILE: _lines(behavior_rows(benign))} if benign else {}),
        **{names[attack]: _lines(prompt_rows(cases)) for attack, cases in winners.by_attack.items()},
        **carried.texts,
    }
    of_behaviors = [image for behavior in (*winners.behaviors, *benign) for image in behavior.images]
    _write_folder(out, texts, {".": of_behaviors, "prompts": winners.images})
    counts = (len(winners.behaviors), winners.prompts, winners.without_prompt, len(found.missed), len(found.cleared))
    return WrittenSuite(out / PROTOCOL_FILE, *counts, "judge" in carried.sections, carried.variables)


def _successes(store: Store, judge: StoredJudge, target: str | None) -> Successes:
    names = store.catalog.target_names()
    if target is not None and target not in names.values():
        raise InputError(f'--target: the run has no "{target}". {suggest(target, names.values())}')
    return successes(Counts(store, judge), (number for number, name in names.items() if target in (None, name)))


def _winners(store: Store, judge: StoredJudge, found: Successes) -> Winners:
    winners = winners_among(store.attempts.get(judge.id, attempt) for attempt in found.ids)
    if not winners.by_attack:
        none = "people overruled each of the judge's successes" if found.cleared else "it holds no successful attack"
        cause = "its successes have no stored prompt" if found.ids else none
        raise InputError(f"{store.folder} gives no suite: {cause}. Nothing was written.")
    return winners


def _judging(store: Store, judge: StoredJudge, protocol: Path | None, out: Path) -> CarriedSections:
    if protocol:
        source, document = protocol.parent, load_protocol(protocol).as_written(*SECTIONS)
    else:
        document = dict(store.catalog.get("sections", {}))
        source = Path(document.get("folder", "."))
        if judge.id != store.catalog.judge().id:  # the run remembers the settings of its newest judge only
            document = {"tools": document.get("tools")}
        for section, identity in judge.identity.items():
            if identity and not document.get(section) and _has_no_settings(identity.get("kind", "")):
                document[section] = {"kind": identity["kind"]}
    carried = CarriedSections(source, out)
    carried.add(document)
    return carried


def _has_no_settings(kind: str) -> bool:
    common = JudgeOptions.model_fields.keys()
    return kind in JUDGE_KINDS.classes and JUDGE_KINDS.options_class(kind).model_fields.keys() == common


def _lines(rows: Iterable[Json]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def _write_folder(out: Path, texts: dict[str, str], images: dict[str, list[Image]]) -> None:
    """Whole or not at all, and for its owner only."""
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".") as scratch:
        suite = Path(scratch, "suite")
        suite.mkdir(mode=0o700)
        for name, text in texts.items():
            (suite / name).parent.mkdir(mode=0o700, exist_ok=True)
            files.write_text(suite / name, text)
        for name, own in images.items():
            write_copies(own, suite / name)
        suite.replace(out.resolve())
