"""Holds back the long parts of a host's opening messages: MCP servers' instructions, and at a greater depth, listings.

A server's instructions keep their first sentence, and are appended whole when the model loads one of its tools.
"""

import re

from dopt.core.base.markers import marker, result_id
from dopt.core.billing.tokens import NOTHING, size
from dopt.core.engine import events
from dopt.core.engine.context import SessionContext
from dopt.core.engine.replies import HeldBack
from dopt.core.engine.requests.edit_book import EditBook
from dopt.core.engine.requests.outline import Outline
from dopt.core.store import results
from dopt.core.store.results import CallContent

OPENING_CHARS = 200
LEAST_GAIN_CHARS = 200
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=[。！？])|\n")
_ENTRY = re.compile(r"^(- [^\s:]+(?::[^\s:]+)*: )(.+)$", re.MULTILINE)


class Sections:
    """For one request."""

    def __init__(self, context: SessionContext, book: EditBook, outline: Outline) -> None:
        self._context, self._book, self._outline = context, book, outline

    def hold_back(self, key: str, item: events.Item) -> None:
        """For an item that no model has seen."""
        context, text = self._context, item.text
        if "defer" not in context.modes or not context.wants_recover or context.state.tools.recover_waits:
            return
        held: list[HeldBack] = []
        for section in item.sections:
            is_listing = not section.tool_prefix
            if section.text not in text or (is_listing and context.choices.depth.name == "standard"):
                continue
            short = _ENTRY.sub(_short_entry, section.text) if is_listing else _opening(section.text)
            if len(section.text) - len(short) < LEAST_GAIN_CHARS:
                continue
            number = self._store(section)
            said = (
                "descriptions cut to their opening" if is_listing else "the rest comes when one of its tools is loaded"
            )
            text = text.replace(section.text, f"{short}\n{marker(f'{said}; recover {result_id(number)}')}", 1)
            if not is_listing:
                held.append({"name": section.name, "tool_prefix": section.tool_prefix, "number": number})
        if text != item.text:
            self._book.change(key, {"text": text, "held_back": held})
            context.state.meter.add(NOTHING, saved=size(item.text) - size(text))

    def give_back(self, anchor: str, loaded: list[str]) -> None:
        """Append the instructions of each server whose tools are among those just loaded, once."""
        given = {each.get("text") for _, each in self._book.injections(self._outline)}
        for place in self._outline.places:
            for held in self._book.edits.get(place.key, {}).get("held_back", ()):
                if any(name.startswith(held["tool_prefix"]) for name in loaded):
                    whole = results.original(self._context.store, held["number"]).text
                    text = f"The instructions of the MCP server {held['name']}, in full:\n{whole}"
                    if text not in given:
                        given.add(text)
                        self._book.append(anchor, {"kind": "instructions", "text": text})
                        self._context.state.meter.inject(size(text))

    def _store(self, section: events.ItemSection) -> int:
        """As a result that is not in the history, so that it can be recovered and never ages."""
        context, step = self._context, self._context.state.progress.step
        with context.store.transaction():
            original = CallContent({}, section.text)
            number = results.add(
                context.store, context.session.id, "", "held back", section.name, step, original, False
            )
            results.set_gone(context.store, number)
        return number


def _opening(text: str) -> str:
    """The first sentence, or as many of its words as fit."""
    first = _SENTENCE_END.split(text.strip(), maxsplit=1)[0]
    return first if len(first) <= OPENING_CHARS else f"{first[:OPENING_CHARS].rpartition(' ')[0]} …"


def _short_entry(entry: re.Match[str]) -> str:
    return entry[1] + _opening(entry[2])
