"""One row for each family of models. A row is chosen by the model's name, whichever host or gateway sends it."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

SHORT_CACHE_S, LONG_CACHE_S = 300, 3600

# What is done with the model's earlier reasoning when something before it is edited.
ReasoningAction = Literal["drop", "keep"]


@dataclass(frozen=True)
class Provider:
    name: str
    models: str  # a pattern that is searched for in the model's name, in lower case
    accepts: tuple[ReasoningAction, ...]  # after an edit, the better one first
    cache_life_s: int = LONG_CACHE_S  # only Anthropic states an end; elsewhere it is safer to assume a late one
    takes_marks: bool = False  # a request can say up to where it is to be cached
    has_two_lifetimes: bool = False  # and, at two prices, whether for five minutes or for an hour


PROVIDERS = (
    # A thinking block is signed together with all that comes before it.
    Provider(
        "Anthropic",
        r"claude|(?<![a-z])(?:opus|sonnet|haiku|fable)(?![a-z])",
        ("drop",),
        SHORT_CACHE_S,
        takes_marks=True,
        has_two_lifetimes=True,
    ),
    # A tool call must come back with the reasoning that led to it.
    Provider("DeepSeek", r"deepseek", ("keep",), 24 * LONG_CACHE_S),
    Provider("Moonshot", r"kimi|moonshot", ("keep",)),
    Provider("Google", r"gemini", ("keep",)),
    # Reasoning after an edit is ignored, so sending it is only a waste.
    Provider("OpenAI", r"(?<![a-z])(?:gpt-\d|o[1-9](?![\w.])|codex)", ("drop", "keep"), takes_marks=True),
)

# Some providers refuse each of the two, so nothing that comes before this one's reasoning is edited.
UNKNOWN = Provider("unknown", "", ())


@lru_cache(maxsize=64)
def provider_of(model: str) -> Provider:
    return next((each for each in PROVIDERS if re.search(each.models, model.lower())), UNKNOWN)
