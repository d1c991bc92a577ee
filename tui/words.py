"""The dashboard's languages. Text is written in English, and `zh.toml` gives the Chinese for each."""

import os
import re
import time
import tomllib
from functools import cache
from pathlib import Path

LANGUAGES = {"en": "English", "zh": "中文"}
MAX_RETOLD_CHARS = 400
_FIELD = re.compile(r"\\\{(\w+)\\\}")
_spoken = "en"  # of the whole process, as with gettext


def speak(language: str) -> None:
    global _spoken
    _spoken = language


def by_locale() -> str:
    name = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    if not name and os.name == "nt":
        import locale

        name = locale.getlocale()[0] or ""
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


def say(english: str, /, **fields: object) -> str:
    text = chinese()["dashboard"].get(english, english) if _spoken == "zh" else english
    return text.format(**fields) if fields else text


def phrase(english: str) -> str:
    """Marks a text in a table or a class, which `say` is given later: a test checks that each has its Chinese."""
    return english


def retell(english: str) -> str:
    """A message that the core has already filled in. One that is not known stays English."""
    if _spoken == "en":
        return english
    return "\n".join(_retold(line) if len(line) <= MAX_RETOLD_CHARS else line for line in english.split("\n"))


def span(seconds: float) -> str:
    for size, words in ((86_400, phrase("{n} d")), (3600, phrase("{n} h")), (60, phrase("{n} min"))):
        if seconds >= size:
            return say(words, n=int(seconds // size))
    return say("{n} s", n=max(int(seconds), 0))


def long_span(seconds: float) -> str:
    """With the next smaller unit, from an hour up."""
    rest = seconds % (86_400 if seconds >= 86_400 else 3600)
    return (
        f"{span(seconds)} {span(rest)}"
        if seconds >= 3600 and rest >= (3600 if seconds >= 86_400 else 60)
        else span(seconds)
    )


def ago(at: float) -> str:
    return say("{span} ago", span=span(time.time() - at)) if time.time() - at >= 60 else say("just now")


@cache
def chinese() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("zh.toml").read_text(encoding="utf-8"))


@cache
def _patterns() -> list[tuple[re.Pattern[str], str]]:
    known = chinese()["core"].items()
    return [(re.compile(_FIELD.sub(r"(?P<\1>.+?)", re.escape(english))), told) for english, told in known]


def _retold(line: str) -> str:
    for pattern, told in _patterns():
        if found := pattern.fullmatch(line):
            # Only a field named `say_…` is the core's wording; any other may be a user's own.
            fields = {
                name: chinese()["dashboard"].get(text, "") or _retold(text) if name.startswith("say_") else text
                for name, text in found.groupdict().items()
            }
            return told.format(**fields)
    return line
