"""What differs between bash and PowerShell: how each is started, given a command, and told to stop."""

import base64
import os
import re
import shutil
import signal
import sys
from collections.abc import Callable
from importlib.resources import files
from typing import Protocol

import psutil

from dopt.core.base.errors import DoptError
from dopt.core.tools.shell.keeper import CHANNEL

_WORD = r"""(?:[\w./=:,@%+~*?-]|\$\w|'[^'\n]*+'|"(?:[^"\n\\`$]|\$\w)*+")++"""
_KEYWORD = r"(?:if|then|elif|else|fi|case|esac|in|for|select|while|until|do|done|function|time|coproc)\b"
_SIMPLE = rf"(?!{_KEYWORD}){_WORD}(?: ++(?:2>&1(?![^ ;|&])|2?>>? *+{_WORD}|{_WORD}))*+"
_PLAIN = re.compile(rf"{_SIMPLE}(?: *+(?:&&|\|\|?|;) *+{_SIMPLE})*+")


class Dialect(Protocol):
    name: str
    environment: dict[str, str]

    def argv(self) -> list[str]: ...

    def request(self, token: str, command: str) -> bytes: ...

    def interrupt(self, shell: psutil.Process, send: Callable[[bytes], None]) -> None:
        """Have the shell drop the rest of its command. Killing the command's processes is the caller's part."""

    def syntax_error(self, text: str) -> str: ...


class Bash:
    name = "bash"

    def __init__(self) -> None:
        self.environment: dict[str, str] = {}

    def argv(self) -> list[str]:
        return [_program("bash"), "--noprofile", "--norc", "-c", " ".join(_driver("driver.bash")), "bash"]

    def request(self, token: str, command: str) -> bytes:
        return f"{token}\0{'=' if surely_parses(command) else '?'}{command}\0".encode()

    def interrupt(self, shell: psutil.Process, send: Callable[[bytes], None]) -> None:
        if sys.platform == "win32":
            shell.kill()
        else:
            shell.send_signal(signal.SIGUSR2)

    def syntax_error(self, text: str) -> str:
        """The check puts one line of its own before the command."""
        text = re.sub(r"(?m)^\w+: (?:eval: |command substitution: )?(?=line \d)", "", text)
        return re.sub(r"(?m)(^line |here-document at line )(\d+)", lambda at: f"{at[1]}{max(int(at[2]) - 1, 1)}", text)


class PowerShell:
    name = "pwsh"

    def __init__(self) -> None:
        self.environment = {CHANNEL: "", "POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}

    def argv(self) -> list[str]:
        script = base64.b64encode("\n".join(_driver("driver.ps1")).encode("utf-16-le")).decode()
        options = ["-NoLogo", "-NoProfile", "-NonInteractive", "-OutputFormat", "Text", "-EncodedCommand"]
        return [_program("pwsh"), *options, script]

    def request(self, token: str, command: str) -> bytes:
        return b"%s %s\n" % (token.encode(), base64.b64encode(command.encode()))

    def interrupt(self, shell: psutil.Process, send: Callable[[bytes], None]) -> None:
        send(b"\n")

    def syntax_error(self, text: str) -> str:
        return text


def surely_parses(command: str) -> bool:
    """Whether a bash command is sure to parse. Asking bash takes a fork, which is most of what a command costs."""
    return len(command) < 2000 and bool(_PLAIN.fullmatch(command))


def dialect(name: str) -> Dialect:
    return PowerShell() if name == "pwsh" else Bash()


def _program(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise DoptError(f"{name} is not on PATH, so nothing was run. Use the host's own shell tool.")
    return os.path.abspath(path)  # noqa: PTH100 - a link's own name may matter to the program


def _driver(name: str) -> list[str]:
    """The driver script is passed in the argv, because a sandbox may hide our files."""
    lines = (line.strip() for line in (files("dopt.core.tools.shell") / name).read_text(encoding="utf-8").splitlines())
    return [line for line in lines if line and not line.startswith("#")]
