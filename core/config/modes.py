"""The savings that can be switched, and the depths that set how hard they work."""

from dataclasses import dataclass
from typing import Literal

GRADES = ("lossless", "folding", "trade-off")


# The ways in which dopt changes a request, in the order in which they are blamed for a refusal. Tools come last,
# since `recover` is among them.
EditKind = Literal["marks", "ageing", "injection", "shortening", "tools"]


@dataclass(frozen=True)
class Mode:
    name: str
    grade: str
    removes: str
    undo: str
    needs_recover: bool = False
    edit: EditKind | None = "shortening"  # None: it changes no request
    on_trial: bool = True  # it changes the bill, so a session that the trial holds out does without it


_SAME = "nothing to undo: the content is the same"
_REBUILT = "the fold says how to rebuild it"
_RECOVER = "recover gives it back"

MODES = {
    mode.name: mode
    for mode in (
        Mode("terminal", "lossless", "colours, redraws, progress bars and trailing blanks", _SAME),
        Mode("columns", "lossless", "padding in tables", _SAME),
        Mode("json", "lossless", "JSON layout, repeated keys and escapes", _SAME),
        Mode("cache", "lossless", "nothing; places cache marks and chooses their lifetime", _SAME, edit="marks"),
        Mode(
            "defer",
            "lossless",
            "big, rarely used tools and MCP instructions, until they are needed",
            "the model loads them",
            edit="tools",
        ),
        Mode(
            "warm", "lossless", "nothing; keeps the cache alive while the agent waits for a tool", _SAME, edit="marks"
        ),
        Mode("polls", "lossless", "steps that only wait: each empty poll doubles the next wait", _SAME, edit=None),
        Mode("repeated_lines", "folding", "identical lines in a row", _REBUILT),
        Mode("numeric_runs", "folding", "lines that only count up or down", _REBUILT),
        Mode("dedupe", "folding", "text that is still in the context", _RECOVER, needs_recover=True),
        Mode("elide", "trade-off", "the routine lines of a log over budget", _RECOVER, needs_recover=True),
        Mode("ageing", "trade-off", "old results and bulky old arguments", _RECOVER, needs_recover=True, edit="ageing"),
        Mode("catalogue", "trade-off", "the tools that you hide", "show the tool again", edit="tools"),
        Mode(
            "memo",
            "trade-off",
            "nothing; writes notes to the project's memory",
            "edit the file, or forget a note",
            edit=None,
            on_trial=False,
        ),
        Mode(
            "recall",
            "trade-off",
            "nothing; adds matching notes to your message",
            "a sent note stays sent",
            edit="injection",
        ),
    )
}


_OTHER_SPELLINGS = {"aging": "ageing", "catalog": "catalogue", "trade_off": "trade-off", "tradeoff": "trade-off"}


def one_spelling(typed: object) -> str:
    """The name of a mode or a grade, from any way in which people write it."""
    word = str(typed).strip().lower().replace("-", "_")
    return _OTHER_SPELLINGS.get(word, word)


def mode_name(typed: object) -> str:
    if (name := one_spelling(typed)) not in MODES:
        raise ValueError(f"no such mode; there are: {', '.join(MODES)}")
    return name


DepthName = Literal["standard", "deep", "extreme"]


@dataclass(frozen=True)
class Depth:
    name: str
    budget_chars: int  # output up to this size is never cut
    kept_steps: int  # the newest steps, which never age
    rest: float  # scales how long text that an edit may quote stays whole
    patience: float  # history ages once the rent paid on stale text passes this share of a rewrite's cost


DEPTHS = {
    depth.name: depth
    for depth in (
        Depth("standard", 8000, 3, 1.0, 1.4),
        Depth("deep", 4000, 2, 0.5, 1.1),
        Depth("extreme", 2000, 1, 0.2, 0.8),
    )
}
