"""Finds the source that a linter quotes under a finding, where it has shown the same rule several times already."""

import re
from collections import Counter

from dopt.core.savings import signs
from dopt.core.savings.log import Log

EXAMPLES = 3  # findings of one rule that keep their excerpts

_QUOTED = re.compile(r"\s*+(?:\d*+ *+[|│]|\d*+ ++[-+](?: |$)|\.\.\.$|(?:= )?help: )")
_LABELLED = re.compile(r"\s*+[|│][ |│_]*+(?:[-^~]++ *+)*+(?![A-Z]++\d++$)[^\W_]")  # words under the source
_PARTICULARS = re.compile(r"`[^`]*+`|'[^']*+'|‘[^’]*+’|\"[^\"]*+\"|\S*+(?<=\d:)|\S*?:\d\S*+|\d++(?= )")


def repeated_excerpts(log: Log) -> set[int]:
    """The finding's place and message stay. So does an excerpt with a label, which may give the reason."""
    found: set[int] = set()
    seen: Counter[str] = Counter()
    for n in range(len(log) - 1):
        if _QUOTED.match(log.messages[n]) or not _QUOTED.match(log.messages[n + 1]):
            continue
        if not signs.names_place(line := log.messages[n]):
            continue
        end = next((m for m in range(n + 1, len(log)) if not _QUOTED.match(log.messages[m])), len(log))
        said = log.messages[n - 1] if n and line.lstrip().startswith("-->") else line
        seen[rule := _PARTICULARS.sub("", said[:200])] += 1
        if seen[rule] > EXAMPLES and not any(map(_LABELLED.match, log.messages[n + 1 : end])):
            found.update(range(n + 1, end))
    return found
