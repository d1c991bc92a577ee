"""The reasoning tiers and the protocol text that each one sends."""

from dataclasses import dataclass

from dopt.core.base.errors import BadValueError
from dopt.core.base.markers import marker


@dataclass(frozen=True)
class Tier:
    name: str
    adds: str
    rules: dict[str, str]


TIERS = (
    Tier("off", "nothing", {}),
    Tier(
        "light",
        "answers first, no padding, and the five tools",
        {
            "answer-first": "Give the conclusion before the reasons.",
            "no-padding": "Write no filler, recap or sign-off.",
            "name-uncertainty": "Say which step is doubtful.",
        },
    ),
    Tier(
        "standard",
        "reading before changing, checked steps, labelled claims",
        {
            "read-first": "Look before you change.",
            "one-verifiable-step": "Make one checked change at a time.",
            "reproduce-before-attributing": "See a failure happen before blaming.",
            "quantify": "Give numbers.",
            "claim-channel": "Label what an answer rests on; assumptions and guesses cannot carry it.",
            "state-the-falsifier": "Name what would disprove it, and check when cheap.",
        },
    ),
    Tier(
        "deep",
        "interfaces first, costs stated, counterexamples, predictions",
        {
            "boundary-and-diff": "Settle interfaces and callers, then make the least diff.",
            "state-the-cost": "Before a destructive act, state time, quota and how to undo it.",
            "find-the-breaking-case": "Find the case that breaks it and mend it, with no disclaimers.",
            "counterexample": "Try to refute a result, and derive it twice.",
            "carriers": "Name each step's file, field or command.",
            "six-phases": "In hard cases frame, derive twice, go from primitives, press with what-ifs, "
            "grade unknowns, defend.",
            "bet-first": "Predict before deriving, and keep the prediction.",
            "compress-by-decision": "Sum up by decisions and costs.",
        },
    ),
    Tier(
        "multi-agent",
        "rules for delegating to subagents",
        {
            "delegate-analysis-only": "Delegate reading, never edits or decisions.",
            "report-is-testimony": "Treat a delegate's report as unproven; flag a cut one.",
        },
    ),
)
SUPERSEDED = marker("an older copy of the protocol, superseded")


def parse_level(value: object) -> int:
    """A tier from its number, which is clamped, or its name."""
    word = str(value).strip().lower().replace("_", "-")
    names = [tier.name for tier in TIERS]
    if word in names:
        return names.index(word)
    try:
        return min(max(int(word), 0), len(TIERS) - 1)
    except ValueError:
        raise BadValueError(f"{value!r} is no tier: give 0-4 or one of {', '.join(names)}") from None


def parse_rearm(value: object) -> int:
    """After how many messages the protocol is sent again; 0 is never."""
    word = str(value).strip().lower()
    if word in ("", "off", "false"):
        return 0
    if word.isdecimal() and len(word) <= 9:
        return int(word)
    raise BadValueError(f"{value!r} is no rearm threshold: give a number of messages, or off")


def protocol(level: int, tool_index: str = "", *, again: bool = False) -> str:
    """The text that a tier sends. `again`: an older copy is in the history, and this one takes its place."""
    if not level:
        return "dopt protocol is off: its earlier rules no longer apply." if again else ""
    heading = f"dopt protocol {level}" + (" (supersedes earlier copies):" if again else ":")
    rules = [rule for tier in TIERS[: level + 1] for rule in tier.rules.values()]
    return "\n".join(filter(None, [heading, *rules, tool_index]))
