"""What is worth doing now, the most useful first."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from dopt.core.verbs import savings
from dopt.core.verbs.catalogue import host_tools
from dopt.core.verbs.scope import Scope
from dopt.core.views.overview import ContextUsage

IDLE_TOOL_TOKENS = 500
STEPS_TO_JUDGE_TOOLS = 20  # before that, every tool is one that was never called
BULKY_RESULT_TOKENS = 50_000


@dataclass(frozen=True)
class Advice:
    topic: Literal["unverified", "modes_off", "defer", "cold", "bulky", "tier"]
    amount: float = 0


def advice(scope: Scope, context: ContextUsage, unverified: int) -> Iterator[Advice]:
    choices = scope.choices()
    if unverified:
        yield Advice("unverified", unverified)
    if not choices.modes["defer"] and context.points and context.points[-1].step >= STEPS_TO_JUDGE_TOOLS:
        idle = sum(tool.tokens for tool in host_tools(scope) if tool.unused)
        if idle >= IDLE_TOOL_TOKENS:
            yield Advice("defer", idle)
    if off := sum(not on for on in choices.modes.values()):
        yield Advice("modes_off", off)
    may_age = scope.session and scope.session.live and choices.modes["ageing"] and not choices.age_asked
    if may_age and context.fill["results"] >= BULKY_RESULT_TOKENS and "ageing" not in savings.obstacles(scope):
        yield Advice("cold" if time.time() > context.cold_at else "bulky", context.fill["results"])
    if not choices.level:
        yield Advice("tier")
