"""What a model's id says about the provider that would answer."""

import re
from dataclasses import dataclass

FAMILIES = ("claude", "deepseek", "kimi", "gemini", "gpt")


@dataclass(frozen=True)
class ModelId:
    name: str
    family: str  # one of FAMILIES, or "" for a model of which nothing is known
    version: tuple[int, int]

    @classmethod
    def parse(cls, name):
        family = next((each for each in FAMILIES if each in name.lower()), "")
        found = re.search(r"(\d+)(?:[.-](\d{1,2})(?!\d))?", name.lower().partition(family or name)[2])
        return cls(name, family, (int(found[1]), int(found[2] or 0)) if found else (0, 0))

    @property
    def through_openrouter(self):
        return "/" in self.name

    @property
    def binds_thinking(self):
        """Whether a thinking block is valid only after the very prefix that it was made for."""
        first = (5, 1) if "fable" in self.name or "mythos" in self.name else (5, 5)
        return self.family == "claude" and self.version >= first
