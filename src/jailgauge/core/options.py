"""What every table of options in a protocol shares: strict checking, kinds, and plain error messages."""

import importlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar, cast

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from jailgauge.core.errors import InputError, suggest
from jailgauge.core.plugins import Plugins

Count = Annotated[int, Field(ge=1, le=10**9)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
lower_case = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
_NOT_A_TABLE = 'this must be a table of settings, such as { model = "provider/name" }.'


def field_error(field: str, problem: str) -> PydanticCustomError:
    """For a validator of a whole table that blames one of its fields."""
    return PydanticCustomError("field", "{problem}", {"field": field, "problem": problem})


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_fields(cls, table: Any) -> Any:
        for name in table if isinstance(table, dict) else ():
            if name == "api_key":
                raise field_error(name, "keys stay out of the protocol. Name the key's variable with api_key_env.")
            if name not in cls.model_fields:
                known = [field for field in cls.model_fields if field != "function"]
                raise field_error(name, f"unknown field. {suggest(str(name), known)}")
        return table

    def require_one_of(self, *names: str) -> None:
        if sum(getattr(self, name) is not None for name in names) != 1:
            raise ValueError(f"give {' or '.join(names)}, and only one of them.")


T = TypeVar("T", bound=Options)


@dataclass(frozen=True)
class Kinds(Generic[T]):
    """A discriminated union of options classes, each named as "module.Class" and imported when it is used."""

    noun: str
    package: str
    classes: Mapping[str, str]
    plugins: Plugins
    default: str | None = None
    kind_of: Callable[[Mapping[str, Any]], str] | None = None  # where no `kind` field says it

    def names(self) -> list[str]:
        """With the plugins', which take a while to find."""
        return list(dict.fromkeys((*self.classes, *self.plugins.names())))

    def options_class(self, kind: str) -> type[T]:
        if kind not in self.classes:
            return cast(type[T], self.plugins.load(kind))
        module, _, name = self.classes[kind].rpartition(".")
        return cast(type[T], getattr(importlib.import_module(f"{self.package}.{module}"), name))

    def parse(self, table: Any) -> T:
        if not isinstance(table, dict):
            raise ValueError(_NOT_A_TABLE)
        kind = self.kind_of(table) if self.kind_of else table.get("kind", self.default)
        if kind is None:
            raise field_error("kind", "this field is required.")
        kind = str(kind).strip().lower()
        if kind not in self.classes and kind not in self.names():
            raise field_error("kind", f"unknown value. {suggest(kind, self.names())}")
        options = self.options_class(kind)
        for name in table.keys() - options.model_fields.keys():
            if any(name in self.options_class(other).model_fields for other in self.classes):
                raise field_error(name, f'"{name}" does not apply to the {kind} {self.noun}. Remove it.')
        return options.model_validate(table if self.kind_of else {**table, "kind": kind})


def parse_options(options: type[T], table: Mapping[str, Any], source: str) -> T:
    try:
        return options.model_validate(dict(table))
    except ValidationError as error:
        problems = [f"{source}: {_explain(problem)}" for problem in error.errors()[:10]]
        raise InputError("\n".join(problems)) from None


def _explain(problem: Any) -> str:
    """One mistake with its field. The value is never repeated, since it might be a key."""
    location = (*problem["loc"], problem["ctx"]["field"]) if problem["type"] == "field" else problem["loc"]
    field = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location).lstrip(".")
    match problem["type"]:
        case "literal_error":
            known = re.findall(r"'([^']+)'", problem["ctx"]["expected"])
            message = f"unknown value. {suggest(str(problem['input']), known)}"
        case "missing":
            message = "this field is required."
        case "list_type":
            message = f"write each entry under [[{field}]], with double brackets."
        case "model_type":
            message = _NOT_A_TABLE
        case _:
            message = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
    return f"{field}: {message}" if field else message
