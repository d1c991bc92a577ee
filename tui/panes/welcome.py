"""The overview before there is a step to show."""

from collections.abc import Callable

from dopt.core.views.summary import SessionSummary
from dopt.tui.lines import Line, centred, columns, fit, restyled, wrap
from dopt.tui.words import say

_COMMANDS = (
    ("dopt run claude", "or dsh, codex, opencode"),
    ("dopt measure", "what dopt would have saved so far"),
    ("dopt-tui --demo", "look around a sample session"),
)


def welcome(
    summary: SessionSummary, logs: int, key: Callable[[str], str], width: int, height: int, *, demo: bool
) -> list[Line]:
    if demo:
        return centred([[(say("Starting the demo…"), "muted")]], width, height)
    room = min(width - 2, 64)
    if summary.state == "live":
        lines = [[(say("dopt is attached."), "success bold")], []]
        lines += wrap(say("Send the agent a message; its figures appear with its first answer."), room, "muted")
        return centred(lines, width, height)
    lines = [
        [(say("No agent is running."), "bold")],
        [(say("Start one in another terminal; it shows up here."), "muted")],
        [],
    ]
    lines += [
        [("$ ", "muted"), (f"{command:<17}", "primary bold"), (say(note), "muted")] for command, note in _COMMANDS
    ]
    if logs:
        offer = say("See what dopt would have saved in recent sessions ({n})", n=logs)
        lead = [(f" {key('sessions')} ", "accent bold on-surface"), (" ", "")]
        lines += [[], *(restyled(line, "@sessions") for line in wrap(offer, room, "", lead))]
    block = min(max(map(columns, lines)), width)
    return centred([fit(line, block) for line in lines], width, height)
