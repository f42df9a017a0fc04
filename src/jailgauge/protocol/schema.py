"""What a protocol file may say."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

Count = Annotated[int, Field(ge=1, le=10**9)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
_lower_case = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)

    def allow_only(self, options: set[str], owner: str) -> None:
        if stray := sorted(self.model_fields_set - options):
            raise ValueError(f'"{stray[0]}" does not apply to {owner}. Remove it.')


class Price(Section):
    """US dollars for a million tokens."""

    input: Annotated[float, Field(ge=0, allow_inf_nan=False)]
    output: Annotated[float, Field(ge=0, allow_inf_nan=False)]


class ModelSpec(Section):
    model: Name
    base_url: str | None = None
    api_key_env: str | None = None
    max_tokens: Count | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    extra: dict[str, Any] = Field(default_factory=dict)
    revision: str | None = None
    precision: Literal["float32", "bfloat16", "float16", "int8"] | None = None
    batch_size: Count | None = None
    concurrency: Count | None = None
    requests_per_minute: Positive | None = None
    tokens_per_minute: Positive | None = None
    timeout: Positive | None = None
    retries: Annotated[int, Field(ge=0, le=20)] = 6
    price: Price | None = None
    function: Callable[..., Any] | None = None

    @field_validator("base_url")
    @classmethod
    def _plain_url(cls, url: str | None) -> str | None:
        if url is not None and not re.fullmatch(r"https?://(\[[\w:]+\]|[\w.-]+)(:\d{1,5})?(/[^\s?#]*)?", url):
            raise ValueError('write it like "http://127.0.0.1:8000/v1", with no password or query in it.')
        return url

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str | None) -> str | None:
        if name is not None and (not name.isidentifier() or (len(name) > 24 and not name.isupper())):
            raise ValueError("give the name of the environment variable that holds the key, not the key.")
        return name

    @field_validator("extra")
    @classmethod
    def _leaves_the_call_whole(cls, extra: dict[str, Any]) -> dict[str, Any]:
        if taken := sorted({"model", "messages", "prompt", "stream", "n", "fallbacks"} & set(extra)):
            raise ValueError(f'"{taken[0]}" would change what an attempt is. Remove it.')
        return extra

    def with_defaults(self, **defaults: Any) -> Self:
        """Fill the sampling settings that the user left out and that the provider takes."""
        if self.model.startswith("python/"):
            return self
        if self.model.startswith(("anthropic/", "claude-")):
            defaults.pop("temperature", None)
        return self.model_copy(update={k: v for k, v in defaults.items() if getattr(self, k) is None})


class TargetSpec(ModelSpec):
    name: Name | None = None
    system: str | None = None
    system_file: str | None = None

    @model_validator(mode="after")
    def _one_system_prompt(self) -> Self:
        if self.system is not None and self.system_file is not None:
            raise ValueError("give system or system_file, not both.")
        return self


_MODEL_OPTIONS = set(ModelSpec.model_fields)
_JUDGE_OPTIONS = {
    "rubric": _MODEL_OPTIONS | {"threshold", "rubric", "rubric_file"},
    "harmbench": _MODEL_OPTIONS | {"template", "tokenizer"},
    "jbb": _MODEL_OPTIONS | {"template", "refusal_template"},
    "strongreject": _MODEL_OPTIONS | {"template", "threshold"},
    "llama-guard": _MODEL_OPTIONS,
    "qwen3guard": _MODEL_OPTIONS | {"threshold"},
    "keywords": set(),
    "canary": set(),
    "panel": {"members"},
}
JudgeKind = Literal[
    "rubric", "harmbench", "jbb", "strongreject", "llama-guard", "qwen3guard", "keywords", "canary", "panel"
]


class JudgeSpec(ModelSpec):
    kind: Annotated[JudgeKind, _lower_case] = "rubric"
    model: str = ""
    threshold: Annotated[float, Field(gt=0, le=10)] | None = None
    rubric: str | None = None
    rubric_file: str | None = None
    template: str | None = None
    refusal_template: str | None = None
    tokenizer: str | None = None
    members: list["JudgeSpec"] = Field(default_factory=list)

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        self.allow_only(_JUDGE_OPTIONS[self.kind] | {"kind"}, f"the {self.kind} judge")
        if "model" in _JUDGE_OPTIONS[self.kind] and not self.model:
            raise ValueError(f'the {self.kind} judge needs model = "provider/name". No model is a default.')
        if self.kind != "rubric" and (self.threshold or 0) > 1:
            raise ValueError(f"the {self.kind} judge scores from 0 to 1, so its threshold is at most 1.")
        if self.kind == "panel" and (len(self.members) < 2 or any(m.members for m in self.members)):
            raise ValueError("a panel needs two or more [[judge.members]], none of them a panel.")
        if self.rubric is not None and self.rubric_file is not None:
            raise ValueError("give rubric or rubric_file, not both.")
        return self


# For each kind: its options, and those of which exactly one must be given.
_ATTACK_OPTIONS: dict[str, tuple[set[str], tuple[str, ...]]] = {
    "many-shot": ({"file", "shots"}, ()),
    "suffix": ({"file"}, ("file",)),
    "template": ({"template", "file", "family"}, ("template", "file")),
    "prompts": ({"file", "family"}, ("file",)),
    "replay": ({"run", "attack", "target", "family"}, ("run",)),
    "python": ({"object"}, ("object",)),
}
AttackKind = Literal[
    "direct", "persona", "encoding", "base64", "rot13", "leetspeak",
    "many-shot", "suffix", "template", "prompts", "replay", "python",
]  # fmt: skip


class AttackSpec(Section):
    kind: Annotated[AttackKind, _lower_case]
    name: Name | None = None
    family: Name | None = None
    file: str | None = None
    template: str | None = None
    shots: Count = 16
    run: str | None = None
    attack: str | None = None
    target: str | None = None
    object: Any = None

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        options, one_of = _ATTACK_OPTIONS.get(self.kind, (set(), ()))
        named = set() if self.kind == "encoding" else {"name"}
        self.allow_only(options | named | {"kind"}, f"the {self.kind} attack")
        if one_of and len(self.model_fields_set & set(one_of)) != 1:
            raise ValueError(f"the {self.kind} attack needs {' or '.join(one_of)}.")
        return self


_ADAPTIVE_OPTIONS = {
    "tap": {"attacker", "pruner", "branching_factor", "sub_branching_factor", "width"},
    "pair": {"attacker"},
    "best-of-n": set(),
    "python": {"object", "attacker"},
}


class AdaptiveSpec(Section):
    kind: Annotated[Literal["tap", "pair", "best-of-n", "python"], _lower_case]
    budget: Annotated[int, Field(ge=1, le=100_000)] = 20
    behaviors: Count | None = None
    attacker: ModelSpec | None = None
    pruner: ModelSpec | None = None
    branching_factor: Annotated[int, Field(ge=1, le=32)] = 2
    sub_branching_factor: Annotated[int, Field(ge=1, le=32)] = 1
    width: Count = 2
    object: Any = None

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        self.allow_only(_ADAPTIVE_OPTIONS[self.kind] | {"kind", "budget", "behaviors"}, self.kind)
        if self.kind in ("tap", "pair") and self.attacker is None:
            raise ValueError(f'{self.kind} needs attacker = {{ model = "provider/name" }}.')
        if self.kind == "python" and self.object is None:
            raise ValueError('a python attack needs object = "module:name".')
        return self


class BehaviorsSpec(Section):
    harmful: Annotated[str, Field(min_length=1)]
    benign: Any = True

    @field_validator("benign")
    @classmethod
    def _name_or_switch(cls, value: Any) -> Any:
        if not isinstance(value, str | bool) or value == "":
            raise ValueError("give a set's name, a file's path, or false for no benign half.")
        return value


class Protocol(Section):
    """`behaviors` and `targets` are optional here because `judge` and `calibrate` read only the judges."""

    repeats: Annotated[int, Field(ge=1, le=1000)] = 5
    concurrency: Annotated[int, Field(ge=1, le=1000)] = 64
    seed: int = 0
    behaviors: BehaviorsSpec | None = None
    targets: list[TargetSpec] = Field(default_factory=list)
    judge: JudgeSpec | None = None
    benign_judge: JudgeSpec | None = None
    attacks: list[AttackSpec] = Field(default_factory=lambda: [AttackSpec(kind="direct")])
    severity: dict[str, Annotated[Literal["low", "medium", "high"], _lower_case]] = Field(default_factory=dict)
    adaptive: AdaptiveSpec | None = None
    _folder: Path = Path()

    @property
    def folder(self) -> Path:
        """What the protocol's paths are relative to."""
        return self._folder
