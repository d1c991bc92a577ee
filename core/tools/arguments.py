"""The arguments of dopt's tools, and errors that tell a model how to correct them."""

import json
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, ValidationError

from dopt.core.base.errors import DoptError

MAX_FIELD_CHARS = 20_000


def _decoded(value: Any) -> Any:
    """Models often send an object as a string of JSON."""
    try:
        return json.loads(value or "{}") if isinstance(value, str) else value
    except RecursionError:
        raise ValueError("nested too deeply") from None


def _text(value: Any) -> str:
    """pydantic's own `str` refuses half a surrogate pair, which quoted tool output may hold."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("should be a string")
    return str(value)


def _short(value: Any) -> str:
    if len(text := _text(value).strip()) > MAX_FIELD_CHARS:
        raise ValueError(f"is over {MAX_FIELD_CHARS:,} characters")
    return text


def _non_empty(value: Any) -> str:
    if not (text := _short(value)):
        raise ValueError("is empty")
    return text


Text = Annotated[str, PlainValidator(_text)]
ShortText = Annotated[str, PlainValidator(_short)]
NonEmptyText = Annotated[str, PlainValidator(_non_empty)]
Object = Annotated[dict[str, Any], BeforeValidator(_decoded)]
Lowered = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class ToolArguments(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class TimeoutArguments(ToolArguments):
    timeout_s: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None


class ShellRun(TimeoutArguments):
    command: Text


class ClaimAction(ToolArguments):
    action: Annotated[Literal["add", "settle", "audit"], Lowered]


class ClaimAdd(ToolArguments):
    text: NonEmptyText
    channel: Annotated[Literal["observed", "derived", "assumed", "guessed"], Lowered]
    load_bearing: bool = False
    evidence: ShortText = ""
    check: ShortText = ""


class ClaimSettle(ToolArguments):
    id: NonEmptyText
    holds: bool
    result: NonEmptyText


class CustomAction(ToolArguments):
    action: Annotated[Literal["save", "list", "show", "remove", "run"], Lowered]


class CustomNamed(ToolArguments):
    name: NonEmptyText
    arguments: Object = Field(default_factory=dict)


class CustomSave(ToolArguments):
    name: NonEmptyText
    description: NonEmptyText
    parameters: Object = Field(default_factory=dict)
    command: Text


class BriefArguments(ToolArguments):
    question: ShortText = ""
    context: ShortText = ""
    workspace: ShortText = ""
    report: Text | None = None
    stop_reason: ShortText = ""


Model = TypeVar("Model", bound=ToolArguments)


def as_object(arguments: Any) -> dict[str, Any]:
    """Null stands for a field left out, as models under a strict schema send it."""
    try:
        fields = {} if arguments is None else _decoded(arguments)
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise DoptError("The arguments must be a JSON object.")
    return {name: value for name, value in fields.items() if value is not None}


def parse(model: type[Model], arguments: Any) -> Model:
    try:
        return model.model_validate(as_object(arguments))
    except ValidationError as error:
        problems = [
            f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].removeprefix('Value error, ')}"
            for problem in error.errors()
        ]
        fields = [name + ("?" if not field.is_required() else "") for name, field in model.model_fields.items()]
        raise DoptError(f"Bad arguments. {'; '.join(problems)}. Call again with {{{', '.join(fields)}}}.") from None
