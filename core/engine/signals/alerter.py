"""Takes in a host's readings of its plan's limits, and gives each alert to the host once."""

import math
import time

from dopt.core.engine import events
from dopt.core.engine.context import SessionContext
from dopt.core.engine.replies import Reply
from dopt.core.signals import limits
from dopt.core.signals.alerts import alerts
from dopt.core.store.limit_readings import LimitReading

CHECK_EVERY_S = 60  # in the middle of a turn
REMEMBERED = 20


class Alerter:
    def __init__(self, context: SessionContext) -> None:
        self._context, self._state = context, context.state.alerts
        self._checked = -math.inf

    def limits(self, event: events.Limits) -> Reply:
        context = self._context
        for place, window in enumerate(sorted(event.windows, key=lambda each: each.window_s)):
            reading = LimitReading(
                context.session.host, round(window.window_s), event.time, window.used_percent, window.resets_at or None
            )
            risen = limits.record(context.store, reading)
            if place == 0:
                context.count("limit_readings")
                context.count("limit_points", risen)
        return self.new_alerts(is_due=True)

    def new_alerts(self, *, is_due: bool) -> Reply:
        context, now = self._context, time.time()
        if context.state.setup.replayed or not (is_due or now - self._checked > CHECK_EVERY_S):
            return {}
        self._checked = now
        found = alerts(context.store, context.config, now, context.session.id, context.session.host)
        new = [each for each in found if each.key not in self._state.told]
        if context.session.parent:  # the main agent tells of the budget and the limits
            new = [each for each in new if each.kind == "back_off"]
        self._state.told = [*self._state.told, *(each.key for each in new)][-REMEMBERED:]
        return {"alerts": [each.text(now) for each in new]} if new else {}
