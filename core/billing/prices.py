"""What a model charges, from the user's config or genai-prices."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from dopt.core.config.model import PriceOverride

_TIER_TOKENS = 8000
_ROUTE = re.compile(r"^.*/|^(?:\w+\.)?anthropic\.|-v\d+:\d+$|\[\w+\]$")  # a gateway's or host's additions to a name


@dataclass(frozen=True)
class Prices:
    """As multiples of one uncached input token. The defaults serve a model whose prices are unknown."""

    cache_read: float = 0.1
    cache_write: float = 1.25
    cache_write_1h: float = 2.0
    output: float = 5.0
    usd_per_token: float | None = None  # of uncached input; None: unknown
    window_tokens: int | None = None


def prices_of(model: str, prompt_tokens: int, overrides: Mapping[str, PriceOverride]) -> Prices:
    plain = _ROUTE.sub("", model)
    if own := overrides.get(model) or overrides.get(plain):
        return _relative(own, None)
    # Tiers begin at round sizes, and some prices follow the time of day.
    return _listed(plain, -(-prompt_tokens // _TIER_TOKENS) * _TIER_TOKENS, int(time.time() // 1800))


@lru_cache(maxsize=256)
def _listed(model: str, prompt_tokens: int, _half_hour: int) -> Prices:
    if not model:
        return Prices()
    import genai_prices  # 200 ms and 30 MB

    try:
        listed = genai_prices.calc_price(genai_prices.Usage(input_tokens=1), model)
    except LookupError:
        return Prices()

    def usd(name: str) -> Any:
        price = getattr(listed.model_price, f"{name}_mtok", None)
        if hasattr(price, "tiers"):
            price = [price.base, *(tier.price for tier in price.tiers if prompt_tokens > tier.start)][-1]  # type: ignore[union-attr]
        return None if price is None else float(price)

    names = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
    return _relative(PriceOverride.model_construct(**{name: usd(name) for name in names}), listed.model.context_window)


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
