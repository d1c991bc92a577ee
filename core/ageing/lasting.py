"""Tells which results do not age: the user's words, and what goes on instructing the model. When unsure, it keeps."""

import re
from enum import Enum, auto

from dopt.core.calls.describe import Call
from dopt.core.calls.outputs import unwrap
from dopt.core.calls.user_text import holds_users_words
from dopt.core.hosts.profile import Kind
from dopt.core.store.results import CallContent

SHORT_CHARS = 400  # a result or a command of this size or less never ages
_LONGEST_REFUSAL = 4000
_WHOLE_LIST = ("todos", "plan")  # a call with one of these replaces the to-do list

_PROSE = r"\.(?:mdx?|mdc|txt|rst|org)\Z"
_PROSE_FILE = re.compile(rf"(?i){_PROSE}")
_RULE_FILE = re.compile(
    r"(?i)(?:\A|/)(?:(?:skill|agents?|claude|gemini|qwen|memory|contributing|conventions|constitution|style(?:.?guide)?"
    rf"|(?:[\w.-]*[._-])?(?:instructions?|rules|guidelines|principles|tenets|prompt))(?:\.local|\.override)?{_PROSE}"
    r"|\.\w+rules(?:/|\Z)|\.rules\Z|\.goosehints\Z"
    rf"|(?:rules|skills|memory|memories|memory-bank|steering|instructions|microagents|\.\w+/(?:commands?|agents?|prompts))"
    rf"/.*{_PROSE})"
)
_PLAN_FILE = re.compile(
    rf"(?i)(?:\A|[/_.-])(?:plans?|todos?|tasks|checklist|hand(?:off|over))(?:[/_.-].*)?{_PROSE}|\A/?TODO\Z"
)
_OPEN_BOX = re.compile(r"(?m)^[\d\s→:|.]{0,16}(?:[-*+]|\d+\.) \[ \] ")
_ORDER = re.compile(r"(?i)\b(?:must|never|always|do not|don't|you should|ask before|make sure)\b|必须|禁止|不要")


class Hold(Enum):
    NONE = auto()
    UNTIL_REPLACED = auto()  # by a newer copy
    RESULT_ONLY = auto()  # the call's arguments may age
    FOR_GOOD = auto()


def hold(host: str, call: Call, original: CallContent, is_error: bool) -> Hold:
    if call.kind is Kind.INSTRUCTION:
        return Hold.FOR_GOOD
    if call.kind is Kind.TODO:
        return Hold.UNTIL_REPLACED if is_whole_list(original.arguments) else Hold.FOR_GOOD
    output = unwrap(host, call, original.text, is_error)
    # A hook or an extension refuses in the user's own words, with no wrapper to tell them from a tool's error.
    may_be_refusal = is_error and not (output.head.strip() or output.exit_code) and len(output.body) <= _LONGEST_REFUSAL
    if holds_users_words(host, call, output.head + output.body + output.tail):
        return Hold.FOR_GOOD
    if may_be_refusal:
        return Hold.RESULT_ONLY
    return Hold.UNTIL_REPLACED if not is_error and _instructs(call, output.body) else Hold.NONE


def is_whole_list(arguments: object) -> bool:
    return isinstance(arguments, dict) and any(isinstance(arguments.get(key), list) for key in _WHOLE_LIST)


def _instructs(call: Call, text: str) -> bool:
    paths = [path.replace("\\", "/") for path in call.paths]
    is_prose = any(map(_PROSE_FILE.search, paths))
    if call.kind in (Kind.WRITE, Kind.EDIT) or (call.command and not call.reading):
        return any(map(_PLAN_FILE.search, paths)) or (is_prose and _has_open_steps(call.written or call.command))
    if any(_RULE_FILE.search(path) or _PLAN_FILE.search(path) for path in paths):
        return True
    is_from_a_service = call.kind in (Kind.OTHER, Kind.RECOVER) and not paths
    return (is_prose or is_from_a_service) and (_has_open_steps(text) or _is_mostly_orders(text))


def _has_open_steps(text: str) -> bool:
    return len(_OPEN_BOX.findall(text)) >= 3


def _is_mostly_orders(text: str) -> bool:
    """Rules give an order in every few sentences, which documentation seldom does."""
    orders = len(_ORDER.findall(text))
    return orders >= 3 and orders * 250 > len(text)
