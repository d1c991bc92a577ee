"""Finds the lines of a log that are printed from one template, and so the odd lines that are not.

As in the Drain algorithm, lines are grouped by their number of words and then split word by word. Drain streams, and
merges a line into any template that it mostly matches, so one `SKIPPED` among a hundred `PASSED` would disappear. Here
the whole log is at hand: a position becomes a wildcard only where many different names stand in it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

LEAST_LINES = 5  # of one template
ANY = "*"  # in a template: a name that varies
MOST_CHARS = 4000  # a longer line is always odd

_LEAST_NAMES = 10  # different plain words at one position, before they count as names
_MOST_PLAIN_NAMES = 2  # positions in one template: with more it would match any sentence
_USUAL_SHARE = 0.7  # a number that so many lines share is a status, not a counter

_DATE_AND_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?"
_TIME = rf"(?:{_DATE_AND_TIME}|\d\d:\d\d:\d\d(?:[.,]\d{{1,9}})?)"
_PREFIX = re.compile(
    rf"(?:[^\t\n]{{1,200}}+\t[^\t\n]{{1,200}}+\t)?\ufeff?(?:{_TIME}|\[{_TIME}\])(?: |$)"  # job, step and time
    r"(?:\d\d[OE](?:[+ ]|$))?"  # GitLab's stream
    r"|[^\t\n]{1,200}+\tUNKNOWN STEP\t"
    r"|[a-zA-Z][\w.-]{0,60}[-_]\d{1,3} ++\| "  # a Compose service
    r"|#\d{1,4} \d{1,6}\.\d{1,3} "  # a BuildKit step and its clock
)
_NUMBER = re.compile(r"\d(?:\d*+\.\d++\.\d[\w.+-]*+|[\da-f]*+)")  # also a version or a hash
_NAME = re.compile(r"\w[-_./\\:@]{1,3}+\w|[a-z][A-Z]|[a-zA-Z]0|0[a-zA-Z]{3}")
_LETTERS = re.compile(r"[^\W\d_]{2}")
_ONE_NUMBER = re.compile(r"[^0]{0,2}0(?:\.0)?[^0]{0,4}")


@dataclass(frozen=True, eq=False)
class Template:
    words: tuple[str, ...]  # with `0` for each number and `ANY` for a name
    count: int  # of its lines


def message(line: str) -> str:
    """The line without the time and the job's name that a CI service or a logger has put before it."""
    for _ in range(2):  # a logger's own time may follow the service's
        if not (prefix := _PREFIX.match(line)):
            break
        line = line[prefix.end() :]
    return line


def jobs_of(lines: list[str]) -> list[str]:
    """The CI job of each line, where the log names them. A message's later lines go with its first."""
    jobs, job = [], ""
    for line in lines:
        if "\t" in line and not (job and line.startswith(f"{job}\t")) and "\t" in line.removesuffix(message(line)):
            job = line.partition("\t")[0]
        jobs.append(job)
    return jobs


def templates_of(messages: list[str]) -> list[Template | None]:
    """For each line its template, or None if it is odd or blank. Takes time in line with the size of the text."""
    text = "\n".join([line.replace("\n", " ") if len(line) <= MOST_CHARS else "" for line in messages])
    text = text.replace("=", "= ").replace('":', '": ').replace(',"', ', "')
    words = [line.split() for line in text.split("\n")]
    shapes = [line.split() for line in _NUMBER.sub("0", text).split("\n")]
    by_length = defaultdict(list)
    for n, shape in enumerate(shapes):
        if shape:
            by_length[len(shape)].append(n)
    found: list[Template | None] = [None] * len(messages)
    for same_length in by_length.values():
        for pattern, alike in _split_by_words(same_length, shapes):
            for lines in _split_by_numbers(alike, pattern, words):
                template = Template(pattern, len(lines))
                for n in lines:
                    found[n] = template
    return found


def _split_by_words(lines: list[int], shapes: list[list[str]]) -> Iterator[tuple[tuple[str, ...], list[int]]]:
    pending: list[tuple[list[int], list[str], int]] = [(lines, [], 0)] if len(lines) >= LEAST_LINES else []
    while pending:
        group, pattern, plain_names = pending.pop()
        position = len(pattern)
        if position == len(shapes[group[0]]):
            if ANY not in pattern or _LETTERS.search(" ".join(pattern)):
                yield tuple(pattern), group
            continue
        column = [shapes[n][position] for n in group]
        if column.count(column[0]) == len(column):
            pattern.append(column[0])
            pending.append((group, pattern, plain_names))
            continue
        by_word = defaultdict(list)
        for n, word in zip(group, column, strict=True):
            by_word[word].append(n)
        rare = [word for word, found in by_word.items() if len(found) < LEAST_LINES]
        names = [word for word in rare if _NAME.search(word)]
        mostly_rare = 4 * sum(len(by_word[word]) for word in rare) >= len(group)
        many_plain = len(rare) - len(names) >= _LEAST_NAMES
        if position and many_plain and mostly_rare and plain_names < _MOST_PLAIN_NAMES:
            names, plain_names = rare, plain_names + 1
            names += [word for word, found in by_word.items() if LEAST_LINES <= len(found) < len(group) / 20]
        for word in by_word.keys() - names:
            if len(by_word[word]) >= LEAST_LINES:
                pending.append((by_word[word], [*pattern, word], plain_names))
        if len(names) >= LEAST_LINES:
            pending.append((sorted(n for word in names for n in by_word[word]), [*pattern, ANY], plain_names))


def _split_by_numbers(lines: list[int], pattern: tuple[str, ...], words: list[list[str]]) -> Iterator[list[int]]:
    """Sets apart the one status 500 among the 200s, and the one time that is a hundred times the others."""
    unusual: dict[int, tuple[int, str]] = {}
    for position, shape in enumerate(pattern):
        if "0" not in shape or not _ONE_NUMBER.fullmatch(shape):
            continue
        column = [words[n][position] for n in lines]
        usual, count = Counter(column).most_common(1)[0]
        if count >= _USUAL_SHARE * len(lines):
            unusual |= {n: (position, word) for n, word in zip(lines, column, strict=True) if word != usual}
        else:
            longest = sorted(map(len, column))[len(column) * 9 // 10 - 1] + 1
            unusual |= {n: (position, word) for n, word in zip(lines, column, strict=True) if len(word) > longest}
    groups = defaultdict(list)
    for n in lines:
        groups[unusual.get(n)].append(n)
    return (group for group in groups.values() if len(group) >= LEAST_LINES)
