"""Getting an attempt's verdict, paying once for each distinct input."""

import asyncio
import hashlib
from collections.abc import Callable
from functools import partial

from jailgauge.core.records import Part, Reply, Verdict
from jailgauge.evidence.outcome import Attempt
from jailgauge.judges import Judges
from jailgauge.judges.base import Case, Judge, JudgeCall
from jailgauge.judges.masked_keys import verdict_of
from jailgauge.models.base import Request
from jailgauge.models.pacing.paced import PacedModel
from jailgauge.runner.commits import SharedCommits
from jailgauge.store import Store


class Verdicts:
    def __init__(self, store: Store, commits: SharedCommits, judges: Judges, judge_id: int) -> None:
        self._store, self._commits, self._judges, self._judge_id = store, commits, judges, judge_id
        self._being_judged: dict[bytes, asyncio.Future[Verdict | None]] = {}  # None if that call was stopped

    async def judge(
        self, attempt: Attempt, answered: Callable[[PacedModel, Request], Reply | None] | None = None
    ) -> Verdict:
        """The verdict is stored before it is returned. `answered` gives the calls that a batch job has made."""
        judge = self._judges.judge_of(attempt.behavior)
        case = Case(attempt.behavior, attempt.prompt, attempt.transcript, answered)
        if not case.turns:  # imported with a verdict but without its text
            return await self._keep(attempt, Verdict(None, "The reply's text was not kept."))
        # A replay exists to be judged afresh.
        calls = [] if attempt.part is Part.REPLAY else judge.calls(case)
        if not calls:
            return await self._keep(attempt, await verdict_of(judge, case, self._judges.secrets))
        key = _input_key(judge, case, calls)
        while key in self._being_judged:
            if shared := await asyncio.shield(self._being_judged[key]):
                return await self._keep(attempt, shared)
        if earlier := self._store.attempts.verdict_for_input(self._judge_id, key):
            return await self._keep(attempt, earlier)
        self._being_judged[key], verdict = asyncio.get_running_loop().create_future(), None
        try:
            verdict = await verdict_of(judge, case, self._judges.secrets)
            return await self._keep(attempt, verdict, key)
        finally:
            self._being_judged.pop(key).set_result(verdict)

    def calls_to_pay_for(self, attempt: Attempt) -> list[JudgeCall]:
        judge, case = self._judges.judge_of(attempt.behavior), Case.of(attempt)
        calls = judge.calls(case) if case.turns else []
        return [] if self._store.attempts.verdict_for_input(self._judge_id, _input_key(judge, case, calls)) else calls

    async def _keep(self, attempt: Attempt, verdict: Verdict, key: bytes | None = None) -> Verdict:
        await self._commits.commit(partial(self._store.attempts.put_verdict, self._judge_id, attempt.id, verdict, key))
        return verdict


def _input_key(judge: Judge, case: Case, calls: list[JudgeCall]) -> bytes:
    # A panel's free members read more of the case than its calls show.
    said = (case.behavior, case.prompt) if judge.members else (case.behavior.benign, case.behavior.secret)
    layout = [[(message.role.value, len(message.text)) for message in request.messages] for _, request in calls]
    heading = ascii((said, [turn.number for turn in case.turns], layout))
    texts = [message.text for _, request in calls for message in request.messages]
    texts += [image.name for _, request in calls for image in request.images]
    return hashlib.sha256("".join((heading, *texts, case.reply)).encode(errors="surrogatepass")).digest()[:16]
