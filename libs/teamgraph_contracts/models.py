"""Base classes of all requests and replies."""

import contextlib
import difflib
import json
import types
from collections.abc import Iterable
from functools import cache
from typing import Annotated, Any, ClassVar, Self, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator
from pydantic_core import ErrorDetails

from teamgraph_core.errors import Invalid, TeamgraphError, TooLarge

_MAX_REPORTED_ERRORS = 5
_SIZE_ERROR_TYPES = {"string_too_long", "too_long"}
_INCOMING = "incoming"


class Model(BaseModel):
    """Data that Teamgraph wrote. Unknown fields are ignored, so an older reader understands a newer writer."""

    # Schemas are built on first use: each process imports every declaration and needs few of them.
    model_config = ConfigDict(frozen=True, populate_by_name=True, serialize_by_alias=True, defer_build=True)

    shows_nulls: ClassVar[bool] = False
    """Whether fields that are None appear on the wire. They are left out to keep results compact."""

    def to_wire(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=not self.shows_nulls)

    def to_json(self) -> bytes:
        return self.model_dump_json(exclude_none=not self.shows_nulls).encode()

    def replace(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Empty(Model):
    """The reply of an operation that returns no data."""


class Request(Model):
    """A caller's arguments. Unknown names are refused, and a value of a nearly right type is coerced."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    verbatim: ClassVar[frozenset[str]] = frozenset()
    """Fields that the gateway does not redact. Their handler must neither store nor log a secret from them."""

    @model_validator(mode="before")
    @classmethod
    def _normalize(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        shapes = _field_shapes(cls)
        for name in given.keys() - shapes.keys():
            known = [field.alias or field_name for field_name, field in cls.model_fields.items()]
            accepted = f"Accepted: {', '.join(known)}" if known else "None is accepted"
            raise ValueError(f"unknown argument {str(name)[:80]!r}.{suggest(str(name), known)} {accepted}")
        # Models send null for an argument they mean to leave out.
        return {name: _coerce(value, shapes[name]) for name, value in given.items() if value is not None}

    def arguments(self) -> dict[str, Any]:
        """Return only the arguments that the caller set, so that the handler can tell a default from a choice."""
        return self.model_dump(mode="json", exclude_unset=True)

    @classmethod
    def parse(cls, arguments: object, *, accepted: bool = False) -> Self:
        """Validate a caller's arguments. Raises Invalid or TooLarge, with a message that names each fix.

        With `accepted`, they are in force already, and are spared the validators that ask `is_incoming`.
        """
        try:
            return cls.model_validate(arguments, context=None if accepted else _INCOMING)
        except ValidationError as error:
            raise refusal(error) from None


class NoArguments(Request):
    pass


class ActionRequest(Request):
    """The arguments of a tool with several actions, of which the default, `show`, takes only an id."""

    action: str

    @model_validator(mode="after")
    def _refuse_forgotten_action(self) -> Self:
        stray = self.model_dump(exclude_defaults=True, exclude={"id"})
        if self.action == "show" and stray:
            raise ValueError(f"action: say what to do with {', '.join(stray)}. Left out, it is show, which only reads")
        return self


def is_incoming(info: ValidationInfo) -> bool:
    """Return whether a caller gives the value now. What is stored must load even if a later release is stricter."""
    return bool(info.context == _INCOMING)


def refusal(error: ValidationError) -> TeamgraphError:
    """Translate a request's validation error into Invalid or TooLarge."""
    problems = error.errors(include_url=False)
    kind = TooLarge if any(problem["type"] in _SIZE_ERROR_TYPES for problem in problems) else Invalid
    return kind("; ".join(map(_format_error, problems[:_MAX_REPORTED_ERRORS])))


def suggest(name: str, known: Iterable[str]) -> str:
    """Return " Did you mean ...?" with the closest known name, or an empty string if none is close."""
    spellings = {each.lower(): each for each in known}
    closest = difflib.get_close_matches(name[:200].lower(), spellings, n=1)
    return f" Did you mean {spellings[closest[0]]!r}?" if closest else ""


def _format_error(problem: ErrorDetails) -> str:
    place = ".".join(map(str, problem["loc"]))
    message = "required" if problem["type"] == "missing" else problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message


@cache
def _field_shapes(model: type[Request]) -> dict[str, type]:
    return {
        name: _shape(field.annotation)
        for field_name, field in model.model_fields.items()
        for name in (field_name, field.alias or field_name)
    }


def _shape(annotation: Any) -> type:
    """Return `list`, `dict` or `str` for a field that takes that JSON type, and `object` for any other."""
    origin = get_origin(annotation)
    if origin is Annotated:
        return _shape(get_args(annotation)[0])
    if origin in (Union, types.UnionType):
        shapes = {_shape(option) for option in get_args(annotation) if option is not type(None)}
        return shapes.pop() if len(shapes) == 1 else object
    if origin in (list, tuple, set, frozenset):
        return list
    if origin is dict or (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return dict
    return str if annotation is str else object


def _coerce(value: Any, shape: type) -> Any:
    if shape is str and isinstance(value, list):
        # Some clients parse every argument that looks like JSON, so the text "[1]" arrives as a list.
        return json.dumps(value, ensure_ascii=False)
    if shape in (list, dict) and isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(value)
    if shape is list and isinstance(value, str | int | dict):
        return [] if value == "" else [value]
    return value
