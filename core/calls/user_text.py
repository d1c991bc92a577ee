"""Tells what a person typed from what hosts send in the user's name, and finds it inside tool results."""

import re

from dopt.core.calls.describe import Call
from dopt.core.calls.patterns import patterns_of
from dopt.core.hosts.profile import Kind

_TAGS = (
    "system-reminder|system_instruction|local-command-\\w+|bash-(?:input|stdout|stderr)|"
    "ide_\\w+|environment_context|user_instructions|recommended_plugins|turn_aborted|subagent_notification|skill|"
    "command-message|collaboration_mode|heartbeat"
)
_WRAPPED = re.compile(rf"<({_TAGS})(?: [^<>\n]{{0,300}})?>.*?(?:</\1>|\Z)", re.DOTALL)
_COMMAND_TAG = re.compile(r"</?command-(?:name|args)>")
_OPENINGS = (
    "<task-notification>",
    "<teammate-message",
    "[Request interrupted",
    "# AGENTS.md instructions",
    "Base directory for this skill:",
    "Current runtime context.",
    "Stop hook feedback:",
    "This session is being continued from",
)
# However a host or a server words a refusal or an answer, it opens by saying that a person gave it.
_PERSON_SPOKE = re.compile(
    r"\b(?:user|human|operator|reviewer)(?:'s)?[ _](?:has |have )?(?:sa(?:id|ys)|answer|re(?:ject|fus|spon|pl[iy]|quest"
    r"ed)|denied|declined|chose|selected|wrote|typed|provided|approved|cancel|dismissed|modified|wants|does(?:n't| not)"
    r"|feedback|message|comment|note)|\b(?:rejected|denied|declined|refused|blocked) by (?:the )?user\b|\bhook\b.{0,60}"
    r"\b(?:blocked|denied|feedback|error)|用户(?:拒绝|回答|反馈|说)",
    re.IGNORECASE,
)
_OPENING_CHARS = 200


def holds_users_words(host: str, call: Call, text: str) -> bool:
    """Whether a result may hold a refusal with feedback, an answer, or a message typed while the tool ran."""
    if any(sign.search(text) for sign in patterns_of(host).users_words):
        return True
    opening = text[:_OPENING_CHARS]
    if call.kind in (Kind.READ, Kind.SEARCH):
        opening = opening.partition("\n")[0]
    return bool(_PERSON_SPOKE.search(opening))


def typed(text: str) -> str:
    """Empty if the whole message is the host's. A tag in the middle of a message is the user's own, and stays."""
    at = 0
    while found := _WRAPPED.match(text, at):
        at = found.end()
        while text[at : at + 1].isspace():
            at += 1
    text = text[at:]
    if text.startswith("<command-name>"):
        return " ".join(_COMMAND_TAG.sub("", _WRAPPED.sub("", text)).split())
    return "" if text.startswith(_OPENINGS) else text
