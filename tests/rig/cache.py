"""Providers' prompt caches, on a clock that only a test moves."""

from dataclasses import dataclass
from itertools import accumulate

from tests.rig.prompt import BYTES_PER_TOKEN

MINUTE_S, HOUR_S = 60, 3600
LOOK_BACK = 20  # positions, the mark's own included


class Clock:
    now_s = 0

    def advance(self, seconds):
        self.now_s += seconds


@dataclass(frozen=True)
class CacheUse:
    read: int = 0
    written: int = 0  # only where writes are billed
    written_1h: int = 0  # part of `written`


@dataclass
class _Entry:
    lifetime_s: int
    used_s: float


class PromptCache:
    def __init__(self, clock):
        self._clock, self._entries = clock, {}

    def use(self, prompt):
        """Reads and writes what this request would. DeepSeek's and Kimi's lifetimes are guesses."""
        model = prompt.model
        if model.family == "claude":
            return self._at_marks(prompt)
        if model.family == "gpt" and model.version >= (5, 6):
            return self._at_breakpoints(prompt)
        if model.family == "gpt":
            lifetime_s = 24 * HOUR_S if prompt.body.get("prompt_cache_retention") == "24h" else 10 * MINUTE_S
            return self._at_any_prefix(prompt, unit_tokens=128, least_tokens=1024, lifetime_s=lifetime_s)
        if model.family == "deepseek":
            return self._at_any_prefix(prompt, unit_tokens=64, least_tokens=64, lifetime_s=24 * HOUR_S)
        return self._at_any_prefix(prompt, unit_tokens=256, least_tokens=256, lifetime_s=HOUR_S)

    def _hit(self, key):
        """A hit starts the entry's lifetime again, and never changes its length."""
        entry = self._entries.get(key)
        if entry is None or self._clock.now_s - entry.used_s > entry.lifetime_s:
            return False
        entry.used_s = self._clock.now_s
        return True

    def _keep(self, key, lifetime_s):
        if not self._hit(key):
            self._entries[key] = _Entry(lifetime_s, self._clock.now_s)

    def _at_any_prefix(self, prompt, unit_tokens, least_tokens, lifetime_s):
        data, size = b"".join(block.data for block in prompt.blocks), unit_tokens * BYTES_PER_TOKEN
        keys = _chain(prompt.model.name, (data[end - size : end] for end in range(size, len(data) + 1, size)))
        read = unit_tokens * next((n for n, key in enumerate(keys) if not self._hit(key)), len(keys))
        for key in keys[read // unit_tokens :]:
            self._keep(key, lifetime_s)
        return CacheUse(read if read >= least_tokens else 0)

    def _at_breakpoints(self, prompt):
        """OpenAI's later models keep the end of each request, and the last three explicit breakpoints."""
        keys, tokens = _chain(prompt.model.name, (block.data for block in prompt.blocks)), _tokens_up_to(prompt)
        read = next((tokens[n] for n in reversed(range(len(keys))) if self._hit(keys[n])), 0)
        if prompt.tokens < 1024:
            return CacheUse()
        for n in [*(n for n, block in enumerate(prompt.blocks) if block.marks), len(keys) - 1][-4:]:
            if tokens[n] >= 1024:
                self._keep(keys[n], 30 * MINUTE_S)
        return CacheUse(read, prompt.tokens - read)

    def _at_marks(self, prompt):
        """Anthropic keeps entries only at marks, and finds one only a few positions back from a mark."""
        keys, tokens, positions = _claude_keys(prompt), _tokens_up_to(prompt), _positions(prompt)
        marks = {n: ttl for n, ttl in _marked_lifetimes(prompt).items() if tokens[n] >= _least_tokens(prompt.model)}
        hits = []
        for mark in marks:
            near = (n for n in range(mark, -1, -1) if positions[mark] - positions[n] < LOOK_BACK)
            if (hit := next((n for n in near if self._hit(keys[n])), None)) is not None:
                hits.append(hit)
        read = tokens[max(hits)] if hits else 0
        for mark, lifetime_s in marks.items():
            if tokens[mark] <= read:  # no write is paid for, so it cannot outlive the entry that was read
                lifetime_s = min(lifetime_s, self._entries[keys[max(hits)]].lifetime_s)
            self._keep(keys[mark], lifetime_s)
        end_1h = max([read, *(tokens[n] for n, lifetime_s in marks.items() if lifetime_s == HOUR_S)])
        return CacheUse(read, max([read, *(tokens[n] for n in marks)]) - read, end_1h - read)


def _chain(start, parts):
    """For each part, a key that stands for it and all before it."""
    return list(accumulate(parts, lambda key, part: hash((key, part)), initial=start))[1:]


def _tokens_up_to(prompt):
    return [size // BYTES_PER_TOKEN for size in accumulate(len(block.data) for block in prompt.blocks)]


def _claude_keys(prompt):
    """A change of effort or of the way of thinking loses the history, but not the tools and the system prompt."""
    thinking = prompt.body.get("thinking") or {}
    settings = (
        (prompt.body.get("output_config") or {}).get("effort"),
        thinking.get("type"),
        thinking.get("budget_tokens"),
    )
    parts = [block.data for block in prompt.head] + [(settings, block.data) for block in prompt.history]
    return _chain(prompt.model.name, parts)


def _positions(prompt):
    """A run of calls, or of results, is one position."""
    positions, position, last = [], 0, None
    for block in prompt.blocks:
        if block.kind != last or block.kind not in ("tool_use", "tool_result"):
            position += 1
        positions.append(position)
        last = block.kind
    return positions


def _marked_lifetimes(prompt):
    marks = {n: block.marks[-1] for n, block in enumerate(prompt.blocks) if block.marks}
    if automatic := prompt.body.get("cache_control"):
        marks.setdefault(len(prompt.blocks) - 1, automatic)
    return {n: HOUR_S if mark.get("ttl") == "1h" else 5 * MINUTE_S for n, mark in marks.items()}


def _least_tokens(model):
    return 4096 if "sonnet" not in model.name and model.version in ((4, 5), (4, 6)) else 1024
