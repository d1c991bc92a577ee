"""On Windows a host is often a `.cmd` file, and cmd.exe would take `%` or `&` in a prompt as its own syntax."""

import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dopt.core.base.errors import DoptError

# How the shims of npm, pnpm and Yarn name their program: from their own folder, and followed by all the arguments.
_TARGET = re.compile(r'"%(?:dp0%|~dp0)\\([^"%]+)"\s+%\*')
_SPECIAL = re.compile(r"[%&|<>^!\r\n]")


def direct_argv(argv: Sequence[str]) -> list[str]:
    """The same command, without cmd.exe where a shim shows what it would start."""
    shim, arguments = Path(argv[0]), argv[1:]
    if shim.suffix.lower() not in (".cmd", ".bat"):
        return list(argv)
    if program := _started_by(shim):
        return [*program, *arguments]
    if special := _SPECIAL.search(" ".join(arguments)):
        raise DoptError(
            f"{shim} is a batch file, which would misread {special[0]!r} in an argument. "
            "Put the program's own .exe on PATH, or type that text inside the agent."
        )
    return list(argv)


def _started_by(shim: Path) -> list[str] | None:
    text = ""
    with suppress(OSError):
        text = shim.read_text(encoding="utf-8", errors="replace")
    found = _TARGET.search(text)
    if not found or not (target := shim.parent / found[1].replace("\\", "/")).is_file():
        return None
    if target.suffix.lower() == ".exe":
        return [str(target)]
    beside = shim.with_name("node.exe")
    node = str(beside) if beside.is_file() else shutil.which("node")
    return [node, str(target)] if node and "node.exe" in text else None
