"""A command with `{{placeholders}}`, read once and filled with values."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any

from dopt.core.base.errors import DoptError
from dopt.core.tools.templates import rereading
from dopt.core.tools.templates.bash import BashScanner
from dopt.core.tools.templates.powershell import PowerShellScanner
from dopt.core.tools.templates.scanner import SLOT, MisplacedError, Scanner, Slot

MAX_TEMPLATE_CHARS = 20_000
MAX_PLACEHOLDERS = 100

_PLACEHOLDER = re.compile(r"\{\{ *+([^\W\d][\w-]*+) *+\}\}")
_ABSORBS_DIGITS = re.compile(r"(?:[\\`$][\w:]*|<<-? *['\"]?\w*)\Z")
_DIGITS = Slot(lambda number: str(int(number)))


class CommandTemplate:
    """`integers` names the parameters that can only be whole numbers, which are harmless in more places than text."""

    def __init__(self, command: str, shell: str, integers: Collection[str] = ()) -> None:
        if len(command) > MAX_TEMPLATE_CHARS:
            raise DoptError(f"The command is over {MAX_TEMPLATE_CHARS:,} characters. Put it in a script and call that.")
        if SLOT in command:
            raise DoptError("The command holds a NUL, which no shell can take.")
        self.names: list[str] = _PLACEHOLDER.findall(command)
        if len(self.names) > MAX_PLACEHOLDERS:
            raise DoptError(f"The command has over {MAX_PLACEHOLDERS} placeholders. Pass them to a script.")
        self._shell = shell
        self._text = _PLACEHOLDER.sub(SLOT, command)
        self._scanner = self._scanned(integers)

    def fill(self, values: Mapping[str, Any]) -> str:
        if missing := [name for name in dict.fromkeys(self.names) if values.get(name) is None]:
            raise DoptError(f"No value for {', '.join(missing)}. Give each in arguments.")
        if self._shell == "pwsh" and any(_stops_parsing(values[name]) for name in self.names):
            raise DoptError("PowerShell cannot pass --% to a program, even in quotes.")
        names, parts = iter(self.names), []
        for at, character in enumerate([*self._text, ""]):
            parts.append(self._scanner.inserts.get(at, ""))
            if at in self._scanner.dropped:
                continue
            slot = self._scanner.slots.get(at, _DIGITS)
            parts.append(_quote_value(slot, values[next(names)]) if character == SLOT else character)
        return "".join(parts)

    def _scanned(self, integers: Collection[str]) -> Scanner:
        text = self._text
        while True:
            scanner = (PowerShellScanner if self._shell == "pwsh" else BashScanner)(text)
            try:
                scanner.read()
                rereading.check(text, "".join(scanner.outline))
                return scanner
            except MisplacedError as problem:
                name = self.names[self._text.count(SLOT, 0, problem.at)]
                if name not in integers or _ABSORBS_DIGITS.search(text[max(problem.at - 80, 0) : problem.at]):
                    raise DoptError(
                        f"{{{{{name}}}}} stands {problem}, where its value could become syntax. Give it as an "
                        "argument of a program, bare or in plain quotes; or, for a number, declare it an integer."
                    ) from None
                text = f"{text[: problem.at]}0{text[problem.at + 1 :]}"


def _stops_parsing(value: Any) -> bool:
    return "--%" in (value if isinstance(value, list) else [value])


def _quote_value(slot: Slot, value: Any) -> str:
    if slot.word is None:
        return slot.quote(_text(value))
    if isinstance(value, list):
        return slot.word([_text(each) for each in value])
    return slot.word(value if isinstance(value, int) else _text(value))


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
