import pytest

from dopt.core.billing.prices import fast_name, prices_of
from dopt.core.config.model import PriceOverride


def usd(model, at=0, **overrides):
    price = prices_of(model, 1000, overrides, at).usd_per_token
    return price and round(price * 1e6, 6)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-4-6-v1", 5.5),
        ("arn:aws:bedrock:us-east-1::foundation-model/anthropic.claude-sonnet-4-5-20250929-v1:0", 3.3),
        ("global.anthropic.claude-opus-4-6-v1[1m]", 5),
        ("arn:aws:bedrock:us-east-1:1:application-inference-profile/abc123", None),
        ("claude-opus-4@20250514", 15),
        ("projects/p/locations/l/publishers/anthropic/models/claude-haiku-4-5@20251001", 1),
        ("deepseek-v4-flash-free", 0),
        (fast_name("claude-opus-4-8"), 10),
        (fast_name("claude-opus-4-6"), 30),
        (fast_name("claude-haiku-4-5"), None),
        (fast_name("gpt-5.5"), 12.5),
        ("grok-4-fast", 0.2),
    ],
)
def test_a_model_is_priced_as_it_is_sold_or_is_unknown(model, expected):
    assert usd(model) == expected


def test_fast_mode_keeps_the_dearer_one_hour_cache():
    assert {prices_of(fast_name(f"claude-opus-4-{n}"), 1000, {}).cache_write_1h for n in (6, 8)} == {2}


def test_the_config_prices_fast_mode_apart():
    own = {"mine": PriceOverride(input=1, output=1)}
    assert (usd("mine", **own), usd(fast_name("mine"), **own)) == (1, None)


def test_a_request_has_the_price_of_its_own_time():
    midnight = 1_798_761_600  # 2027-01-01, UTC
    assert usd("deepseek-flash", midnight + 2 * 3600) == 2 * usd("deepseek-flash", midnight + 12 * 3600)
