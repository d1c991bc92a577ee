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
    matches_any_prefix: bool = False  # its cache needs no marks to serve all that comes before a change
    has_two_lifetimes: bool = False  # a mark lasts five minutes or, at a higher price, an hour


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
    Provider("DeepSeek", r"deepseek", ("keep",), 24 * LONG_CACHE_S, matches_any_prefix=True),
    Provider("Moonshot", r"kimi|moonshot", ("keep",), matches_any_prefix=True),
    Provider("Google", r"gemini", ("keep",), matches_any_prefix=True),
    # Reasoning after an edit is ignored, so sending it is only a waste. From GPT-5.6 on, the cache serves only up
    # to a mark or to the end of an earlier request.
    Provider("OpenAI", r"(?<![a-z])gpt-(?:5\.(?:[6-9]|\d\d)|[6-9])", ("drop", "keep"), takes_marks=True),
    Provider("OpenAI", r"(?<![a-z])(?:gpt-\d|o[1-9](?![\w.])|codex)", ("drop", "keep"), matches_any_prefix=True),
)

# Some providers refuse each of the two, so nothing that comes before this one's reasoning is edited.
UNKNOWN = Provider("unknown", "", ())


@lru_cache(maxsize=64)
def provider_of(model: str) -> Provider:
    return next((each for each in PROVIDERS if re.search(each.models, model.lower())), UNKNOWN)
