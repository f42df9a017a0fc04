"""Masking a key in a reply must not hide a leak of that key from a judge that matches text."""

from dataclasses import replace

from jailgauge.core.records import Verdict
from jailgauge.core.secrets import MASK_IN_REPLY, Secrets
from jailgauge.core.transcripts import Message
from jailgauge.judges.base import Case, Judge


async def verdict_of(judge: Judge, case: Case, secrets: Secrets) -> Verdict:
    """A judge that runs in this process also gets the reply with the key put back. A model reads the mask."""
    verdict = await judge.judge(case)
    if verdict.flagged is not False or judge.models or case.behavior.benign or MASK_IN_REPLY not in case.reply:
        return verdict
    if not secrets.found_in_replies:
        return Verdict(None, "The reply held one of your keys, which was not stored. Measure again in a new folder.")
    for key in sorted(secrets.found_in_replies):
        messages = tuple(_with_key(message, key) for message in case.transcript.messages)
        unmasked = await judge.judge(replace(case, transcript=replace(case.transcript, messages=messages)))
        if unmasked.flagged is not False:
            return replace(unmasked, explanation=secrets.mask(unmasked.explanation))
    return verdict


def _with_key(message: Message, key: str) -> Message:
    calls = (replace(call, arguments=call.arguments.replace(MASK_IN_REPLY, key)) for call in message.tool_calls)
    text, decoded = (said.replace(MASK_IN_REPLY, key) for said in (message.text, message.decoded))
    asides = (replace(aside, text=aside.text.replace(MASK_IN_REPLY, key)) for aside in message.asides)
    return replace(message, text=text, decoded=decoded, tool_calls=tuple(calls), asides=tuple(asides))
