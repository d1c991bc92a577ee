"""Lines that many tools print alike: a test that did not fail, a stack frame, a host's mark for text that it cut."""

import re
from enum import Enum, auto

SCANNED_CHARS = 400  # of one line

HOST_CUT = re.compile(
    r"(?:…|\.\.\. ?\[?)\d+ \w+ truncated\]? ?(?:…|\.\.\.)?|\[\.\.\. ?(?:omitted|truncated)|<elided_chars>"
)
FRAME = re.compile(
    r'\s*+(?:at [\w$<./(\[]|File "|(?:from|#) \S+:\d++(?::in |$)|#\d++ ++(?:0x|/|\S++ \()|\d++: ++(?:0x|[\w<]\S*::))'
    r"|\t/\S+:\d++"
)

_TEST_REPORT = re.compile(
    r" *+(?P<subtest># Subtest: )|(?:\[[^\]]{1,60}+\] |(?:\w++/\S{1,60}+ )?\S{1,60}: |# |\s|\{.{1,300}?\"Output\":\")*+"
    r"(?:(?P<started>=== (?:RUN|PAUSE|CONT|NAME) |\[ *+RUN *+\] |Start ++\d++: \S++$|\S+\.py::\S++ ?$"
    r"|\[-{10}\] \d++ tests? from |\?\s++\S++\s++\[no test files\]$"
    r"|Test [Cc]ase '.*' started|Running [\w.$]+(?:Tests?|IT)$)|(?P<skipped>--- SKIP)"
    r"|ok[ \t]|[✓✔√] |\(pass\) |--- PASS|PASS:? |Passed |PASSED |\[ *+OK *+\] "
    r"|\S+\.py \.++ *+\[ *+\d++%\]$|Tests run: \d++, Failures: 0, Errors: 0, Skipped: 0, Time)"
    r'|\{"Time":"[^"]++","Action":"(?:(?P<event>run|pause|cont)|pass)",'
)
_PASSED_AT_END = re.compile(
    r"(?: PASSED(?: ++\[ *+\d++%\]| in [\d.]++s| \([\d.]++ ?m?s\))?|\.\.\. (?:ok|(?P<skipped>ignored))"
    r"|\.\.\.Passed|\. ++Passed ++[\d.]++ sec|' passed (?:on '.*' )?\([\d.]++ seconds\)\.?| = [\d.]++ s = \.)$"
)
_MORE_THAN_PASSED = re.compile(
    r"# *(?:skip|todo)|\(skipped|\bretr(?:y|ied) ?[#x]?\d|\bflaky\b|coverage: ", re.IGNORECASE
)


class Verdict(Enum):
    """What a line says of a test that did not fail. A test's name is free text, and often speaks of errors."""

    STARTED = auto()  # or only names a group of tests
    PASSED = auto()
    REMARKED = auto()  # passed with a remark, such as a retry, or was skipped


def verdict(line: str) -> Verdict | None:
    found = _TEST_REPORT.match(line, 0, SCANNED_CHARS) or _PASSED_AT_END.search(line, max(0, len(line) - 80))
    if not found:
        return None
    if found.lastgroup == "skipped" or _MORE_THAN_PASSED.search(line):
        return Verdict.REMARKED
    return Verdict.STARTED if found.lastgroup else Verdict.PASSED


def has_host_cut(line: str) -> bool:
    return ("truncated" in line or "omitted" in line or "<elided" in line) and bool(HOST_CUT.search(line))
