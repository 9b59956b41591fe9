"""Cost, from the table that genai-prices ships. Nothing is fetched."""

from ..protocol.entries import Usage


def cost_of(usage: Usage, provider_id: str, model: str) -> float | None:
    import genai_prices  # Slow to load, and not needed before the first answer.

    counts = genai_prices.Usage(
        input_tokens=usage.input + usage.cache_read + usage.cache_write,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        output_tokens=usage.output,
    )
    try:
        return float(genai_prices.calc_price(counts, model, provider_id=provider_id).total_price)
    except (LookupError, ValueError):
        return None
