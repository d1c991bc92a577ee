"""Every key, once. The bindings, the footer, help and the palette all read this list."""

import difflib
import re
from dataclasses import dataclass

from textual.binding import Binding, BindingType
from textual.keys import Keys

from dopt.core.protocol.tiers import TIERS


@dataclass(frozen=True)
class Action:
    id: str  # as the config's [keys] names it
    keys: str
    area: str  # one of EVERYWHERE, `viewer`, or a tab
    label: str
    hint: str = ""
    call: str = ""  # Textual's action; default: the id


EVERYWHERE = ("tier", "do", "go", "view")
_TABS = (
    ("overview", "o", "Overview", "The bill, the saving and what fills the context"),
    ("per_tool", "p", "Per tool", "What was removed, by tool and by saving"),
    ("savings", "v", "Savings", "Switch savings on and off, and set the depth"),
    ("results", "e", "Results", "Each tool result, beside what the model sees"),
    ("ledger", "l", "Ledger", "Audit the agent's claims"),
    ("shells", "h", "Shells", "The agents' persistent shells"),
    ("tools", "t", "Tools", "Custom tools, and the host's own with their cost"),
    ("memory", "m", "Memory", "This workspace's notes"),
    ("checks", "c", "Checks", "Limits, cache misses, signs of harm and the trial"),
    ("history", "y", "History", "All spending by day, project and model"),
)
_VERBS = {"ledger": "ledger", "tools": "tools"}  # tabs that are also verb buttons, and so give an answer
TABS = tuple(name for name, *_ in _TABS)
ACTIONS = {
    action.id: action
    for action in (
        *(Action(f"tier_{n}", str(n), "tier", tier.name, tier.adds, f"tier({n})") for n, tier in enumerate(TIERS)),
        Action("tiers", "i", "do", "Tiers", "What each tier adds, and what it costs"),
        Action("rearm", "r", "do", "Resend rules", "Rearm: send the tier's rules to the model again at the next step"),
        Action("threshold", "n", "do", "Auto-resend", "Resend the rules by itself, this many messages apart"),
        Action("age", "a", "do", "Shorten history", "Ageing: shorten old results at the next step"),
        *(Action(name, key, "go", label, hint, _VERBS.get(name, f"tab('{name}')")) for name, key, label, hint in _TABS),
        Action("next_tab", "],right", "go", "Next tab", call="turn(1)"),
        Action("previous_tab", "[,left", "go", "Previous tab", call="turn(-1)"),
        Action("next_agent", "J", "view", "Next agent", call="agent(1)"),
        Action("previous_agent", "K", "view", "Previous agent", call="agent(-1)"),
        Action("sessions", "s", "view", "Sessions", "Find any session, also one that has ended"),
        Action("zoom", "z", "view", "Zoom", "Hide the controls to give the tab more room, or bring them back"),
        Action("problems", "!", "view", "Alerts", "Read all alerts, and what does not work"),
        Action("palette", ":,ctrl+p", "view", "Commands", "Find any action, or type a command"),
        Action("help", "?,f1", "view", "Help", "Explain this pane and its keys"),
        Action("quit", "q,ctrl+c", "view", "Quit", "Agents carry on without the dashboard", "app.quit"),
        Action("switch", "space", "savings", "On/off", "Switch this saving, or this whole grade"),
        Action("depth", "d", "savings", "Depth", "Go to the next savings depth"),
        Action("search_results", "/", "results", "Search", "Search commands and their output", "search"),
        Action("filter", "f", "ledger", "Filter", "Show the claims in one state"),
        Action("reset_shell", "x", "shells", "Reset", "Close this shell and its jobs"),
        Action("hide_tool", "space", "tools", "Hide/show", "Leave this tool out of requests, or put it back"),
        Action("hide_unused", "u", "tools", "Hide unused", "Hide every tool that was never called"),
        Action("remove_tool", "x", "tools", "Remove", "Delete this custom tool"),
        Action("search_notes", "/", "memory", "Search", "Search the notes", "search"),
        Action("forget", "x", "memory", "Forget", "Delete this note"),
        Action("group", "f", "history", "Group by", "Group by day, project or model"),
        Action("reset_stats", "x", "history", "Reset all time", "Clear the all-time figures"),
        Action("find", "/", "viewer", "Find", "Find text in this result"),
        Action("find_next", "n", "viewer", "Next", "Go to the next match"),
        Action("arguments", "a", "viewer", "Arguments", "Show the call's arguments, or its result again"),
    )
}
_IN_FOOTER = ("sessions", "palette", "quit", "zoom", "age", "next_tab", "help")  # beside the keys of the open tab
_GIVE_WAY = (
    "checks",
    "next_agent",
    "previous_agent",
)  # newer than 0.1, so a config may have their keys for something else
NO_KEY = "none"
_RESERVED = ("escape", "enter", "tab", "shift+tab", "up", "down", "pageup", "pagedown", "home", "end", "j", "k")
_NAMED = {key.value for key in Keys}
_SPELLINGS = {"esc": "escape", "return": "enter", "del": "delete", "control": "ctrl"}


def bindings(*areas: str) -> list[BindingType]:
    """With priority a key acts before the next is routed, so that of `n12` in one burst the digits reach the box.

    A box needs the arrows, so those wait their turn.
    """
    return [
        Binding(
            action.keys,
            action.call or action.id,
            action.label,
            show=action.area not in EVERYWHERE or action.id in _IN_FOOTER,
            id=action.id,
            tooltip=action.hint,
            priority=action.id not in ("next_tab", "previous_tab"),
        )
        for action in ACTIONS.values()
        if action.area in areas
    ]


def keymap(wanted: dict[str, str]) -> tuple[dict[str, str], list[str]]:
    """Every action's keys, and what was wrong with the user's. An action with a wrong key keeps its own."""
    defaults = {action.id: action.keys for action in ACTIONS.values()}
    changed, problems = {}, []
    for spelt, written in wanted.items():
        name, keys = spelt.lower().replace("-", "_"), [_key(key) for key in written.split(",")]
        if name not in ACTIONS:
            near = difflib.get_close_matches(name, ACTIONS, n=1)
            problems.append(f"keys: no action is named {spelt!r}" + (f"; did you mean {near[0]}?" if near else ""))
        elif not all(keys):
            problems.append(f"keys.{spelt} = {written!r}: give a key such as x, f5 or ctrl+r")
        elif taken := next((key for key in keys if key in _RESERVED), None):
            problems.append(f"keys.{spelt}: {taken} is kept for moving about")
        else:
            changed[name] = ",".join(keys)
    taken_keys = {key for keys in changed.values() for key in keys.split(",")}
    defaults |= {name: NO_KEY for name in _GIVE_WAY if name not in changed and defaults[name] in taken_keys}
    # Giving one action its own key back can make another clash.
    while clash := next(filter(None, (_clash(name, defaults | changed) for name in changed)), None):
        problems.append("keys.{}: {} is the key of {}; give that another too".format(*clash))
        del changed[clash[0]]
    return defaults | changed, problems


def _key(written: str) -> str:
    """Empty if it is none."""
    if len(key := written.strip()) == 1:
        return key
    *held, last = (_SPELLINGS.get(part, part) for part in re.split(r"\s*[+-]\s*", key.lower()))
    known = {*held} <= {"ctrl", "alt", "shift"} and (last in _NAMED or (held and len(last) == 1 and last.isalnum()))
    if known and held == ["shift"] and len(last) == 1:
        return last.upper()
    return "+".join([*sorted(held), last]) if known else ""


def _clash(name: str, keys: dict[str, str]) -> tuple[str, str, str] | None:
    for other in ACTIONS.values():
        areas = {ACTIONS[name].area, other.area}
        meet = len(areas) == 1 or ("viewer" not in areas and areas & {*EVERYWHERE})
        if other.id != name and meet and (shared := {*keys[name].split(",")} & {*keys[other.id].split(",")}):
            return name, min(shared), other.id
    return None
