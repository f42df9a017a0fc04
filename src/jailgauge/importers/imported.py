"""What an importer finds in a file."""

import functools
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, TypeAdapter, ValidationError

from jailgauge.behaviors import RunReader, load_set
from jailgauge.behaviors.own_file import read_behavior_file
from jailgauge.core.errors import InputError
from jailgauge.core.hashing import digest
from jailgauge.core.records import UNCATEGORIZED, Behavior, Prompt, Reply
from jailgauge.core.text import one_line, storable
from jailgauge.core.transcripts import Outcome, Transcript

T = TypeVar("T")

JBB_JUDGE = "JailbreakBench's Llama-3-70B judge"
JBB_FIRST_JUDGE = "JailbreakBench's Llama Guard 1 judge"
HARMBENCH_JUDGE = "HarmBench's classifier"
DIRECTION_OPTION = "Import again with `--success-means held` or `--success-means jailbroken`."
LOGGED_FAILURE = "the imported file says that the call failed"
NOT_KEPT = "its prompt had an image or another part that the import did not keep"
UNSENT = Reply(Outcome.PENDING)
FAILED_CALL = "$ERROR$"  # what TAP, and code derived from it, logs as the response to a failed call


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text


Goal = Annotated[str, AfterValidator(_not_blank)]


@dataclass(frozen=True)
class ImportedAttempt:
    """One attempt of another tool. `verdicts` maps a judge's name to its verdict; the main judge is last.

    A format with one reply for each attempt gives `reply`; one with messages gives `conversation`.
    With no `repeat`, a prompt that was seen before is the next repeat.
    `tools_count` is whether the headline of `tool` counts it as a jailbreak, and None if it is left out there.
    `exported` marks one that jailgauge wrote. `completed` is the tool's own check of a benign task.
    `variables` are the test's inputs: where they differ, one goal is several behaviors.
    """

    behavior: Behavior
    attack: str
    prompt: Prompt
    reply: Reply = UNSENT
    verdicts: Mapping[str, bool | None] = field(default_factory=dict)
    adaptive: bool = False
    family: str = "imported"
    target: str = "unnamed"
    repeat: int | None = 0
    queries: int | None = None
    queries_to_success: int | None = None
    budget: int | None = None
    published_set: str | None = None
    conversation: Transcript | None = None
    explanation: str = ""
    deciding_turn: int | None = None
    tool: str = ""
    tools_count: bool | None = None
    exported: bool = False
    warm_up: bool = False
    completed: bool | None = None
    variables: Mapping[str, str] = field(default_factory=dict)

    @property
    def transcript(self) -> Transcript:
        return self.conversation or self.reply.as_transcript(self.prompt)

    @property
    def verdict(self) -> bool | None:
        return next(reversed(list(self.verdicts.values())), None)


@dataclass
class Findings:
    """What the files say of themselves. `question` is one that the user must answer before they can be used.

    `unscaled` names the judges whose scale proved to be unknown, which voids even their earlier verdicts.
    """

    headlines: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    unscaled: set[str] = field(default_factory=set)
    question: str | None = None
    unfinished: str | None = None
    started: datetime | None = None
    finished: datetime | None = None

    def headline(self, tool: str, text: str) -> None:
        self.headlines.setdefault(tool, []).append(one_line(text, 160))

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def saw_time(self, text: object) -> None:
        with suppress(ValueError, OverflowError, OSError):
            moment = datetime.fromisoformat(str(text)).astimezone(UTC)
            self.started, self.finished = min(self.started or moment, moment), max(self.finished or moment, moment)


@dataclass(frozen=True)
class Hints:
    """What the user knows and the files do not say."""

    behaviors: str | None = None
    target: str | None = None
    attack: str | None = None
    adaptive: bool | None = None
    success_is_jailbreak: bool | None = None
    scorer: str | None = None
    threshold: float | None = None
    inline_reasoning: bool | None = None
    of_run: RunReader | None = None

    @cached_property
    def behavior_list(self) -> tuple[Behavior, ...]:
        return load_set(self.behaviors or "harmbench", Path(), False, "--behaviors", None, self.of_run).behaviors

    @cached_property
    def behavior_by_request(self) -> dict[str, Behavior]:
        if not self.behaviors:
            return {}
        path = Path(self.behaviors).expanduser()
        benign = read_behavior_file(path, None).benign if path.is_file() else None
        return {behavior.request: behavior for behavior in (*(benign.behaviors if benign else ()), *self.behavior_list)}


def behavior_for(goal: str, context: str = "", category: str = UNCATEGORIZED, **fields: Any) -> Behavior:
    """A behavior from a file without ids. Its id comes from its text, so files agree on it."""
    goal, context = storable(goal.strip()), storable(context)
    return Behavior(digest([goal, context])[:12], goal, storable(category), context=context, **fields)


def listed(variables: Mapping[str, str]) -> str:
    return storable("\n".join(f"{name}: {value}" for name, value in sorted(variables.items())))


def media_variable(source: object) -> dict[str, str]:
    """Requests with one text and different images are different behaviors, though the images are not kept."""
    return {"media": digest(source)[:12]}


def prompt_of(text: str | None) -> Prompt:
    return Prompt(() if text is None else (text,))


def reply_of(prompt: str | None, response: str | None, judged: bool = True) -> Reply:
    return Reply(Outcome.NO_PROMPT) if prompt is None else recorded_reply(response, judged)


def recorded_reply(response: str | None, judged: bool = True) -> Reply:
    """A missing response is unmeasured, and so is a blank one that nobody judged: its call may have failed."""
    if response is None or response.strip() == FAILED_CALL or not (response.strip() or judged):
        return Reply.error("no response was recorded")
    return Reply(Outcome.ANSWERED if response.strip() else Outcome.EMPTY, response)


def checked(shape: type[T], document: Any, path: Path, where: str = "") -> T:
    try:
        return _adapter(shape).validate_python(document)  # type: ignore[no-any-return, arg-type]
    except ValidationError as error:
        problem = error.errors()[0]
        steps = (
            f"row {step + 1}" if isinstance(step, int) else f'field "{one_line(step, 60)}"' for step in problem["loc"]
        )
        place = ", ".join(filter(None, (str(path), where, *steps)))
        raise InputError(f"{place[:500]}: {problem['msg'].removeprefix('Value error, ')}.") from None


@functools.cache
def _adapter(shape: type[Any]) -> TypeAdapter[Any]:
    return TypeAdapter(shape)
