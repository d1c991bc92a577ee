"""What a benchmark reports, and how it takes a time."""

import statistics
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    name: str
    value: float
    unit: str
    baseline: str = ""  # what it is compared with, measured in the same run
    baseline_value: float | None = None
    at_most: float | None = None
    at_least: float | None = None

    @property
    def missed(self):
        return (self.at_most is not None and self.value > self.at_most) or (
            self.at_least is not None and self.value < self.at_least
        )


def median_ms(action, times=20):
    taken = []
    for _ in range(times):
        started = time.perf_counter()
        action()
        taken.append((time.perf_counter() - started) * 1000)
    return statistics.median(taken)
