"""How long a poll of a running command waits. Each poll is a step, which pays for the whole prompt."""

from dopt.core.engine import events
from dopt.core.engine.context import SessionContext
from dopt.core.engine.replies import Reply

LONGEST_WAIT_S = 240  # under the shortest life of a cache


def lengthen(context: SessionContext, poll: events.Poll) -> Reply:
    """Twice the last empty wait, so that news from a command that goes on is late by about the time already waited."""
    wait_s = min(2 * poll.last_empty_s, LONGEST_WAIT_S)
    if "polls" not in context.modes or wait_s <= poll.asked_s:
        return {}
    context.count("longer_polls")
    return {"wait_s": wait_s}
