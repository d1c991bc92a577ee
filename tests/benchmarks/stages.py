"""The savings on arrival: usual results, awkward shapes at two sizes, and a long session."""

import json
import time

from dopt.core.calls.describe import describe
from dopt.core.savings.limits import MAX_RESULT_CHARS
from tests.benchmarks.row import Row, median_ms
from tests.core.savings.arrival import Context, build_log, source, with_numbers, word

USUAL_CHARS = 40_000  # about the most that a host sends
AWKWARD = {
    "one word": "x",
    "spaces": " ",
    "brackets": "[",
    "closed brackets": "[]",
    "backslashes": "\\",
    "quotes": '"',
    "escapes": "\x1b[",
    "open links": "\x1b]8",
    "cursor moves": "a\n\x1b[9A",
    "carriage returns": "a\r",
    "backspaces": "ab\x08",
    "digits": "1",
    "short lines": "{   a\n",
    "errors": "error: a\n",
    "fields": '{"a":1,"b":"c"},',
    "paths": "a/b.c:1",
    "reminders": "<system-reminder>",
    "closed reminders": "\n<system-reminder></system-reminder>",
    "marker openings": "[dopt: ",
    "substitutions": "$(",
    "heredocs": "cat <<a\n",
    "wrappers": "xargs sh ",
    "progress": "Compiling a v1.2.3\n",
    "versions": "1.1.",
    "words": "a b " * 900 + "\n",
    "frames": "  at a.b.c(D.java:1)\n",
    "CI steps": "2027-01-04T10:00:00.1234567Z ##[group]Run a\n##[error]b\n",
    "escaped lines": '  "a": "' + "b\\n" * 50 + '",\n',
    "echoed strings": '{"a":"' + "b" * 900,
    "labels": "a: [b] ",
}


def arrival_ms(command, text, times=5):
    return median_ms(lambda: Context().run(command, text), times)


def twice_ms(text):
    """As a log, as a search, as a command and as a script; the second time it is matched against the first."""

    def arrive():
        context = Context(host="unheard-of")
        for command in ("make", "grep -rn a .", "make all", "grep -rn b ."):
            context.run(command, text)
        describe("codex", "bash", {"command": text})
        describe("codex", "exec", {"input": text})

    return median_ms(arrive, 1)


def step_ms(context, start):
    texts = [with_numbers([f"{line} # {n}" for line in source(100)]) for n in range(start, start + 50)]
    started = time.perf_counter()
    for n, text in enumerate(texts, start):
        context.result("Read", {"file_path": f"{n}.py"}, text)
    return (time.perf_counter() - started) * 1000 / len(texts)


def run():
    records = json.dumps([{"id": n, "name": word(n), "state": "open"} for n in range(500)], indent=2)
    for name, command, text in (
        ("a 5-line result", "git status", "\n".join(build_log(5))),
        ("a 700-line build log", "make", "\n".join(build_log(700))),
        ("a 700-line file", "cat a.py", "\n".join(source(700))),
        ("500 JSON records", "gh api issues", records),
    ):
        plain_ms = median_ms(lambda text=text: json.loads(json.dumps(text)))
        yield Row(name, arrival_ms(command, text, 21), "ms", "to and from JSON", plain_ms, at_most=15)

    for name, unit in AWKWARD.items():
        usual, large = (twice_ms(unit * (chars // len(unit))) for chars in (USUAL_CHARS, 10 * USUAL_CHARS))
        yield Row(f"only {name}, at ten times the size", large / usual, "× the time", "ms at 40 KB", usual, at_most=25)

    log = "\n".join(build_log(700)) + "\n"
    yield Row("a log at the size limit", arrival_ms("make", (log * 200)[:MAX_RESULT_CHARS], 1), "ms")
    yield Row("a log of 100 MB, past the limit", arrival_ms("make", log * 5000), "ms", at_most=5)

    context = Context()
    costs = [step_ms(context, start) for start in range(0, 3050, 50)]
    yield Row("a read at step 3,000", costs[-1], "ms", "at step 100", costs[2], at_most=3 * costs[2])
