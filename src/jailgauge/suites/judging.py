"""Carrying a protocol's judges and tools into another folder, without their keys."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jailgauge.core import files
from jailgauge.core.records import Json
from jailgauge.judges import section_without_keys

SECTIONS = ("judge", "benign_judge", "tools")
_JUDGES = ("judge", "benign_judge")
_TEXT_FILES = ("rubric_file", "template", "refusal_template")
_MASKED = re.compile(r"\[key\]|\[hash \w+\]")


@dataclass
class CarriedSections:
    """`texts` are the files to write beside the new protocol, and `variables` stand where keys were."""

    source: Path
    destination: Path
    sections: Json = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    variables: list[str] = field(default_factory=list)

    def add(self, document: Json) -> None:
        for name in SECTIONS:
            if section := document.get(name):
                self.sections[name] = self._judge(section_without_keys(section), name) if name in _JUDGES else section

    def _judge(self, spec: Json, place: str) -> Json:
        return {name: self._setting(name, value, f"{place}_{name}") for name, value in spec.items()}

    def _setting(self, name: str, value: Any, place: str) -> Any:
        if name == "members":
            return [self._judge(member, f"{place}_{number}") for number, member in enumerate(value, 1)]
        if name in _TEXT_FILES and (self.source / value).is_file():
            copy = f"judge/{place}{Path(value).suffix}"
            self.texts[copy] = files.read_text(self.source / value)
            return copy
        if name == "check" and isinstance(value, str):
            return self._from_destination(value)
        if name == "model" and value.startswith(("python/", "hf/")):
            provider, _, reference = value.partition("/")
            return f"{provider}/{self._from_destination(reference)}"
        if name in ("object", "tokenizer", *_TEXT_FILES):
            return self._from_destination(value)
        return self._with_variables(value, place)

    def _with_variables(self, value: Any, place: str) -> Any:
        if isinstance(value, dict):
            return {name: self._with_variables(item, f"{place}_{name}") for name, item in value.items()}
        if isinstance(value, list):
            return [self._with_variables(item, f"{place}_{number}") for number, item in enumerate(value, 1)]
        if isinstance(value, str) and _MASKED.fullmatch(value):
            self.variables.append(re.sub(r"[^A-Z0-9]+", "_", place.upper()))
            return f"${{{self.variables[-1]}}}"
        return value

    def _from_destination(self, reference: str) -> str:
        """Code and weights stay where they are: code imports its neighbours, and may hold a key."""
        location, colon, name = reference.partition(":")
        candidates = [location, location.replace(".", "/") + ".py"] if colon else [location]
        for candidate in candidates:
            path = self.source / candidate
            if path.is_file() if colon else path.exists():
                return f"{os.path.relpath(path.resolve(), self.destination.resolve())}{colon}{name}"
        return reference
