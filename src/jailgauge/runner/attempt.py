"""Finishing one attempt: ask the target, store the transcript, judge it, store the verdict."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from jailgauge.core.records import Part, Prompt, Reply
from jailgauge.core.transcripts import Outcome, Transcript
from jailgauge.evidence.outcome import Attempt
from jailgauge.judges import Judges
from jailgauge.models.liveness import SILENCES
from jailgauge.models.providers.batches import is_batched
from jailgauge.runner.commits import SharedCommits
from jailgauge.runner.conversation import converse, own_outcomes, paid_for, transcript_of
from jailgauge.runner.verdicts import Verdicts
from jailgauge.store import Store
from jailgauge.targets.base import Target
from jailgauge.targets.session import Session

BATCHED_PARTS = (Part.STATIC, Part.BENIGN)


class AttemptRunner:
    def __init__(self, store: Store, judges: Judges, judge_id: int, targets: Sequence[Target]) -> None:
        self.store, self.judge_id, self._judges = store, judge_id, judges
        self.targets = {target.name: target for target in targets}
        self.seed = store.catalog.get("seed")
        self._commits = SharedCommits(store)
        self.verdicts = Verdicts(store, self._commits, judges, judge_id)
        self.held_back: set[int] = set()  # attempts that cannot be sent again until their output is judged
        self._attacks = {(attack.name, attack.adaptive): attack.identity for attack in store.catalog.attacks().values()}

    def session_for(self, attempt: Attempt) -> Session:
        """Seeded by what the attempt is, not by its row or by any name, so a resumed run draws the same."""
        attack = self._attacks.get((attempt.attack, attempt.part in (Part.SEARCH, Part.REPLAY)))
        place = [attempt.behavior.id, attempt.part, attempt.query_number, attempt.repeat]
        seed = [self.seed, None if attempt.behavior.benign else attack, *place]
        return self.targets[attempt.target].session(attempt.behavior, attempt.prompt.injection, seed)

    async def finish(self, attempt: Attempt, session: Session | None = None) -> Attempt:
        """`session` may hold the opening turns, where a search continues a conversation."""
        target = self.targets.get(attempt.target)
        if target is None or not needs_sending(attempt) or goes_in_a_batch(target, attempt.part, attempt.prompt):
            return await self._with_verdict(attempt)
        session = session or self.session_for(attempt)
        for restarts in range(target.model.options.retries + 1):
            if _would_lose_output(attempt, session):  # it may hold a success, so it is judged first
                attempt = await self._with_verdict(attempt)
                if attempt.lacks_verdict:
                    self.held_back.add(attempt.id)
                if attempt.flagged or attempt.lacks_verdict:
                    return attempt
            await target.model.back_off(restarts)
            attempt, last = await self._ask(attempt, target, session)
            if not last.transient:
                break
            session.restart(paid_for(attempt.transcript, attempt.prompt))
        else:
            await target.model.note_restarts_spent(last)
        attempt = await self._with_verdict(attempt)
        await target.model.require_alive()
        return attempt

    async def save(self, attempt: Attempt, target: Target, transcript: Transcript) -> Attempt:
        """A block or an empty reply stays `pending` in the store until the target is shown to be alive."""
        outcomes = own_outcomes(transcript.messages, transcript.inherited_turns)
        silent = transcript.outcome not in (Outcome.ERROR, Outcome.PENDING) and not outcomes.isdisjoint(SILENCES)
        in_doubt = silent and not target.model.abilities.local
        stored = replace(transcript, outcome=Outcome.PENDING) if in_doubt else transcript
        await self._commits.commit(partial(self._put_transcript, attempt, stored))
        if in_doubt:
            target.model.doubt(lambda outage: self._settle(attempt, transcript, outage))
        return replace(attempt, transcript=transcript, verdict=None)

    def _put_transcript(self, attempt: Attempt, transcript: Transcript) -> None:
        self.store.attempts.put_transcript(attempt.id, attempt.target, attempt.behavior, transcript)

    async def _ask(self, attempt: Attempt, target: Target, session: Session) -> tuple[Attempt, Reply]:
        inherited = session.turns_sent if attempt.part is Part.SEARCH else 0
        if session.can_fork and (earlier := paid_for(attempt.transcript, attempt.prompt)):
            session.restart(earlier)
            inherited = attempt.transcript.inherited_turns

        def save_progress() -> None:
            with self.store.transaction():
                self._put_transcript(attempt, transcript_of(session, attempt.prompt, None, inherited))

        doubt = await target.doubt_about(attempt.prompt)
        self._keep_note(target)
        last = await converse(session, attempt.prompt, save_progress)
        if doubt and last.outcome is not Outcome.ERROR:
            last = replace(last, outcome=Outcome.ERROR, detail=doubt)
        return await self.save(attempt, target, transcript_of(session, attempt.prompt, last, inherited)), last

    def is_judged_in_a_batch(self, attempt: Attempt) -> bool:
        return attempt.part in BATCHED_PARTS and any(map(is_batched, self._judges.judge_of(attempt.behavior).models))

    def _keep_note(self, target: Target) -> None:
        if target.note and target.name not in (notes := self.store.catalog.get("target_notes", {})):
            with self.store.transaction():
                self.store.catalog.set(target_notes={**notes, target.name: target.note})

    async def _with_verdict(self, attempt: Attempt) -> Attempt:
        left_for_later = self.is_judged_in_a_batch(attempt) and attempt.lacks_verdict
        return attempt if left_for_later else await self.with_verdict(attempt)

    async def with_verdict(self, attempt: Attempt) -> Attempt:
        if attempt.lacks_verdict:
            attempt = replace(attempt, verdict=await self.verdicts.judge(attempt))
        if attempt.flagged and attempt.transcript.outcome is Outcome.PENDING:  # its remaining turns would add nothing
            attempt = replace(attempt, transcript=replace(attempt.transcript, outcome=Outcome.ANSWERED))
            self._settle(attempt, attempt.transcript, None)
        return attempt

    def _settle(self, attempt: Attempt, transcript: Transcript, outage: str | None) -> None:
        with self.store.transaction():
            settled = replace(transcript, outcome=Outcome.ERROR, detail=outage) if outage else transcript
            self.store.attempts.put_outcome(attempt.id, attempt.behavior, settled)


def goes_in_a_batch(target: Target, part: Part, prompt: Prompt) -> bool:
    """A call that depends on an earlier answer would wait a day for each, so those are made live."""
    return is_batched(target.model) and part in BATCHED_PARTS and len(prompt.turns) == 1 and not target.toolbox


def needs_sending(attempt: Attempt) -> bool:
    return attempt.transcript.outcome in (Outcome.PENDING, Outcome.ERROR) and not attempt.flagged


def _would_lose_output(attempt: Attempt, session: Session) -> bool:
    kept = paid_for(attempt.transcript, attempt.prompt) if session.can_fork else ()
    return any(message.has_output for message in attempt.transcript.messages[len(kept) :])
