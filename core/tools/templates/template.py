"""A command with `{{placeholders}}`, read once and filled with values."""

import json
import re
from collections.abc import Mapping
from typing import Any

from dopt.core.errors import DoptError
from dopt.core.tools.templates import rereading
from dopt.core.tools.templates.bash import BashScanner
from dopt.core.tools.templates.powershell import PowerShellScanner
from dopt.core.tools.templates.scanner import SLOT, Misplaced, Slot

MAX_TEMPLATE_CHARS = 20_000

_PLACEHOLDER = re.compile(r"\{\{ *+([^\W\d][\w-]*+) *+\}\}")


class Template:
    def __init__(self, command: str, shell: str) -> None:
        if len(command) > MAX_TEMPLATE_CHARS:
            raise DoptError(f"The command is over {MAX_TEMPLATE_CHARS:,} characters. Put it in a script and call that.")
        if SLOT in command:
            raise DoptError("The command holds a NUL, which no shell can take.")
        self.names: list[str] = _PLACEHOLDER.findall(command)
        text = _PLACEHOLDER.sub(SLOT, command)
        self._scanner = (PowerShellScanner if shell == "pwsh" else BashScanner)(text)
        try:
            self._scanner.read()
            rereading.check("".join(self._scanner.outline))
        except Misplaced as fault:
            name = self.names[text.count(SLOT, 0, fault.at)]
            raise DoptError(
                f"{{{{{name}}}}} stands {fault}, where its value could become syntax. "
                "Give it as an argument of a program, bare or in plain quotes."
            ) from None

    def fill(self, values: Mapping[str, Any]) -> str:
        if missing := [name for name in dict.fromkeys(self.names) if values.get(name) is None]:
            raise DoptError(f"No value for {', '.join(missing)}. Give each in arguments.")
        scanner, names = self._scanner, iter(self.names)
        parts = []
        for at, character in enumerate([*scanner.text, ""]):
            parts.append(scanner.inserts.get(at, ""))
            parts.append(_written(scanner.slots[at], values[next(names)]) if character == SLOT else character)
        return "".join(parts)


def _written(slot: Slot, value: Any) -> str:
    if slot.word is None:
        return slot.quote(_text(value))
    if isinstance(value, list):
        return slot.word([_text(each) for each in value])
    return slot.word(value if isinstance(value, int) else _text(value))


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
