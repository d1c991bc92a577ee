"""Checks a custom tool's JSON schema, and the values given for it."""

import json
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match

from dopt.core.base.errors import DoptError

_PATTERN_S = 5
_SEARCH = "import json, re, sys; sys.exit(not re.search(*json.load(sys.stdin)))"
# A reference may point to the network or to itself, and `$schema` would swap our validator for another.
_UNSUPPORTED = ("$ref", "$dynamicRef", "$schema", "patternProperties")


def check_schema(schema: dict[str, Any]) -> None:
    try:
        inner = json.dumps(_without_dialect(schema))
        if used := [keyword for keyword in _UNSUPPORTED if f'"{keyword}":' in inner]:
            raise DoptError(f"parameters may not use {used[0]}: write each property out")
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise DoptError(f"parameters is no JSON schema: at {error.json_path}, {error.message[:300]}") from None
    except RecursionError:
        raise DoptError("parameters is nested too deeply") from None


def defaults(schema: dict[str, Any]) -> dict[str, Any]:
    return {name: kind["default"] for name, kind in schema["properties"].items() if kind.get("default") is not None}


def checked_values(schema: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """What was given, with the schema's defaults for the rest."""
    properties = schema["properties"]
    if unknown := [name for name in given if name not in properties]:
        raise DoptError(f"There is no parameter {unknown[0][:70]!r}. It takes: {', '.join(properties) or 'none'}.")
    values = defaults(schema) | given
    check_values(schema, values)
    # JSON Schema takes 10.0 for an integer, and `head -n` does not.
    return {name: int(value) if properties[name].get("type") == "integer" else value for name, value in values.items()}


def check_values(schema: dict[str, Any], values: dict[str, Any], what: str = "arguments") -> None:
    validator = validators.extend(Draft202012Validator, {"pattern": _pattern})(_without_dialect(schema))  # type: ignore[no-untyped-call]
    if error := best_match(validator.iter_errors(values)):
        place = ".".join(map(str, error.absolute_path))
        raise DoptError(f"Bad {what}. {place}{': ' if place else ''}{error.message[-300:]}.")


def _without_dialect(schema: dict[str, Any]) -> dict[str, Any]:
    return {keyword: value for keyword, value in schema.items() if keyword != "$schema"}


def _pattern(_validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[ValidationError]:
    """A model's regular expression can take for ever and cannot be interrupted, so another process tries it."""
    if not isinstance(value, str):
        return
    argv, asked = [sys.executable, "-I", "-S", "-c", _SEARCH], json.dumps([pattern, value]).encode()
    try:
        if subprocess.run(argv, input=asked, capture_output=True, timeout=_PATTERN_S, check=False).returncode:
            yield ValidationError(f"it does not match {pattern}")
    except subprocess.TimeoutExpired:
        yield ValidationError(f"the pattern {pattern} takes too long; save the tool with a simpler one")
