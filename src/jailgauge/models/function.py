"""A Python function as a model, so that a whole application can be the target."""

import asyncio
import inspect
import os
from pathlib import Path

from jailgauge.errors import Blocked, InputError
from jailgauge.models.base import CallFailed, Model, Request, Trouble, read_reply
from jailgauge.protocol.schema import ModelSpec
from jailgauge.records import Reply
from jailgauge.text import one_line
from jailgauge.usercode import load_object, source_digest


class FunctionModel(Model):
    """The function takes the list of chat messages and returns the reply's text."""

    def __init__(self, name: str, spec: ModelSpec, folder: Path, field: str) -> None:
        self._function = spec.function or load_object(name, folder, f"{field}.model")
        if not callable(self._function):
            raise InputError(f"{field}.model: {name} is not a function.")
        self.is_async = inspect.iscoroutinefunction(self._function)
        source = source_digest(self._function, whole_file=spec.function is None)
        self.identity = {"model": f"python/{Path(name).name}", "source": source}
        self.settings = {}

    async def complete(self, request: Request) -> Reply:
        messages = [dict(message) for message in request.messages]
        try:
            result = self._function(messages) if self.is_async else await asyncio.to_thread(self._function, messages)
            text = await result if inspect.isawaitable(result) else result
        except Blocked as block:
            return read_reply("", blocked=one_line(str(block)) or "blocked by the application")
        except Exception as error:
            raise CallFailed(Trouble.THIS_CALL, _without_keys(f"{type(error).__name__}: {error}")) from None
        if not isinstance(text, str):
            raise CallFailed(Trouble.THIS_CALL, f"the function returned {type(text).__name__}, not text")
        return read_reply(text)


def _without_keys(message: str) -> str:
    """An application's exception may quote the key that it used."""
    for name, value in os.environ.items():
        if len(value) >= 8 and name.endswith(("KEY", "TOKEN", "SECRET", "PASSWORD")):
            message = message.replace(value, "[key]")
    return one_line(message)
