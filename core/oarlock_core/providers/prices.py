"""Costs and windows, from the table that genai-prices ships. Nothing is fetched."""

import functools
from datetime import UTC, datetime
from decimal import Decimal
from typing import TYPE_CHECKING

from ..protocol.app import Provider
from ..protocol.entries import Usage
from .loading import loading_for_good

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice, TieredPrices

# These two are often reached through a gateway, at their usual prices.
KNOWN_BY_ID = ("anthropic", "openai")
CLOUD_IDS = {"bedrock": "aws", "vertex": "google"}


def _look_up(provider: Provider, model: str) -> "ModelInfo | None":
    if provider.cloud:
        return _listed(model, CLOUD_IDS[provider.cloud])
    if provider.id in KNOWN_BY_ID:
        return _listed(model, provider.id)
    return _listed(model, address=provider.base_url)


@functools.lru_cache(256)
def _listed(model: str, vendor: str | None = None, address: str = "") -> "ModelInfo | None":
    import genai_prices  # Slow to load.

    try:
        if vendor:
            return genai_prices.calc_price(genai_prices.Usage(), model, provider_id=vendor).model
        return genai_prices.calc_price(genai_prices.Usage(), model, provider_api_url=address).model
    except (LookupError, ValueError):
        return None


@functools.cache
def load_prices() -> None:
    """Slow the first time, so call it in a thread before the first `cost_of`."""
    with loading_for_good():
        _listed("", "anthropic")


def cost_of(usage: Usage, provider: Provider, model: str) -> float | None:
    found = _look_up(provider, model)
    return cost_at(found.get_prices(datetime.now(UTC)), usage) if found else None


def cost_at(prices: "ModelPrice", usage: Usage) -> float:
    """The library's own sum validates the table anew each time, which takes 7% of a step."""
    listed = vars(prices)  # Asking it for a rate that it lacks is slow too.

    def rate(name: str, otherwise: Decimal = Decimal(0)) -> Decimal:
        price: Decimal | TieredPrices | None = listed.get(name)
        if price is None or isinstance(price, Decimal):
            return otherwise if price is None else price
        reached = [tier.price for tier in price.tiers if usage.sent > tier.start]
        return reached[-1] if reached else price.base

    plain = rate("input_mtok")
    millionths = (
        usage.input * plain
        + usage.cache_read * rate("cache_read_mtok", plain)
        + usage.cache_write * rate("cache_write_mtok", plain)
        + usage.output * rate("output_mtok")
        + 1000 * rate("requests_kcount")
    )
    return float(millionths / 10**6)


def listed_window(provider: Provider, model: str) -> int | None:
    found = _look_up(provider, model)
    return found.context_window if found else None
