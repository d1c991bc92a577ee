"""What dopt's marks and batches have done to a session's cache, and how often that cache has been lost."""

from dataclasses import dataclass

# A turn's first request misses more often than any other, since hosts and providers then rebuild parts of the prompt.
# In recorded sessions about one in five does, and that counts for as much as two turns of the session's own.
TURN_MISS_CHANCE, TURN_MISS_WEIGHT = 0.2, 2
MOST_FRONTIER_MISSES = 2


@dataclass
class CacheRecord:
    """A part of the meter. Sizes are the provider's tokens, from the start of the prompt."""

    short_tail: bool = False  # as last asked of the harness
    old_tokens: float = 0  # up to the frontier; 0: there is none
    lasting_tokens: float = 0  # on the one-hour cache, those that outlast a pause of five minutes
    spared_tokens: float = 0  # that the changes since the last request have left in the cache
    frontier_hits: int = 0  # batches after which the old generation was read from the cache
    frontier_misses: int = 0
    young_writes: int = 0  # pauses and batches that had the young generation written again
    total_losses: int = 0  # requests after the first that found the cache cold
    turn_starts: int = 0  # at which the cache should have been warm
    turn_misses: int = 0

    @property
    def frontier_holds(self) -> bool:
        """A harness may ignore `marks`, and a gateway may drop them. One miss may be chance."""
        return self.frontier_hits > 0 or self.frontier_misses < MOST_FRONTIER_MISSES

    @property
    def turn_miss_chance(self) -> float:
        return (self.turn_misses + TURN_MISS_CHANCE * TURN_MISS_WEIGHT) / (self.turn_starts + TURN_MISS_WEIGHT)

    def count_frontier(self, *, was_read: bool) -> None:
        if was_read:
            self.frontier_hits += 1
        else:
            self.frontier_misses += 1

    def count_turn_start(self, *, cold: bool) -> None:
        self.turn_starts += 1
        if cold:
            self.turn_misses += 1

    def written(self, read_tokens: float, written_1h_tokens: float) -> None:
        """A hit never lengthens an entry's life."""
        self.lasting_tokens = (
            read_tokens + written_1h_tokens if written_1h_tokens else min(self.lasting_tokens, read_tokens)
        )
