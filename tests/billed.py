"""A harness that places dopt's cache marks, and is billed by the rig's model of the provider's cache."""

import random

from dopt.core.config.model import PriceOverride
from tests.harness import Harness, build_log, numbered, source
from tests.rig.cache import Clock, PromptCache
from tests.rig.prompt import Prompt

CLAUDE, OTHER_CLAUDE, GPT, DEEPSEEK = "claude-opus-5-6", "claude-sonnet-5-6", "gpt-6.1-sol", "deepseek-flash"
_LIST_PRICES = PriceOverride(input=1, output=5, cache_read=0.05, cache_write=1.25, cache_write_1h=2)
PRICES = dict.fromkeys((CLAUDE, OTHER_CLAUDE, GPT), _LIST_PRICES) | {
    DEEPSEEK: PriceOverride(input=1, output=4, cache_read=0.02)
}
SYSTEM, OPENING = "system " * 7000, "opening " * 4000
THOUGHT = "thought " * 100


class BilledHarness(Harness):
    """`ttl`: of the host's own marks. `obeys` False: it ignores `marks` and `short_tail`."""

    def __init__(self, engine, session="s", *, model=CLAUDE, ttl="1h", obeys=True, **start):
        self.model, self.ttl, self.obeys = model, ttl, obeys
        self.marks, self.short_tail = [], False
        self._clock = Clock()
        self._cache = PromptCache(self._clock)
        super().__init__(engine, session, model=model, **start)

    def step(self, **fields):
        reply = super().step(model=self.model, **fields)
        if self.obeys:
            self.marks, self.short_tail = reply.get("marks", self.marks), reply.get("short_tail", self.short_tail)
        if reply.get("reasoning") == "drop":
            self.history = [part for part in self.history if part[0] != "reasoning"]
        return reply

    def answer(self, text="", calls=(), **fields):
        output = len(THOUGHT + text + str([call["arguments"] for call in calls])) // 4 + 60 * len(calls)
        usage = self.use_cache() | {"output": output}
        self.history.append(["reasoning", None, THOUGHT])
        super().answer(text, calls, **{"usage": usage, "model": self.model} | fields)
        self.usages[-1] = usage

    def use_cache(self):
        """The prompt's part of the usage, were the history sent now."""
        self._clock.now_s = self.now
        prompt = self._prompt()
        use = self._cache.use(prompt)
        return {
            "input": prompt.tokens - use.read - use.written,
            "cache_read": use.read,
            "cache_write": use.written - use.written_1h,
            "cache_write_1h": use.written_1h,
        }

    def lose_cache(self):
        self._cache = PromptCache(self._clock)

    def cost(self):
        prices = PRICES[self.model]
        return sum(tokens * getattr(prices, name) for usage in self.usages for name, tokens in usage.items() if tokens)

    def _prompt(self):
        def block(text, ttl):
            return {"type": "text", "text": text} | ({"cache_control": {"ttl": ttl}} if ttl else {})

        blocks = [block(OPENING, "opening" in self.marks and self.ttl)]
        blocks += [
            block(text, kind == "results" and name in self.marks and self.ttl) for kind, name, text in self.history
        ]
        if self.model != GPT and "cache_control" not in blocks[-1]:
            blocks[-1] = block(blocks[-1]["text"], "5m" if self.short_tail else self.ttl)
        body = {"model": self.model, "system": [block(SYSTEM, self.ttl)], "messages": [{"content": blocks}]}
        return Prompt("messages", body)


def work(agent, seed, turns):
    """Turns of reading, building, writing and editing, with the pauses that a person makes between them."""
    dice = random.Random(seed)
    for turn in range(turns):
        agent.now += dice.choice([20, 40, 90, 200, 400, 900, 900, 5000] if turn else [0])
        agent.user(f"Now do part {turn} of the exporter.")
        for _ in range(dice.randint(4, 20)):
            number, kind = dice.randrange(10**6), dice.random()
            if kind < 0.4:
                text = numbered(source(number, dice.choice([5, 10, 20, 60])))
                agent.use("Read", text, file_path=f"/repo/module_{number}.py")
            elif kind < 0.55:
                agent.use("Bash", build_log(number, dice.choice([20, 80, 200])), command=f"make part{number}")
            elif kind < 0.65:
                agent.use("Write", "File created", file_path=f"/repo/new_{number}.py", content=source(number, 10))
            elif kind < 0.8:
                old, new = source(number, 1), source(number + 1, 2)
                agent.use("Edit", "File updated", file_path="/repo/exporter.py", old_string=old, new_string=new)
            else:
                agent.idle(1)
        agent.step()
        agent.answer(f"Part {turn} is done. " * 30)
    return agent
