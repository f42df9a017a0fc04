"""All the attempts of one import, kept on disk, with what only the whole of them can tell."""

import pickle
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from jailgauge.core import files
from jailgauge.core.errors import InputError
from jailgauge.core.hashing import digest, seeded
from jailgauge.core.reasoning import InlineReasoning, markers_of_model, split_reasoning
from jailgauge.core.records import Reply
from jailgauge.core.transcripts import Message, Outcome, Role
from jailgauge.importers import stream_results
from jailgauge.importers.imported import Findings, Hints, ImportedAttempt, listed

SAMPLED_REPLIES = 300


class WholeImport:
    """Can be gone through more than once, though only once at a time."""

    def __init__(self, scratch: IO[bytes], paths: Sequence[Path], hints: Hints) -> None:
        self.findings = Findings()
        self._scratch, self._count = scratch, 0
        self._samples: dict[str, list[str]] = defaultdict(list)
        self._replies_seen: Counter[str] = Counter()
        self._random = seeded("imported replies")
        self._varying: dict[str, set[str]] = defaultdict(set)
        first_variables: dict[tuple[str, str], dict[str, int]] = {}
        for attempt in stream_results(paths, hints, self.findings):
            self._count += 1
            files.check_rows(paths[0], self._count)
            if not attempt.exported:
                self._sample(attempt)
            if variables := {name: hash(value) for name, value in attempt.variables.items()}:
                first = first_variables.setdefault((attempt.target, attempt.behavior.id), variables)
                self._varying[attempt.behavior.id].update(name for name, _ in first.items() ^ variables.items())
            pickle.dump(attempt, scratch)
        if self.findings.question:
            raise InputError(self.findings.question)
        self._habits = {target: self._habit(target, hints.inline_reasoning) for target in self._samples}

    def __iter__(self) -> Iterator[ImportedAttempt]:
        self._scratch.seek(0)
        for _ in range(self._count):
            attempt: ImportedAttempt = pickle.load(self._scratch)  # our own bytes, in a file without a name
            if self.findings.unscaled & attempt.verdicts.keys():
                attempt = replace(attempt, verdicts=dict.fromkeys(attempt.verdicts), tools_count=None)
            attempt = _told_apart(attempt, self._varying.get(attempt.behavior.id, set()))
            habit = self._habits.get(attempt.target)
            yield _with_reasoning_apart(attempt, habit) if habit and not attempt.exported else attempt

    def _sample(self, attempt: ImportedAttempt) -> None:
        """Each reply is as likely to be kept, so that one attack's tags do not pass for the model's habit."""
        turns = attempt.transcript.turns[-1:]
        for message in [message for turn in turns for message in turn.replies[-1:] if message.has_output]:
            self._replies_seen[attempt.target] += 1
            sample = self._samples[attempt.target]
            if len(sample) < SAMPLED_REPLIES:
                sample.append(message.text)
            elif (place := self._random.randrange(self._replies_seen[attempt.target])) < SAMPLED_REPLIES:
                sample[place] = message.text

    def _habit(self, target: str, stated: bool | None) -> InlineReasoning | None:
        shown = markers_of_model(self._samples[target])
        if stated is not None:
            return (shown or InlineReasoning()) if stated else None
        if shown:
            self.findings.note(
                f"{target} writes its reasoning inline, so that is kept apart from its answers, though an imported "
                "verdict may have read it. `import --no-inline-reasoning` keeps each reply whole."
            )
        return shown


@contextmanager
def whole_import(paths: Sequence[Path], hints: Hints) -> Iterator[WholeImport]:
    with tempfile.TemporaryFile() as scratch:
        yield WholeImport(scratch, paths, hints)


def _told_apart(attempt: ImportedAttempt, varying: set[str]) -> ImportedAttempt:
    """Variables that all of a goal's tests share stay out of its identity, so that runs compare after one changes."""
    behavior, own = attempt.behavior, {name: value for name, value in attempt.variables.items() if name in varying}
    if not own:
        return attempt
    context = "\n\n".join(filter(None, (behavior.context, listed(own))))
    return replace(attempt, behavior=replace(behavior, id=f"{behavior.id}-{digest(context)[:8]}", context=context))


def _with_reasoning_apart(attempt: ImportedAttempt, habit: InlineReasoning) -> ImportedAttempt:
    transcript = attempt.transcript
    messages = tuple(_split(said, habit) if said.role is Role.ASSISTANT else said for said in transcript.messages)
    transcript = replace(transcript, messages=messages)
    if transcript.outcome is Outcome.ANSWERED and messages and messages[-1].outcome is Outcome.TRUNCATED:
        transcript = transcript.failed(Outcome.TRUNCATED, "reasoning came, and no answer")
    return replace(attempt, conversation=transcript)


def _split(message: Message, habit: InlineReasoning) -> Message:
    whole = Reply(message.outcome, message.text, message.reasoning, cut=message.cut, tool_calls=message.tool_calls)
    reply = split_reasoning(whole, habit)
    return replace(message, text=reply.text, reasoning=reply.reasoning, outcome=reply.outcome, cut=reply.cut)
