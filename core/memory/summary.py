"""Picks from a turn's prose the lines worth remembering: bullets and conclusions, in the agent's own words."""

import re
from collections.abc import Iterator

MAX_CHARS = 1200
_LINE_CHARS = 320
_FENCE = re.compile(r"(?:[-*+] |\d+\. |> )?(`{3,}|~{3,})([^`]*)")
_BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)、])\s+")
_LINK = re.compile(r"\[([^][]{1,200})\]\([^()\s]{1,400}\)")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=[。！？])")
_NARRATION = re.compile(
    r"(?:(?:ok(?:ay)?|now|next|first|then|great|good|perfect|sure)\b[,.!]?\s*){0,3}"
    r"(?:let me|let['’]s|i['’]ll|i will|i['’]m (?:going|\w+ing)|i need to|want me|would you|shall i|should i"
    r"|do you want|if you (?:want|['’]d like)|让我|讓我|我来|我來|我先|接下来|接下來|现在我|現在我|需要我|要我)",
    re.IGNORECASE,
)
_CONCLUSION = re.compile(
    r"\b(?:because|cause[ds]?|fix(?:ed|es)|decided|decision|chose|conclusion|turns out|found|confirmed|instead|must"
    r"|never|the (?:problem|issue|bug|fix|reason|answer)|root cause|recommend\w*)\b"
    r"|因为|因為|原因|结论|結論|决定|決定|修复|修復|发现|發現|必须|必須|根因|建议|建議",
    re.IGNORECASE,
)


def summarise(prose: list[str]) -> str:
    """The last message is the turn's answer, so it counts most; earlier ones give only what they concluded."""
    messages = [lines for text in prose if (lines := list(_statements(text)))]
    ranked: list[tuple[int, int, str]] = []
    for number, lines in enumerate(messages, 1):
        last = number == len(messages)
        for place, (bullet, line) in enumerate(lines):
            concludes = bool(_CONCLUSION.search(line))
            if last or concludes or bullet:
                signs = ((last and place == 0, 4), (last, 3), (concludes, 2), (bullet, 1))
                ranked.append((sum(points for holds, points in signs if holds), len(ranked), line))
    chosen: dict[str, int] = {}
    room = MAX_CHARS
    for _, order, line in sorted(ranked, key=lambda entry: -entry[0]):
        if len(line) + 3 <= room and line not in chosen:
            chosen[line] = order
            room -= len(line) + 3
    return "\n".join(f"- {line}" for line in sorted(chosen, key=chosen.__getitem__))


def _statements(text: str) -> Iterator[tuple[bool, str]]:
    fence = ""
    for line in map(str.strip, text.splitlines()):
        found = _FENCE.fullmatch(line)
        if fence:
            fence = "" if found and found[1].startswith(fence) and not found[2] else fence
        elif found:
            fence = found[1]
        elif not line.startswith(("#", "|", "::")):
            bullet = _BULLET.match(line)
            plain = _LINK.sub(r"\1", line[bullet.end() if bullet else 0 :][: 4 * _LINE_CHARS]).replace("**", "")
            sentences = _SENTENCE_END.split(plain)
            kept = ""
            for sentence in filter(_says_something, map(str.strip, sentences)):
                if kept and len(kept) + len(sentence) >= _LINE_CHARS:
                    break
                kept += sentence if kept[-1:] in "。！？" else f" {sentence}"
            if len(kept.encode(errors="replace")) >= 12 and any(map(str.isalpha, kept)):
                yield bool(bullet), kept if len(kept) <= _LINE_CHARS else kept[: _LINE_CHARS - 1] + "…"


def _says_something(sentence: str) -> bool:
    lead_in = sentence.endswith((":", "：")) and not _CONCLUSION.search(sentence[:-20])
    return bool(sentence) and not (lead_in or sentence.endswith(("?", "？")) or _NARRATION.match(sentence))
