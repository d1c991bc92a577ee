"""Tells what a person typed from what hosts send in the user's name."""

import re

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
