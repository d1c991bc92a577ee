"""Pages to read: help for a pane, and the table of tiers."""

from typing import Any

from textual.containers import HorizontalGroup
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from dopt.core.protocol.tiers import TIERS
from dopt.tui.actions import ACTIONS, NO_KEY, Action
from dopt.tui.text import fit, line, lines
from dopt.tui.words import phrase, say

# By the id of the widget that has the focus: its name and its help.
PARTS = {
    "agent-table": (
        phrase("Agents"),
        phrase(
            "The table has a row for each running agent. The tier keys and the tabs act on the one marked ▶. Its cost "
            "an hour is its pace over the last 15 minutes, with its subagents. A silent agent is in the middle of a "
            "turn: it may be running a long command, asking you for permission, or have been interrupted. An agent "
            "without dopt is read from its log, for 30 minutes after that last grew."
        ),
    ),
    "threshold": (
        phrase("Auto-resend"),
        phrase(
            "A model drifts from its rules as they fall behind. With a number here, the tier's rules are sent again "
            "that many messages after their last copy. Enter, or leaving the box, commits it; empty is off; Escape "
            "gives up."
        ),
    ),
    "status": (
        phrase("Status"),
        phrase(
            "The tier in force, dopt's tools, the agent's shell and its claims, then anything that does not work. A "
            "pending change is stored, and reaches the model at its next step."
        ),
    ),
    "last": (phrase("Last action"), phrase("The answer to what you last did. Enter opens it in full.")),
}
_MOVING = (
    ("↑ ↓ j k", phrase("Move or scroll; also PgUp, PgDn, Home and End")),
    ("tab", phrase("Go to the next pane")),
    ("esc", phrase("Back out")),
)
_AREAS = {"tier": phrase("Reasoning tier"), "do": phrase("Actions"), "go": phrase("Tabs"), "view": phrase("Dashboard")}


def help_page(texts: list[str], area: str, keys: dict[str, str]) -> list[Content | Widget]:
    def listed(action: Action) -> Widget:
        words = say(action.hint or action.label)
        spelt = keys[action.id].replace(",", " ").replace("right", "→").replace("left", "←")
        return _key_row(spelt, f"{say(action.label)}: {words}" if action.area == "tier" else words)

    page: list[Content | Widget] = [Content("\n\n").join(line(say(text)) for text in texts)]
    for name, heading in ({area: phrase("Here")} | _AREAS).items():
        if rows := [listed(each) for each in ACTIONS.values() if each.area == name and keys[each.id] != NO_KEY]:
            page += [_heading(say(heading)), *rows]
    return page + [_key_row(key, say(words)) for key, words in _MOVING]


def tier_page(levels: list[dict[str, Any]], current: int) -> list[Content | Widget]:
    page: list[Content | Widget] = []
    for row in levels:
        name = line((f"{'●' if row['level'] == current else ' '} {row['level']} {say(row['name'])}", "$primary bold"))
        page += [line(fit(name, 18), say("+{n} tokens", n=row["tokens"])), _key_row("", say(row["adds"]))]
    note = say(
        "Tiers add up. Their tokens are of rules and tools, on every step, estimated. "
        "They do not set how much dopt saves: the savings depth does."
    )
    page.append(lines([line(), line((note, "$muted"))]))
    for number, tier in enumerate(TIERS[1:], 1):
        page.append(_heading(say("Rules that tier {n} adds", n=number)))
        page.append(lines(line(("· ", "$muted"), rule) for rule in tier.rules.values()))
    return page


def _heading(text: str) -> Content:
    return lines([line(), line((text, "$primary bold"))])


def _key_row(key: str, words: str) -> Widget:
    return HorizontalGroup(Static(line(key), classes="key"), Static(line(words), classes="meaning"))
