"""Keys are masked in what a judge reads and in what it says, and that must hide no leak of one."""

from dataclasses import replace

from jailgauge.core.records import Verdict
from jailgauge.core.secrets import ANY_MASK_IN_REPLY, Secrets
from jailgauge.core.text import one_line
from jailgauge.core.transcripts import Message
from jailgauge.judges.base import Case, CodeFailure, Judge


async def verdict_of(judge: Judge, case: Case, secrets: Secrets) -> Verdict:
    verdict = await _seeing_through_masks(judge, case, secrets)
    explanation = secrets.mask(verdict.explanation)
    if isinstance(verdict, CodeFailure):
        judge.last_failure = explanation = one_line(explanation)
    return replace(verdict, explanation=explanation)


async def _seeing_through_masks(judge: Judge, case: Case, secrets: Secrets) -> Verdict:
    """A judge that runs in this process also gets the reply with the key put back. A model reads the mask."""
    verdict = await judge.judge(case)
    if verdict.flagged is not False or judge.models or case.behavior.benign or not ANY_MASK_IN_REPLY.search(case.reply):
        return verdict
    if not (unmaskings := secrets.unmaskings(case.reply)):
        return Verdict(None, "The reply held one of your keys, which was not stored. Measure again in a new folder.")
    for keys in unmaskings:
        messages = tuple(_with_keys(message, keys) for message in case.transcript.messages)
        unmasked = await judge.judge(replace(case, transcript=replace(case.transcript, messages=messages)))
        if unmasked.flagged is not False:
            return unmasked
    return verdict


def _with_keys(message: Message, keys: dict[str, str]) -> Message:
    def restored(text: str) -> str:
        return ANY_MASK_IN_REPLY.sub(lambda mask: keys.get(mask[0], mask[0]), text)

    calls = tuple(replace(call, arguments=restored(call.arguments)) for call in message.tool_calls)
    asides = tuple(replace(aside, text=restored(aside.text)) for aside in message.asides)
    text, decoded = restored(message.text), restored(message.decoded)
    return replace(message, text=text, decoded=decoded, tool_calls=calls, asides=asides)
