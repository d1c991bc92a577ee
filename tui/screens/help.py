"""Pages to read: help for a pane, and the table of tiers."""

from typing import Any

from dopt.core.protocol.tiers import TIERS
from dopt.tui.actions import ACTIONS, Action
from dopt.tui.lines import Line, apart, fit, wrap
from dopt.tui.words import say

# By the id of the widget that has the focus: its name and its help.
PARTS = {
    "threshold": (
        "Threshold",
        "A model drifts from its rules as they fall behind. With a number here, the protocol is sent again that many "
        "messages after its last copy. Enter, or leaving the box, commits it; empty is off; Escape gives up.",
    ),
    "status": (
        "Status",
        "The tier in force, dopt's tools, the agent's shell and its claims, then anything that does not work. A "
        "pending change is stored, and reaches the model at its next step.",
    ),
    "last": ("Last action", "The answer to what you last did. Enter opens it in full."),
}
_MOVING = (
    ("↑ ↓ j k", "Move or scroll; also PgUp, PgDn, Home and End"),
    ("tab", "Go to the next pane"),
    ("esc", "Back out"),
)
_AREAS = {"tier": "Reasoning tier", "do": "Actions", "go": "Tabs", "view": "Dashboard"}


def help_page(text: str, area: str, keys: dict[str, str], width: int) -> list[Line]:
    def row(key: str, words: str) -> list[Line]:
        return wrap(words, width, "", fit([(key, "accent bold")], 10))

    def listed(action: Action) -> list[Line]:
        words = say(action.hint or action.label)
        return row(
            keys[action.id].replace(",", " ").replace("right", "→").replace("left", "←"),
            f"{say(action.label)}: {words}" if action.area == "tier" else words,
        )

    lines = wrap(say(text), width)
    for name, heading in ({area: "Here"} | _AREAS).items():
        if rows := [line for action in ACTIONS.values() if action.area == name for line in listed(action)]:
            lines += [[], [(say(heading), "primary bold")], *rows]
    return lines + [line for key, words in _MOVING for line in row(key, say(words))]


def tier_page(levels: list[dict[str, Any]], current: int, width: int) -> list[Line]:
    lines: list[Line] = []
    for row in levels:
        name = (f"{'●' if row['level'] == current else ' '} {row['level']} {say(row['name'])}", "primary bold")
        cost = [
            (say("{n} characters", n=f"{row['chars']:,}"), "muted"),
            *fit([(say("{n} tok", n=row["tokens"]), "bold")], 11, ">"),
        ]
        lines += [apart([name], cost, width), *wrap(say(row["adds"]), width, "", [("    ", "")])]
    lines += [
        [],
        *wrap(
            say("Tiers add up. The cost is of protocol and tools, on every step, at 4 characters a token."),
            width,
            "muted",
        ),
    ]
    for number, tier in enumerate(TIERS[1:], 1):
        lines += [[], [(say("Rules that tier {n} adds", n=number), "primary bold")]]
        lines += [line for rule in tier.rules.values() for line in wrap(rule, width, "", [("· ", "muted")])]
    return lines
