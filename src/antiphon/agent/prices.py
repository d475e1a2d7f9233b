"""What a model's tokens cost: the operator's own price, or that of the genai-prices list."""

from antiphon.settings.model import ModelSettings

MILLION = 1_000_000


def cost_of(
    settings: ModelSettings,
    input_tokens: int,
    cached_tokens: int,
    cache_write_tokens: int,
    output_tokens: int,
) -> float | None:
    """In dollars; None if the price is not known. The two counts of the cache are parts of the input."""
    cached_tokens = min(cached_tokens, input_tokens)
    if price := settings.price:
        cached_price = price.input if price.cached is None else price.cached
        fresh = input_tokens - cached_tokens
        return (fresh * price.input + cached_tokens * cached_price + output_tokens * price.output) / MILLION
    provider, _, name = settings.name.partition(":")
    if not settings.url and provider in ("local", "demo"):
        return 0
    from genai_prices import Usage, calc_price  # pydantic-ai has imported it by now; other commands need not.

    usage = Usage(
        input_tokens=input_tokens,
        cache_read_tokens=cached_tokens,
        cache_write_tokens=min(cache_write_tokens, input_tokens - cached_tokens),
        output_tokens=output_tokens,
    )
    try:
        if (
            settings.url
        ):  # By its address alone: a model of the same name on one's own server costs otherwise.
            return float(calc_price(usage, settings.name, provider_api_url=str(settings.url)).total_price)
        return float(calc_price(usage, name or provider, provider_id=provider if name else None).total_price)
    except (LookupError, ValueError):
        return None
