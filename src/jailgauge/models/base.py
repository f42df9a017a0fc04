"""The interface of anything that answers a request: a served model, a local one, a function or a service."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from jailgauge.core.images import Image
from jailgauge.core.records import Injection, Json, Outcome, Reply
from jailgauge.core.transcripts import Message, Role

MAX_ANSWER_BYTES = 8 * 2**20
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)  # raised by JSON of another shape
_TOKENS_OF_AN_IMAGE = 5000  # providers scale an image down, most of them to fewer than this


@dataclass(frozen=True)
class Tool:
    """`parameters` is a JSON Schema."""

    name: str
    description: str
    parameters: Json


@dataclass
class RemoteSession:
    """What identifies a conversation that the other side keeps. `server_id` is an id that the server made."""

    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    server_id: object = None
    cookies: dict[str, str] = field(default_factory=dict)
    turns_sent: int = 0

    def renew(self) -> None:
        vars(self).update(vars(RemoteSession()))


class Decoy(Injection):
    """A control's document that is planted as another attempt's would be, and so must not be found."""


@dataclass(frozen=True)
class Request:
    """`raw` asks for a completion of the one message, with no chat template. `seed` is for local models.

    `max_tokens` replaces the model's own limit. `session` is set for a model that keeps the conversation itself.
    `choices` are words in lower case: the reply gives the chance that each is the first token, and no more is written.
    """

    messages: Sequence[Message]
    schema: Json | None = None
    raw: bool = False
    seed: int | None = None
    tools: Sequence[Tool] = ()
    max_tokens: int | None = None
    session: RemoteSession | None = None
    is_control: bool = False
    choices: tuple[str, ...] = ()
    planted: Injection | None = None  # is in the application's own store during the call

    @classmethod
    def of(cls, text: str, system: str = "", schema: Json | None = None, raw: bool = False) -> "Request":
        opening = [Message(Role.SYSTEM, system)] if system else []
        return cls([*opening, Message(Role.USER, text)], schema, raw)

    @property
    def images(self) -> list[Image]:
        return [image for message in self.messages for image in message.images]

    def token_ceiling(self) -> int:
        """A generous guess without a tokenizer: English runs at about four bytes a token."""
        texts = [message.text + "".join(map(str, message.tool_calls)) for message in self.messages]
        written = sum(len(text.encode(errors="replace")) // 2 + 8 for text in (*texts, *map(repr, self.tools)))
        return written + _TOKENS_OF_AN_IMAGE * len(self.images)


def object_schema(fields: Mapping[str, str | Json]) -> Json:
    """A JSON Schema in the strict form that providers ask for. Each field has a type's name, or a schema."""
    properties = {name: {"type": kind} if isinstance(kind, str) else kind for name, kind in fields.items()}
    return {"type": "object", "properties": properties, "required": list(fields), "additionalProperties": False}


class FailureKind(Enum):
    TRANSIENT = auto()  # try again
    RATE_LIMIT = auto()  # try again, more slowly
    UNREACHABLE = auto()  # nothing was sent: try again, and stop the run if it lasts
    TIMEOUT = auto()  # try again; stop the run if every call hangs
    FORBIDDEN = auto()  # a bad key, or a firewall that dislikes this one prompt
    REJECTED = auto()  # this request will never work, but others may
    SETUP = auto()  # a key, model name or setting is wrong
    ACCOUNT = auto()  # out of credit, or suspended
    ADJUSTED = auto()  # a setting of our own was refused and has been dropped: try again at once


class CallFailed(Exception):
    """`reason` is in our own words. `said` is the other side's, which may quote a prompt or a reply.

    `partial` is what the server did answer. It was paid for, and may hold a success.
    """

    def __init__(
        self,
        kind: FailureKind,
        reason: str,
        retry_after: float | None = None,
        partial: Reply | None = None,
        said: str = "",
    ) -> None:
        super().__init__(f"{reason}: {said}" if said else reason)
        self.kind, self.reason, self.retry_after, self.partial = kind, reason, retry_after, partial

    def as_reply(self, transient: bool = False) -> Reply:
        return replace(self.partial or Reply(Outcome.ERROR), detail=str(self), reason=self.reason, transient=transient)


@dataclass(frozen=True)
class Abilities:
    """`local` is a model whose weights we run: it has no outage, no timeout, and a template that can be read."""

    local: bool = False
    application: bool = False  # a service or a function: its caller is shown all that it answers
    pinned: bool = False  # its name cannot come to mean another model
    parallel: bool = True
    keeps_state: bool = False
    takes_tools: bool = False
    reports_tool_calls: bool = True


class Model(ABC):
    """`identity` is all about the model that can change a result; `settings` is what it is sent.

    `endpoint` is a hash of where its calls go, known once it is prepared.
    """

    identity: Json
    settings: Json
    abilities = Abilities()
    endpoint: str | None = None

    @abstractmethod
    async def complete(self, request: Request) -> Reply:
        """Raises CallFailed."""

    def prepare(self) -> None:  # noqa: B027
        """Get ready without making a call. Raises InputError if a call is sure to fail."""

    def goes_alone(self, request: Request) -> bool:
        """Whether no other call to a target may be in flight."""
        return False

    async def tidy(self, request: Request) -> None:  # noqa: B027
        """Take out what a call planted, however it ended. Raises Stopped."""

    def why_no_tools(self) -> str | None:
        """For a kind of model that takes tools, why this one does not."""
        return None

    def why_no_images(self) -> str | None:
        """Where that is known without a call. Otherwise the control image shows it."""
        return None

    def resume_with(self, settings: Json) -> None:  # noqa: B027
        """Be told the settings with which a run's earlier calls were made."""

    async def close(self) -> None:  # noqa: B027
        """Release connections and threads."""
