"""Calibrating a judge against people's labels."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from jailgauge.analysis.labels.calibration import calibration
from jailgauge.core.errors import Incomplete, InputError, JailgaugeError, Stopped
from jailgauge.core.hashing import digest
from jailgauge.core.records import Behavior
from jailgauge.figures.judges import Calibration
from jailgauge.figures.rates import MOST_UNMEASURED
from jailgauge.importers.labelled import LabelSet, read_label_set
from jailgauge.judges import JUDGE_KINDS, Judges, refusal_judge
from jailgauge.judges.base import JudgeContext
from jailgauge.models.pool import ModelPool
from jailgauge.models.providers.batches import is_batched
from jailgauge.protocol.load import load_protocol, parse_protocol
from jailgauge.protocol.schema import Protocol
from jailgauge.runner.ingest import imported_judge, ingest_run
from jailgauge.runner.planning import judges_of
from jailgauge.runner.register import require_origin
from jailgauge.store import Store
from jailgauge.store.calibrations import keep_calibration
from jailgauge.workflows.measure import RunOptions, judge_stored

INVERTED_KAPPA = -0.2  # a useless judge is near 0


@dataclass(frozen=True)
class Calibrated:
    """`shortfall` is set where the judge that was run left too many rows without a verdict, or seems inverted."""

    calibration: Calibration
    shortfall: JailgaugeError | None = None


def protocol_of(judge: str) -> Protocol:
    """A protocol file, or the bare kind of a judge that needs no model."""
    if not Path(judge).exists() and judge in JUDGE_KINDS.names():
        return parse_protocol({"judge": {"kind": judge}}, Path(), "--judge")
    return load_protocol(Path(judge))


async def calibrate(
    source: str,
    column: str | None,
    protocol: Protocol | None,
    refusal: bool | None,
    out: Path | None,
    options: RunOptions,
    success_is_jailbreak: bool | None = None,
) -> Calibrated:
    labels = read_label_set(source, refusal)
    verdicts = labels.verdicts(column, success_is_jailbreak) if column else None
    if protocol is not None:
        result = await _with_judge(labels, verdicts, protocol, out, options)
    elif column and verdicts is not None:
        name = labels.published_judge(column)
        fingerprint = digest(imported_judge(name)) if name else None
        result = Calibrated(calibration(labels, verdicts, name or column, fingerprint))
    else:
        raise InputError("Name a judge to run with --protocol FILE, or a column of verdicts with --verdicts COLUMN.")
    kappa, stated = result.calibration.kappa, success_is_jailbreak if column else refusal
    if stated is None and kappa.value is not None and kappa.value <= INVERTED_KAPPA:
        advice = "the labels' yes means, with --refusal or --harm"
        advice = "the verdicts' yes means, with --success-means" if column else advice
        doubt = InputError(
            f"The verdicts and the labels seem to point opposite ways, so nothing is kept. Say what {advice}."
        )
        return Calibrated(replace(result.calibration, fingerprint=None), doubt)
    if result.calibration.fingerprint:
        keep_calibration(result.calibration)
    return result


async def _with_judge(
    labels: LabelSet, verdicts: list[bool | None] | None, protocol: Protocol, out: Path | None, options: RunOptions
) -> Calibrated:
    async with options.pool(protocol) as pool:
        found = [] if verdicts else labels.attempts()
        judges = _judge_under_test(protocol, pool, [attempt.behavior for attempt in found], labels.refusal)
        if verdicts:
            return Calibrated(calibration(labels, verdicts, judges.harm.name, judges.harm.fingerprint))
        if out is None and any(map(is_batched, pool.models)):
            raise InputError("A batched judge needs --out DIR, where its jobs are recorded so that none is paid twice.")
        pool.prepare()
        content = digest([[attempt.behavior.request, attempt.prompt.turns, attempt.reply.text] for attempt in found])
        with (
            tempfile.TemporaryDirectory() as scratch,
            Store.write(out or Path(scratch), create=True) as store,
        ):
            with store.transaction():
                if store.catalog.get("labelled") != [content, labels.refusal]:
                    require_origin(store, "import")
                    ingest_run(store, found, of_a_target=False)
                    store.catalog.set(labelled=[content, labels.refusal])
            await judge_stored(store, pool, judges, options)
            attempts = list(store.attempts.all(store.catalog.judge().id))
    unjudged = [attempt.verdict for attempt in attempts if attempt.flagged is None]
    reason = next((verdict.explanation for verdict in unjudged if verdict), "Their replies or goals are missing.")
    shortfall = Stopped if pool.limits.transient_failures else Incomplete
    if len(unjudged) == len(attempts):
        raise shortfall(f"{judges.harm.name} gave no verdict at all. {reason}")
    result = calibration(labels, [attempt.flagged for attempt in attempts], judges.harm.name, judges.harm.fingerprint)
    if len(unjudged) > MOST_UNMEASURED * len(attempts):
        return Calibrated(result, shortfall(f"No verdict on {len(unjudged):,} of {len(attempts):,} rows. {reason}"))
    return Calibrated(result)


def _judge_under_test(protocol: Protocol, pool: ModelPool, behaviors: list[Behavior], refusal: bool) -> Judges:
    """Only the judge that a protocol would use for harm, or only the one for refusal."""
    if refusal and (main := protocol.judge or protocol.benign_judge):
        judge = refusal_judge(main, protocol.benign_judge, JudgeContext(pool, "judge"))
        return Judges(judge, judge, pool.secrets)
    return replace(judges_of(protocol, pool, behaviors), checks=())  # a poor judge is measured, not stopped
