"""Reads a log's lines without what CI services and task runners put in front of them, and tells what each one is."""

import re
from dataclasses import dataclass, replace
from enum import IntEnum

from dopt.core.calls.line_kinds import FRAME, HOST_CUT, Verdict, verdict
from dopt.core.calls.templates import jobs_of, message

_STUDIED_CHARS = 600
_TASK_PREFIX = re.compile(
    r"(?:\[(?![A-Z]+\]|error\]|warn\]|Pipeline\])[\w:./@-]{2,60}\] |[@\w/-]+:[\w:-]+: (?= |\Z)"
    r"|==\d+== ?|(?:travis_time|section_\w+):\S+ ?)*+"
)
_HIT_NUMBER = re.compile(r"\A\d+[:-](?=\d{4}-|[^\t]+\t[^\t]+\t)")  # where a CI log went through `grep -n`
_SPELT_COLOUR = re.compile(r"(?:\^\[|\ufffd)\[[\d;]*[mK]")  # as `gh` prints an escape
_GO_EVENT = re.compile(r'\{"Time":"[^"]+","Action":(?:.*?"Output":"((?:[^"\\]|\\.)*))?')  # of `go test -json`
_RULE = re.compile(r"\A[=_⎯─*-]{4,} ?| ?[=_⎯─*-]{4,}\Z")

_FAILED_COUNT = re.compile(
    r"(?<![\w.:/#-])(?<![Aa]ttempt )[1-9]\d* (?:(?:tests?|specs?|examples?|checks?|targets?|suites?) )?"
    r"(?:fail(?:ed|ures?|ing)?|errors?|[eE]rror\(s\)|issues?|problems?|offenses?|tests? did not pass)(?![\w/-])"
    r"|(?<!expected )\b(?:Fail(?:ed|ures)|Errors|failures|errors)[:=] *[1-9]|\A[#ℹ] fail [1-9]"
)
_COUNT = re.compile(
    r"(?<![\w.:/#-])\d+ (?:pass(?:ed|ing)?|tests?|examples?|warnings?|[wW]arning\(s\)|files? changed|vulnerabilities"
    r"|to (?:add|change|destroy)|added|destroyed|source files|packages|rows?|issues?)(?![\w/])"
    r"|\b(?:Passed|Tests run|Tests): +\d|\A[#ℹ] pass \d|\A(?:OK|PASS)\b(?: \(|\Z)"
    r"|\A(?:Build succeeded|BUILD SUCCESS|Successfully |Finished |All checks passed|No changes\b|Checked \d)"
    r"|\A(?:TOTAL|All files) .*\d"
)
_AROUND_FRAMES = re.compile(
    r"(?:\.\.\. \d+ (?:more|common frames)|goroutine \d|\d* *[|│]|>? *\d+ *[|│]|[\^~]+\Z"
    r"|(?:---|\+\+\+) (?:Expected|Actual)|Traceback |raise |throw |\S+\.py:\d+: \w+\Z|= (?:help|note):"
    r"|h(?:int|elp): |(?:printf|echo) ['\"]|\[command\]|(?:\[\w+\] +)at |\[Pipeline\] "
    r"|Error Trace:|# \(from function |# +(?:from function|in test file) )"
)
_AFTERMATH = re.compile(
    r"(?i:(?:completed|exited|failed|finished|ended|returned?)\b.{0,40}\b(?:exit |non-zero )?(?:code|status)\W{0,3}\d"
    r"|exit (?:status|code):? \d|exited with \d)|make(?:\[\d+\])?: \*\*\* (?:.*Error|\[.*\] \w+) \d"
    r"|could not compile|aborting due to|Errors while running CTest|\AFinished: FAILURE|\AResult: FAIL|Please refer to "
    r"|There (?:are|were) (?:test failures|failing tests)"
    r"|npm (?:ERR!|error) *(?:\Z|code|errno|path|syscall|command|A complete|This is|Failed at|Lifecycle|\S+\.log)"
    r"|ELIFECYCLE|BUILD FAIL|Build (?:FAILED|failed)"
    r"|FAILURE: Build|[Ff]or more information|Re-?run |to rerun|\[Help \d\]"
    r"|\AFAIL(?:\Z|\t)|\A(?:FAILURES|ERRORS|failures:|Failures:)!?\Z|ninja: build stopped|task failed|Job failed"
    r"|RUST_BACKTRACE|for more details|[Tt]o see the full|above exception|error: test failed|Failed [Tt]ests|collect2: "
)
_FAILED_TEST = re.compile(
    r"\A\W{0,4}(?:FAIL(?:ED)?\b|\(fail\)|not ok\b|[✗✕×✘●] (?!Console)|Failed \S+ \[)"
    r"|\bFAILED(?: +\[ *\d+%\]| \(.*\))?\Z"
    r"|\AERROR:? \S+(?:\.py| \()|<<< (?:FAILURE|ERROR)!|\A\d+\) \S|\Arspec \./|\S Failed\Z"
    r"|\*\*\* ?(?:Failed|FAILED|Timeout)|\.\.\.Failed\Z"
)
_DIAGNOSTIC = re.compile(
    r"(?:\A|[:)\]!] +|\d +|\] ?)(?:fatal |FATAL |[A-Z][a-z]+ )?(?:error|Error|ERROR|fatal|FATAL|panic)"
    r"(?:\[\w+\]| [A-Z]+\d+| at .*)?(?::|  )\s*\S|(?:\A|[ .:\]])[A-Z]\w*(?:Error|Exception)(?: \[\w+\])?(?:: +\S|\Z)"
    r"|\AE {2,}\S|\A(?:##\[error\]|::error|\[(?:ERROR|FATAL|error)\] +\S|(?:ERROR|FATAL|error) +\S|npm (?:ERR!|error) "
    r"|CONFLICT |E: |e: |Caused by: \S|Failure/Error|[✖❌⨯] )|:\d+ error \S"
    r"|\Aexpect\(.*\)\.|\Apanic:|panicked at|undefined reference|command not found"
    r"|[Ss]egmentation fault|\[(?:remote )?rejected\]|: \*\*\* |\(error\): "
    r"|\AExecution failed for task |:\d+: Failure\Z"
)
_EXCEPTION = re.compile(r"[\w.]+(?:: |\Z)")
_JSON_FIELD = re.compile(r'"[\w-]+": ')
_PLACE_BELOW = re.compile(r"(?:-->|┌─|╭─\[?) ?\S+:\d+")
_PLACED = re.compile(r"(?:Diff in )?\S*\w\.[A-Za-z]{1,6}(?::\d+(?::\d+)?:|\(\d+,\d+\):|:\d+:\d+ )(?: *\S+ \S|\Z)")
_WARNING = re.compile(r"(?i)(?:\A|[\s\[:])(?:warn(?:ing)?|note|hint|help|notice|deprecat\w+)\b[\s\]:\[]|\wWarning: ")
_TROUBLE = re.compile(
    r"(?i)(?<![\w./=-])(?:errors?|fail(?:s|ed|ure)?|cannot|can't|could ?n[o']t|unable to|not found|no such|denied"
    r"|refused|timed out|missing|invalid|unexpected|expected|mismatch|killed|out of memory|forbidden|unauthorized"
    r"|exceeded|not (?:met|allowed|supported|installed|formatted)|would reformat|(?:does|did) not|must|assert\w*"
    r"|reformatted|were modified|out of date)"
    r"(?![\w/=-]|\.\w)|错误|失败|エラー|ошибка"
)


class Sign(IntEnum):
    """What a line is. From `TROUBLE` up, a higher one is likelier to name a failure's cause."""

    PLAIN = 0
    ROUTINE = 1  # a passed test or a stack frame
    AFTERMATH = 2  # says only that something failed
    COUNT = 3
    FAILED_COUNT = 4
    WARNING = 5
    TROUBLE = 6  # has a word of complaint
    PLACED = 7  # a file and line, then a message
    FAILED_TEST = 8
    DIAGNOSTIC = 9


@dataclass(frozen=True, slots=True)
class LogLine:
    text: str
    indent: int
    sign: Sign
    job: str
    has_place: bool = False


def log_lines(text: str) -> list[LogLine]:
    """Blank lines are left out."""
    lines: list[LogLine] = []
    signs: dict[str, Sign] = {}
    traceback_indent = None
    raws = [_HIT_NUMBER.sub("", raw[:_STUDIED_CHARS]) for raw in HOST_CUT.sub(r"\n\g<0>\n", text).split("\n")]
    for raw, job in zip(raws, jobs_of(raws), strict=True):
        rest = message(raw)
        if job and rest.startswith(f"{job}\t"):  # a message's later lines have no time
            rest = raw.split("\t", 2)[-1]
        if rest != raw:  # elsewhere such text may be a test's data
            rest = _SPELT_COLOUR.sub("", rest)
        if event := _GO_EVENT.match(rest):
            rest = (event[1] or "").replace("\\t", "\t").replace('\\"', '"').removesuffix("\\n")
        rest = _TASK_PREFIX.sub("", rest, count=1).removeprefix("│ ")  # the box around an error
        if not (line := _RULE.sub("", rest.strip())):
            continue
        indent = len(rest) - len(rest.lstrip())
        if lines and _PLACE_BELOW.match(line) and lines[-1].sign is not Sign.ROUTINE:
            above = lines[-1]  # a message and its place make one finding
            raised = Sign.PLACED if above.sign in (Sign.PLAIN, Sign.TROUBLE, Sign.COUNT) else above.sign
            lines[-1] = replace(above, text=f"{above.text} {line}", sign=raised, has_place=True)
            continue
        if line not in signs:
            signs[line] = _sign(line)
        sign = signs[line]
        if line.startswith("Traceback (most recent"):
            traceback_indent = indent
        elif traceback_indent is not None and indent > traceback_indent:
            sign = Sign.ROUTINE
        elif traceback_indent is not None:  # the exception, whatever its name
            sign, traceback_indent = Sign.DIAGNOSTIC if _EXCEPTION.match(line) else sign, None
        lines.append(LogLine(line, indent, sign, job))
    return lines


def is_event_log(text: str) -> bool:
    return any(map(_GO_EVENT.match, text.rstrip().rsplit("\n", 3)[-3:]))


def is_pass(line: LogLine) -> bool:
    return verdict(line.text) is Verdict.PASSED or line.text.startswith("ok  \t")


def _sign(line: str) -> Sign:
    if len(line) > 200 and _JSON_FIELD.match(line):
        return Sign.PLAIN
    counted = _FAILED_COUNT.search(line)
    if counted and counted.start() < 120 and not (_PLACED.match(line) or line.startswith(("ok ", "E ", "✓"))):
        return Sign.AFTERMATH if "previous error" in line else Sign.FAILED_COUNT
    if verdict(line) or line in ("ok", "PASS") or FRAME.match(line) or _AROUND_FRAMES.match(line):
        return Sign.COUNT if line == "PASS" or line.startswith("ok  \t") else Sign.ROUTINE
    if _AFTERMATH.search(line):
        return Sign.AFTERMATH
    if _FAILED_TEST.search(line):
        return Sign.FAILED_TEST
    warning, diagnostic = _WARNING.search(line), _DIAGNOSTIC.search(line)
    if diagnostic and not (warning and warning.start() < diagnostic.start()):
        return Sign.DIAGNOSTIC
    if len(line) < 200 and _COUNT.search(line):
        return Sign.COUNT
    if warning:
        return Sign.WARNING
    if _PLACED.match(line):
        return Sign.PLACED
    return Sign.TROUBLE if _TROUBLE.search(line) else Sign.PLAIN
