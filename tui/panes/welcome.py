"""The overview before there is a step to show."""

from textual.content import Content

from dopt.core.views.snapshot import Snapshot
from dopt.tui.text import line, lines
from dopt.tui.words import phrase, say

_COMMANDS = (
    ("dopt run claude", phrase("or dsh, codex, opencode, pi")),
    ("dopt measure", phrase("what dopt would have saved so far")),
    ("dopt-tui --demo", phrase("look around sample sessions")),
)


def welcome(snapshot: Snapshot, sessions_key: str, *, demo: bool) -> Content:
    if demo:
        return line((say("Starting the demo…"), "$muted"))
    if snapshot.summary.state == "live":
        waiting = say("Send the agent a message; its figures appear with its first answer.")
        return lines([line((say("dopt is attached."), "$success bold")), line(), line((waiting, "$muted"))])
    told = [
        line((say("No agent is running with dopt."), "bold")),
        line((say("Start one in another terminal; it shows up here."), "$muted")),
        line(),
        *(
            line(("$ ", "$muted"), (f"{command:<17}", "$primary bold"), (say(note), "$muted"))
            for command, note in _COMMANDS
        ),
    ]
    if snapshot.recent_logs:
        offer = say("See what dopt would have saved in recent sessions ({n})", n=snapshot.recent_logs)
        told += [line(), line((f"{sessions_key} ", "$accent bold"), offer)]
    return lines(told)
