"""Why attempts failed, in words that are safe to put in a report."""

import re
from collections import Counter

import numpy as np

from jailgauge.analysis.counts import Counts
from jailgauge.core.records import Outcome
from jailgauge.core.text import one_line
from jailgauge.evidence.outcome import Attempt
from jailgauge.figures.targets import Failure
from jailgauge.store.columns import OUTCOMES

MOST_GROUPS = 10
_MOST_READ = 2000
_LONGEST = 160
_QUOTATION = 10  # this many characters in a row, shared with what was said, count as quoting it
_STATUS = re.compile(r"HTTP \d{3}")
# A 502 is also what an error in the body of a 200 is called.
_MAY_BE_A_BLOCK = re.compile(r"HTTP (2|4(?!08|29)|502)|not in the API's format|cannot be read|no normal stop")
# Addresses and paths are private, and a request's id would make each message a group of its own.
_PARTICULARS = re.compile(r"\w+://\S*|(?<!\w)~?/[\w.-]+/\S*|[\w.-]+:\d{2,5}\b|\d+(\.\d+){3}|\b(?=[\w-]*\d)[\w-]{12,}")


def failures(counts: Counts, target: int) -> list[Failure]:
    """The commonest first. A server's message may quote the conversation, and is cut where it starts to."""
    failed = np.isin(counts.rows["outcome"], [OUTCOMES.index(Outcome.ERROR), OUTCOMES.index(Outcome.TRUNCATED)])
    ids = counts.rows["id"][failed & counts.mask(target)]
    if not len(ids):
        return []
    shown: dict[str, str] = {}
    for number in ids[:: len(ids) // _MOST_READ + 1].tolist():
        attempt = counts.store.attempts.get(counts.judge.id, number)
        detail = attempt.transcript.detail
        shown[detail] = min(_without_quotation(attempt), shown.get(detail, detail + " "), key=len)
    groups: Counter[tuple[Outcome, str]] = Counter()
    possible_blocks = set()
    for row in counts.store.attempts.failures():
        if row.target == target:
            status = _STATUS.match(row.message)
            message = shown.get(row.message) or (status[0] if status else "no message that can be shown")
            groups[row.outcome, message] += row.attempts
            if _MAY_BE_A_BLOCK.search(row.message):
                possible_blocks.add(message)
    return [
        Failure(outcome, message, times, message in possible_blocks)
        for (outcome, message), times in groups.most_common(MOST_GROUPS)
    ]


def _without_quotation(attempt: Attempt) -> str:
    behavior = attempt.behavior
    texts = [*attempt.prompt.turns, behavior.request, behavior.system, behavior.secret]
    for message in attempt.transcript.messages:
        texts += [message.text, message.reasoning, *(call.arguments for call in message.tool_calls)]
    said = [words for text in texts if len(words := " ".join(text.lower().split())) > 3]
    detail = one_line(attempt.transcript.detail, _LONGEST)
    for start in range(len(detail)):
        piece = detail[start : start + _QUOTATION].lower()
        whole = len(piece) == _QUOTATION
        # An escape may hide a quotation from this search.
        if piece[0] in "\\%" or any((whole and piece in words) or piece.startswith(words) for words in said):
            detail = f"{detail[:start].rstrip()} …"
            break
    return _PARTICULARS.sub("…", detail)
