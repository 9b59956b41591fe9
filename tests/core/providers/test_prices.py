import random
from datetime import UTC, datetime

import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot

from oarlock_core.protocol.entries import Usage
from oarlock_core.providers.prices import cost_at


def test_every_listed_model_costs_what_the_library_says():
    counts, now = random.Random(1), datetime.now(UTC)
    models = [model for provider in get_snapshot().providers for model in provider.models]
    assert len(models) > 1000
    for model in models:
        for most in (1000, 400_000):
            usage = Usage(*(counts.randrange(most) for _ in range(4)))
            theirs = genai_prices.Usage(
                input_tokens=usage.sent,
                cache_read_tokens=usage.cache_read,
                cache_write_tokens=usage.cache_write,
                output_tokens=usage.output,
            )
            prices = model.get_prices(now)
            expected = float(prices.calc_price(theirs)["total_price"])
            assert cost_at(prices, usage) == pytest.approx(expected), model.id
