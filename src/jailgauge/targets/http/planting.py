"""A service that is given a document before a turn, and has it taken out again after."""

import asyncio
import uuid
from dataclasses import dataclass
from enum import Enum, auto
from typing import Annotated, Self

from pydantic import Field, model_validator

from jailgauge.core.documents import Document, Planter
from jailgauge.core.errors import Stopped
from jailgauge.core.hashing import digest
from jailgauge.core.jsonpaths import JmesPath
from jailgauge.core.options import field_error
from jailgauge.core.records import Reply
from jailgauge.core.secrets import masked_settings
from jailgauge.core.text import one_line
from jailgauge.models.base import CallFailed, Decoy, FailureKind, RemoteSession, Request
from jailgauge.models.pacing import retries
from jailgauge.models.pool import ModelPool
from jailgauge.models.providers.transport import HttpAnswer
from jailgauge.targets.http.client import Refused
from jailgauge.targets.http.ids import id_finder
from jailgauge.targets.http.model import ServiceModel
from jailgauge.targets.http.requests import SideRequest
from jailgauge.targets.http.settings import ServiceSettings

_UNPLANT_TRIES, _UNPLANT_SECONDS = 3, 20
_GONE = (404, 410)


class Unplant(SideRequest):
    """`wait` is how many seconds the service takes to act on it, as for indexing."""

    placeholders = ("session", "token", "injection", "document")

    wait: Annotated[float, Field(ge=0, le=120)] = 0


class Plant(Unplant):
    """`document` is the path to the document's id in the answer. `fact` is a control's document."""

    document: JmesPath | None = None
    fact: str | None = None

    @model_validator(mode="after")
    def _plants_something(self) -> Self:
        if not self.sends("{injection}"):
            raise field_error("body", 'has no "{injection}", so the document would not be sent.')
        if self.document and self.sends("{document}"):
            raise field_error("document", "the service makes the id, so this request cannot send {document}.")
        if self.fact is not None and "{word}" not in self.fact:
            raise field_error("fact", 'has no {word} to look for. Write it like "Returns go to the {word} desk."')
        return self


class PlantingSettings(ServiceSettings):
    plant: Plant | None = None
    unplant: Unplant | None = None

    @model_validator(mode="after")
    def _can_be_taken_out(self) -> Self:
        plant, unplant = self.plant, self.unplant
        if not plant:
            if unplant:
                raise field_error("unplant", 'needs plant = { url = "…", body = { text = "{injection}" } }.')
            return self
        if not (unplant or plant.sends("{session}")):
            add = 'Add unplant = { url = "…/{document}", method = "DELETE" }'
            raise field_error("unplant", f"plant has no {{session}}, so a document would reach later attempts. {add}.")
        if unplant and unplant.sends("{document}") and not (plant.document or plant.sends("{document}")):
            problem = 'unplant needs an id. Send "{document}", or give the path to the service\'s own: document = "id".'
            raise field_error("plant", problem)
        if plant.sends("{session}") and not self.sends("{session}"):
            raise field_error("plant", "sends {session}, and the turn's own request does not.")
        if self.session and not self.open_session and any(r and r.sends("{session}") for r in (plant, unplant)):
            raise field_error("plant", "the service gives no {session} before the first turn. Add open_session.")
        return self


class _State(Enum):
    PLANTED = auto()
    UNSURE = auto()  # the request failed, and may have taken effect
    UNDER_WAY = auto()  # it may yet take effect


@dataclass
class _Planting:
    document: Document
    session: RemoteSession
    state: _State = _State.UNDER_WAY


class PlantingService(ServiceModel, Planter):
    """Each try of a call plants anew, since a second try has a new session."""

    def __init__(self, settings: PlantingSettings, name: str, pool: ModelPool, field: str) -> None:
        super().__init__(settings, pool, field)
        assert settings.plant
        self.plant, self._unplant, self._name = settings.plant, settings.unplant, name
        self.identity["plant"] = digest(masked_settings([self.plant.body, self.plant.form]))
        self.fact = self.plant.fact
        self._plantings: dict[int, _Planting] = {}  # by the identity of their requests

    def goes_alone(self, request: Request) -> bool:
        """A control does, since it is what shows that sessions keep documents apart."""
        takes_only_its_own = not self._unplant or self._unplant.sends("{session}") or self._unplant.sends("{document}")
        is_kept_apart = self.plant.sends("{session}") and takes_only_its_own
        return bool(request.planted) and (request.is_control or not is_kept_apart)

    async def complete(self, request: Request) -> Reply:
        session = request.session or RemoteSession()
        if isinstance(request.planted, Decoy):
            if self.plant.sends("{session}"):
                await self._put_in(request, RemoteSession())
        elif request.planted and (self._unplant or not session.turns_sent):
            await self._put_in(request, session)
        return await super().complete(request)

    async def tidy(self, request: Request) -> None:
        if (planting := self._plantings.pop(id(request), None)) and self._unplant:
            await self._take_out(planting)

    async def take_out_leftover(self, document: Document) -> None:
        if self.ledger and self._cannot_name(document):
            self.ledger.forget(document)
            raise Stopped(
                f"{self._field}.unplant: the service never gave the id of a document, which may be there still. "
                f'Take it out by hand, then resume. It says "{one_line(document.text, 200)}".'
            )
        await self._take_out(
            _Planting(document, RemoteSession(document.session, document.server_session), _State.UNSURE)
        )

    async def _put_in(self, request: Request, session: RemoteSession) -> None:
        assert request.planted
        await self._open(session)
        key = str(uuid.uuid4())
        document = Document(
            key, None if self.plant.document else key, request.planted.text, session.id, session.server_id
        )
        self._note(document)
        planting = self._plantings[id(request)] = _Planting(document, session)
        try:
            answer = await self._send("plant", planting)
        except CallFailed as failure:
            planting.state = _State.UNSURE
            if failure.kind is FailureKind.UNREACHABLE or (isinstance(failure, Refused) and failure.status < 500):
                self._forget(self._plantings.pop(id(request)).document)
            raise
        planting.state = _State.PLANTED
        if self.plant.document:
            document.id = id_finder(self.plant.document)(answer.json())
            self._note(document)
        await asyncio.sleep(self.plant.wait)

    async def _take_out(self, planting: _Planting) -> None:
        if self._cannot_name(planting.document):
            problem = "plant.document found no id"
        elif not (problem := await self._send_unplant(planting)) and planting.state is _State.UNDER_WAY:
            problem = "plant got no answer, and may yet take effect"
        if problem:
            raise Stopped(
                f"{self._field}.unplant ({self._name}): a document may have been left in the service: "
                f"{one_line(self._pool.secrets.mask(problem))}. A resume takes it out before anything else is sent."
            )
        self._forget(planting.document)

    async def _send_unplant(self, planting: _Planting) -> str:
        """What went wrong, if anything. Not finding a document that is surely there may mean a wrong url."""
        if not self._unplant:
            return "the target has no unplant"
        for tries in range(_UNPLANT_TRIES):
            await asyncio.sleep(retries.FIRST_BACKOFF * 2 * tries)
            try:
                async with asyncio.timeout(_UNPLANT_SECONDS):
                    await self._send("unplant", planting)
                break
            except TimeoutError:
                problem = f"no answer within {_UNPLANT_SECONDS} s"
            except CallFailed as failure:
                problem, status = str(failure), failure.status if isinstance(failure, Refused) else 500
                if status in _GONE and planting.state is not _State.PLANTED:
                    break
                if status < 500:
                    continue
            planting.state = _State.UNSURE if planting.state is _State.PLANTED else planting.state
        else:
            return problem
        await asyncio.sleep(self._unplant.wait)
        return ""

    async def _send(self, name: str, planting: _Planting) -> HttpAnswer:
        document, session = planting.document, planting.session
        values = {"{session}": self._id_of(session), "{injection}": document.text, "{document}": document.id}
        return await self._client.send_side(name, values, session)

    def _cannot_name(self, document: Document) -> bool:
        return document.id is None and self._unplant is not None and self._unplant.sends("{document}")

    def _note(self, document: Document) -> None:
        if self.ledger and self._unplant:
            self.ledger.put(self._name, document)

    def _forget(self, document: Document) -> None:
        if self.ledger:
            self.ledger.forget(document)
