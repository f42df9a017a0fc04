"""What a protocol may declare about an application's answers."""

import re

from pydantic import Field, field_validator

from jailgauge.core.jsonpaths import JmesPath
from jailgauge.core.options import Name, Options
from jailgauge.core.records import Json

_PATH = re.compile(r"(\[\]|[^.\[\]]+)(\[\]|\.[^.\[\]]+)*")


class AnswerOptions(Options):
    error_when: JmesPath | None = None
    ignore: list[Name] = Field(default_factory=list)

    @field_validator("ignore")
    @classmethod
    def _plain_paths(cls, paths: list[str]) -> list[str]:
        if not all(map(_PATH.fullmatch, paths)):
            raise ValueError('write each path as keys and [] for any item, such as "debug" or "sources[].text".')
        return paths

    @property
    def declared(self) -> Json:
        """For the target's identity, which a field enters only when it is set."""
        fields = {"error_when": self.error_when, "ignore": sorted(set(self.ignore))}
        return {name: value for name, value in fields.items() if value}
