"""What the form of a line says about it: that it reports activity, or that it is a row of data."""

import re
from collections import Counter
from functools import lru_cache

from dopt.core.calls.line_kinds import SCANNED_CHARS
from dopt.core.calls.templates import ANY, MOST_CHARS, Template

RARE_VARIANT_SHARE = 0.2

_BAR = re.compile(r"\[[=#> ]{10,80}+\] *+\d|━━━ ++\d|\d%\|[█▏▎▍▌▋▊▉# ]")
_ACTIVITY = re.compile(
    r"\d(?:/\d|%|:\d\d:\d\d|\.\d++\.\d| ?(?:m?s|[kKMG]i?B)\b)"  # a share, a time, a version, a duration or a size
    r"|[\[(#] *+\d|\.\.\.|…|://| --?[a-zA-Z]|\bms="  # a counter, a wait, an address or a command's option
    r"|^\W*+[A-Z]{2,8}\b(?!-\d)|\b[A-Z]++(?:-[A-Z]++)++$"  # a level or a build tool's tag: INFO, CC, UP-TO-DATE
)
_BUILD_STEP = re.compile(
    r"\s*+(?:(?:HOST)?(?:CC|CXX|LD)(?:LD|AS)?|AR|AS|CPP|FC|GEN|LINK|RANLIB|RUSTC)(?: \[M\])? ++\S++$"  # a quiet make
    r"|(?:libtool: compile: ++)?(?:\S*/)?(?:[\w-]+-)?(?:g?cc|clang|(?:c|g|clang)\+\+|nvcc)(?:-\d++)? .*?-[co] "
    r"|\[ *+\d++%\] Built target |> Task :\S++(?: (?:UP-TO-DATE|NO-SOURCE|FROM-CACHE|SKIPPED))?$"
    r"|Requirement already satisfied: |npm http fetch GET [23]|(?:Get|Hit):\d++ \w++://|Restored \S++ \(in \d"
    r"|Downloaded \S++ v\d"
)
_EVENT = re.compile(
    r"(?<![\w/.-])(?:INFO|DEBUG|TRACE|NOTICE|VERBOSE|LOG|INF|DBG)\b|\[(?:info|debug|trace)\]|\A\W*+(?:info|debug)\b"
    r'|\blevel=|"(?:level|severity|levelname)":|\A[IV]\d{4} \d\d:'  # a logger's level
    r"|\A\W*+(?:\d++ ?/ ?\d++|\d++%)[\]) ]|\(\d++(?:/| \w\w )\d++\)"  # a counter
    r"|\b(?:GET|POST|PUT|HEAD) /.*?\s[1-5]\d\d\b"  # a request that was served
)
_NO_PROGRESS = re.compile(
    r"(?:delet|remov|destroy|dropp|prun|purg|overwrit|truncat|revok|terminat"  # what is destroyed is a result
    r"|trail|lead|dangl|pend|exist|remain|conflict|overlapp|break|noth|str|head|spell)ing",  # adjectives, nouns
    re.IGNORECASE,
)
_ONGOING = re.compile(r"[A-Za-z]{3,}ing\W*")
_VERB = re.compile(r"[A-Za-z][a-z]++(?:\.\.\.)?")
_PLAIN_WORD = re.compile(r"\W*[^\W\d]+\W*")
_CELL_GAP = re.compile(r"\S(?:  +|\t| ?[|│] ?)(?=\S)")
_BARE_NAME = re.compile(r'\s*+(?=\S*?[^\W\d])[^\s"]++\s*+')
_OWN_TIME = re.compile(r"\d\d:\d\d:\d\d(?!\.\d{7}Z|\.\d{6}Z \d\d[OE]|\.\d{3}Z\])")
_LOG_RECORD = re.compile(r'"(?:level|severity|levelname)":')
_NEW_VERSION = re.compile(r"\d\.\d\S*+ (?:[-=]>|→) v?\d++\.\d")
_CHANGE = re.compile(r"\s*+[-+~] |[-+]")


def is_progress_bar(line: str) -> bool:
    return bool(_BAR.search(line, 0, SCANNED_CHARS))


def shows_activity(line: str) -> bool:
    return bool(_ACTIVITY.search(line, 0, SCANNED_CHARS))


def is_build_step(line: str) -> bool:
    """Progress that build tools report with no verb."""
    return bool(_BUILD_STEP.match(line, 0, MOST_CHARS))


def is_event(line: str) -> bool:
    """A time, a size or a version alone does not show this: rows of data and findings have those too."""
    return bool(_EVENT.search(line, 0, SCANNED_CHARS))


def has_own_time(prefix: str) -> bool:
    """A logger's. The time that a CI runner puts before every line says nothing about the line."""
    return bool(_OWN_TIME.search(prefix))


def is_data(line: str) -> bool:
    """A bare name or path, a row of a table, a change of version, or JSON that is no logger's record."""
    if _BARE_NAME.fullmatch(line) or _NEW_VERSION.search(line, 0, SCANNED_CHARS):
        return True
    if line.lstrip().startswith(('{"', '["', '[{"', '"')):
        return not _LOG_RECORD.search(line, 0, SCANNED_CHARS)
    return len(_CELL_GAP.findall(line, 0, SCANNED_CHARS)) >= 2


def is_change(line: str) -> bool:
    """As in a diff, a plan, or a comparison of expected and actual values."""
    return bool(_CHANGE.match(line))


@lru_cache(maxsize=256)
def is_ongoing(template: Template) -> bool:
    """`Compiling x`, `go: downloading x`: the first word, after any counter or label, is a verb in -ing."""
    words = template.words[:-1][:5]
    first = next(filter(_VERB.fullmatch, words), "")
    if not _ONGOING.fullmatch(first) or _NO_PROGRESS.match(first):
        return False
    return first[0].isupper() or ANY not in words[: words.index(first)]  # else it says something of that name


def rare_variants(templates: set[Template]) -> set[Template]:
    """Those that are a far commoner one with another outcome: `... skipped` beside `... done`, or another status."""
    outlines = {template: _outlines(template.words) for template in templates}
    commonest: Counter[tuple[str, ...]] = Counter()
    for template in templates:
        for outline in outlines[template]:
            commonest[outline] = max(commonest[outline], template.count)
    return {
        template
        for template in templates
        if any(template.count < RARE_VARIANT_SHARE * commonest[outline] for outline in outlines[template])
    }


def _outlines(words: tuple[str, ...]) -> list[tuple[str, ...]]:
    """The words as they are, and with each of the last three left open."""
    endings = (n for n in range(max(1, len(words) - 3), len(words)) if not _ONGOING.fullmatch(words[n]))
    open_places = (n for n in endings if words[n] == ANY or _PLAIN_WORD.fullmatch(words[n]))
    return [words, *((*words[:n], "", *words[n + 1 :]) for n in open_places)]
