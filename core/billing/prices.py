"""What a model charges, from the user's config or genai-prices."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from dopt.core.config.model import PriceOverride

_TIER_TOKENS = 8000
# What a gateway, a cloud or a host adds to a model's name.
_ROUTE = re.compile(r"^(?:.*/)?(?:(?:[\w-]+\.)?anthropic\.)?|-v\d+:\d+$|(?<=\d)-v1$|\[\w+\]$")
_FAST = "-fast"
_FAST_CONTEXT = {"speed": "fast", "service_tier": "priority"}  # Anthropic's word for it, and OpenAI's
_FREE = ("-free", ":free")  # how gateways name what they give away
_PERIOD_S = 1800
_LAST_TIME = 1e10  # later than any real request, and early enough for a datetime


@dataclass(frozen=True)
class Prices:
    """As multiples of one uncached input token. The defaults serve a model whose prices are unknown."""

    cache_read: float = 0.1
    cache_write: float = 1.25
    cache_write_1h: float = 2.0
    output: float = 5.0
    usd_per_token: float | None = None  # of uncached input; None: unknown
    window_tokens: int | None = None


def fast_name(model: str) -> str:
    """The name under which a model's fast mode is billed, as gateways and the config's `[prices]` write it."""
    return model.removesuffix(_FAST) + _FAST


def prices_of(model: str, prompt_tokens: int, overrides: Mapping[str, PriceOverride], at: float = 0) -> Prices:
    """`at`: when the request was made, or 0 for now."""
    if overrides and (own := overrides.get(model) or overrides.get(_plain(model))):
        return _relative(own, None)
    # Tiers begin at round sizes, and some prices follow the time of day.
    tier_tokens = -(-prompt_tokens // _TIER_TOKENS) * _TIER_TOKENS
    return _listed(model, tier_tokens, min(at or time.time(), _LAST_TIME) // _PERIOD_S * _PERIOD_S)


def price_list_stamp() -> str:
    """Changes when genai-prices is upgraded. It does not load the list."""
    from importlib import metadata  # 20 ms

    return metadata.version("genai-prices")


def _plain(model: str) -> str:
    name = model.removesuffix(_FAST)
    return _ROUTE.sub("", name).replace("@", "-") + model[len(name) :]


@lru_cache(maxsize=1024)
def _listed(model: str, prompt_tokens: int, at: float) -> Prices:
    if model.endswith(_FREE):
        return Prices(usd_per_token=0)
    if not (entry := _entry(model)):
        return Prices()
    moment = datetime.fromtimestamp(at, UTC)
    standard = _from_list(entry.get_prices(moment), prompt_tokens, entry.context_window)
    if not model.endswith(_FAST) or _FAST in entry.id:
        return standard
    # The list dates some fast prices from the day that it took them in, so today's serve for earlier requests.
    for when in (moment, datetime.now(UTC)):
        if (fast := entry.get_prices(when, _FAST_CONTEXT)) != entry.get_prices(when):
            return _from_list(fast, prompt_tokens, entry.context_window)
    # The fast mode of older Claude models is listed only as a gateway's model.
    name = "anthropic/" + re.sub(r"(?<=\d)-(?=\d)", ".", entry.id) + _FAST
    gateway = _find(name, "openrouter")
    if gateway is None or gateway.id != name:
        return replace(standard, usd_per_token=None)
    return replace(standard, usd_per_token=_from_list(gateway.get_prices(moment), prompt_tokens, None).usd_per_token)


def _from_list(listed: Any, prompt_tokens: int, window_tokens: int | None) -> Prices:
    def usd(name: str) -> Any:
        price = getattr(listed, f"{name}_mtok", None)
        if hasattr(price, "tiers"):
            price = [price.base, *(tier.price for tier in price.tiers if prompt_tokens > tier.start)][-1]  # type: ignore[union-attr]
        return None if price is None else float(price)

    names = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
    return _relative(PriceOverride.model_construct(**{name: usd(name) for name in names}), window_tokens)


@lru_cache(maxsize=256)
def _entry(model: str) -> Any:
    """The model's entry in genai-prices, or None."""
    plain, last_part = _plain(model), model.rpartition("/")[2].partition("[")[0].removesuffix(_FAST)
    # Bedrock charges more in one region than worldwide.
    bedrock = _find(last_part, "aws") if "anthropic." in last_part else None
    return bedrock or _find(plain) or _find(plain.removesuffix(_FAST))


def _find(name: str, provider: str | None = None) -> Any:
    if not name:
        return None
    import genai_prices  # 200 ms and 30 MB

    try:
        return genai_prices.calc_price(genai_prices.Usage(input_tokens=1), name, provider_id=provider).model
    except LookupError:
        return None


def _relative(usd: PriceOverride, window_tokens: int | None) -> Prices:
    if not usd.input:
        return Prices(usd_per_token=usd.input, window_tokens=window_tokens)
    write = usd.input if usd.cache_write is None else usd.cache_write
    return Prices(
        cache_read=(usd.input if usd.cache_read is None else usd.cache_read) / usd.input,
        cache_write=write / usd.input,
        cache_write_1h=(usd.cache_write_1h or write) / usd.input,
        output=(usd.output or 0) / usd.input,
        usd_per_token=usd.input / 1e6,
        window_tokens=window_tokens,
    )
