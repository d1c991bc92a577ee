"""Made-up users whose sessions are as uneven as real ones. `python -m tests.core.signals.simulated_users` reports."""

import math
import random
import statistics
from dataclasses import dataclass, replace

from dopt.core.signals.trial import compare
from dopt.core.store.trial_units import TrialUnit

MODELS = (("claude", "large", 1.0), ("claude", "large", 1.0), ("claude", "small", 0.2), ("codex", "large", 0.5))


@dataclass(frozen=True)
class World:
    saving: float = 0  # of a long session's cost
    is_even: bool = True  # else short sessions save little, as with ageing
    share: float = 0.5
    tail: str = "lognormal"
    typical: bool = False  # the user watches the typical session's cost, and not the whole bill's

    def session(self, draw):
        """Its model and turns, and its cost without savings and with them."""
        host, model, price = draw.choice(MODELS)
        size = draw.lognormvariate(1.2, 1.2) if self.tail == "lognormal" else min(2 * draw.paretovariate(1.2), 1000)
        turns = int(size) + 1
        usd = price * turns**1.2 * draw.lognormvariate(-1, 0.9)  # a long session's turns cost more
        saved = self.saving * (1 if self.is_even else turns / (turns + 10))
        return host, model, turns, usd, usd * (1 - saved)

    def true_percent(self):
        if self.is_even:
            return 100 * self.saving
        draw = random.Random(0)
        sessions = [self.session(draw) for _ in range(100_000)]
        if self.typical:
            return 100 * (1 - math.exp(statistics.fmean(math.log(each[4] / each[3]) for each in sessions)))
        return 100 * (1 - sum(each[4] for each in sessions) / sum(each[3] for each in sessions))

    def looks(self, seed, days, sessions_a_day):
        """What the user sees at the end of each day."""
        draw, units = random.Random(seed), []
        for _ in range(days):
            for _ in range(sessions_a_day):
                (host, model, turns, without, usd), held_out = self.session(draw), draw.random() < self.share
                units.append(TrialUnit(held_out, host, model, turns, 8 * turns, without if held_out else usd))
            yield compare(units, "usd_per_turn", self.share, typical=self.typical)


@dataclass(frozen=True)
class Outcome:
    """Shares of the users."""

    always_covered: float  # every interval that they saw held the true effect
    ever_claimed: float
    median_width: float  # of the last interval, in points


def outcome(world, users, days, sessions_a_day):
    truth, covered, claimed, widths = world.true_percent(), 0, 0, []
    for seed in range(users):
        seen = [each for each in world.looks(seed, days, sessions_a_day) if each.low_percent is not None]
        covered += all(each.low_percent <= truth <= each.high_percent for each in seen)
        claimed += any(each.verdict in ("lower", "higher") for each in seen)
        widths.append(seen[-1].high_percent - seen[-1].low_percent if seen else float("inf"))
    return Outcome(covered / users, claimed / users, statistics.median(widths))


if __name__ == "__main__":
    for world in (
        World(),
        World(tail="pareto"),
        World(share=0.1),
        World(0.25),
        World(0.4, is_even=False),
        World(0.4, is_even=False, tail="pareto"),
        World(0.4, is_even=False, share=0.2),
    ):
        for each in (world, replace(world, typical=True)):
            print(each, f"true {each.true_percent():.1f}%", outcome(each, 200, 60, 10))
