"""Turns the config file's text into a Config, key by key, so that one mistake costs one key."""

import difflib
import tomllib
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from pydantic_core import SchemaValidator, ValidationError
from pydantic_core import core_schema as schema

from dopt.core.config import Config, PriceOverride
from dopt.core.errors import DoptError
from dopt.core.modes import DEPTHS, MODES
from dopt.core.tiers import parse_level, parse_rearm


def _word(value: object) -> object:
    return value.strip().lower().replace("-", "_") if isinstance(value, str) else value


def _choice(*words: str, **aliases: str) -> schema.CoreSchema:
    return schema.no_info_before_validator_function(
        lambda value: aliases.get(word := str(_word(str(value))), word), schema.literal_schema(list(words))
    )


def _number(**limits: Any) -> schema.CoreSchema:
    return schema.float_schema(allow_inf_nan=False, **limits)


def _then(check: schema.CoreSchema, convert: Callable[[Any], object]) -> schema.CoreSchema:
    return schema.no_info_after_validator_function(convert, check)


_TEXT = schema.str_schema(strip_whitespace=True)
_SWITCH = schema.no_info_before_validator_function(_word, schema.bool_schema())
_BUDGET = schema.int_schema(ge=200)
_NAMES = schema.no_info_before_validator_function(
    lambda value: value.replace(",", " ").split() if isinstance(value, str) else value,
    _then(schema.list_schema(_TEXT), tuple),
)
_PRICE = schema.typed_dict_schema(
    {
        price.name: schema.typed_dict_field(_number(ge=0), required=price.default is not None)
        for price in fields(PriceOverride)
    },
    extra_behavior="forbid",
)

# Pydantic's validators are built directly: its model layer takes longer to import than `dopt status` may take in all.
_KEYS: dict[str, schema.CoreSchema] = {
    "level": schema.no_info_plain_validator_function(parse_level),
    "rearm": schema.no_info_plain_validator_function(parse_rearm),
    "shell": _choice("auto", "bash", "pwsh", "off", true="auto", on="auto", false="off", powershell="pwsh"),
    "shell_timeout_s": _number(gt=0),
    "shell_idle_s": _number(gt=0),
    "tools_dir": _TEXT,
    "depth": _choice(*DEPTHS),
    "budget": _BUDGET,
    "error_factor": _number(ge=1),
    "head_ratio": _number(ge=0, le=1),
    "tail_ratio": _number(ge=0, le=1),
    "min_gain": schema.int_schema(ge=0),
    "leave_alone": _NAMES,
    "hidden_tools": _NAMES,
    "recovery": _SWITCH,
    "recall_max_chars": schema.int_schema(ge=0),
    "recall_max_notes": schema.int_schema(ge=0),
    "recall_tracked": _SWITCH,
    "retention_days": _number(gt=0),
    "language": _choice("auto", "en", "zh", english="en", en_us="en", chinese="zh", zh_cn="zh", 中文="zh"),
    "theme": _TEXT,
}
_TABLES: dict[str, tuple[schema.CoreSchema, schema.CoreSchema]] = {
    "modes": (_choice(*MODES, aging="ageing", catalog="catalogue"), _SWITCH),
    "budgets": (_TEXT, _BUDGET),
    "prices": (_TEXT, _then(_PRICE, lambda prices: PriceOverride(**prices))),
    "keys": (_TEXT, _TEXT),
}


def parse_config(text: str, path: Path) -> Config:
    try:
        written = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        return Config(problems=(f"{path}: not valid TOML, so every default applies: {error}",))
    problems: list[str] = []

    def checked(name: str, check: schema.CoreSchema, value: object) -> Any:
        try:
            return SchemaValidator(check).validate_python(value)
        except ValidationError as error:
            first = error.errors()[0]
            problems.append(f"{path}: {'.'.join([name, *map(str, first['loc'])])} = {value!r}: {first['msg']}")
        except DoptError as error:
            problems.append(f"{path}: {name}: {error}")
        return None

    values: dict[str, Any] = {}
    for spelt, value in written.items():
        key = str(_word(spelt))
        if key in values:
            problems.append(f"{path}: {spelt} is set twice; the first value applies")
        elif key in _KEYS:
            values[key] = checked(spelt, _KEYS[key], value)
        elif key in _TABLES:
            values[key] = {}
            for name, item in (checked(spelt, schema.dict_schema(), value) or {}).items():
                values[key] |= checked(spelt, schema.dict_schema(*_TABLES[key]), {name: item}) or {}
        else:
            near = difflib.get_close_matches(key, [*_KEYS, *_TABLES], n=1)
            problems.append(f"{path}: unknown key {spelt!r}" + (f"; did you mean {near[0]}?" if near else ""))
    values = {key: value for key, value in values.items() if value is not None}
    if "tools_dir" in values:
        values["tools_dir"] = path.parent / Path(values["tools_dir"]).expanduser()
    if values.get("head_ratio", Config.head_ratio) + values.get("tail_ratio", Config.tail_ratio) > 1:
        problems.append(f"{path}: head_ratio and tail_ratio add up to more than 1")
        values = {key: value for key, value in values.items() if not key.endswith("_ratio")}
    return Config(**values, problems=tuple(problems))
