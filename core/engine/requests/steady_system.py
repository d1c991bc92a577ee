"""For a host that builds its system prompt anew for each request: keeps the first one, and appends what has changed.

The prompt is at the head of the request, so a new date or one edited line in it would lose the whole cache.
"""

from difflib import SequenceMatcher

from dopt.core.engine import events
from dopt.core.engine.requests.edit_book import SYSTEM_PREFIX, EditBook
from dopt.core.engine.requests.outline import Outline

MAX_CHANGE_CHARS = 8000  # past this it is another prompt, which the model should have whole
_CHANGED = "[dopt: the system prompt above is out of date. These are all its changes, and they have its authority.]"
_CURRENT = "[dopt: the system prompt above is up to date. Earlier lists of its changes no longer apply.]"


def keep_steady(book: EditBook, outline: Outline, request: events.Request, anchor: str, *, is_on: bool) -> str:
    """The request's first item stands for the prompt. Gives the text that was injected, if any.

    A summary, another agent or another model loses the cache anyway, so each has a first prompt of its own.
    """
    key, first_key = outline.places[0].key, f"{SYSTEM_PREFIX}{request.system_name} {request.summary}"
    first = book.edits.get(first_key, {}).get("text", request.system)
    changes = changes_between(first, request.system)
    if not is_on or len(changes) > MAX_CHANGE_CHARS:
        first, changes = request.system, ""
    if (is_on or first_key in book.edits) and book.edits.get(first_key) != {"text": first}:
        book.put(first_key, {"text": first})
    if book.edits[key].get("text") != (first if changes else None):
        book.put(key, {"text": first} if changes else {})

    told = [each["text"] for _, each in book.injections(outline) if each["kind"] == "system"]
    due = f"{_CHANGED}\n{changes}" if changes else _CURRENT
    if due == (told[-1] if told else _CURRENT):
        return ""
    book.append(anchor, {"kind": "system", "text": due})
    return due


def changes_between(first: str, now: str) -> str:
    if first == now:
        return ""
    old, new = first.split("\n"), now.split("\n")
    lines: list[str] = []
    for change, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if change == "equal":
            continue
        before = next((line.strip() for line in reversed(old[:old_from]) if line.strip()), "")
        lines.append(f"After the line: {before[:200]}" if before else "At the start:")
        for tag, text in (("removed", old[old_from:old_to]), ("added", new[new_from:new_to])):
            if text:
                lines += [f"<{tag}>", *text, f"</{tag}>"]
    return "\n".join(lines)
