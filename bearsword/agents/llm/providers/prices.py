"""What a model's tokens cost."""

from typing import Any

from bearsword.agents.llm.budget import UNLIMITED, Limits
from bearsword.agents.llm.providers.routes import Route, load_litellm
from bearsword.agents.llm.settings import ModelSettings
from bearsword.support.errors import SetupError


def price(settings: ModelSettings, prompt_tokens: int, completion_tokens: int) -> float | None:
    """One request's cost in US dollars, or None where the model has no known price."""
    if given := settings.price:
        return (prompt_tokens * given.input + completion_tokens * given.output) / 1e6
    route = Route(settings)
    # Looked up first: LiteLLM's own function asks an Ollama server, and gives 0 for some unlisted models.
    listed = listing(route)
    if listed.get("input_cost_per_token") is None:
        return None
    if route.family == "ollama":
        return 0.0
    costs = load_litellm().cost_per_token(
        f"{route.vendor}/{route.name}",
        prompt_tokens,
        completion_tokens,
        custom_llm_provider=route.vendor,
        service_tier=settings.options.get("service_tier"),
    )
    return float(sum(costs))


def listing(route: Route) -> dict[str, Any]:
    """What LiteLLM's bundled list says of a model. Another provider's model of the same name is not it."""
    models = load_litellm().model_cost
    bare = models.get(route.name, {})
    is_its_own = bare.get("litellm_provider", "").removeprefix("text-completion-").startswith(route.family)
    return dict(models.get(f"{route.vendor}/{route.name}") or (bare if is_its_own else {}))


def require_prices(settings: ModelSettings, limits: Limits) -> None:
    """Refuse a model or an embedder that the limit on cost could not bind. This needs no key and no network."""
    if limits.cost is None:
        return
    for key, model in {"price": None if settings.is_mock else settings, "embedder_price": settings.embedding}.items():
        if model and price(model, 1, 1) is None and not (limits.cost == Limits().cost and Route(model).is_local):
            raise SetupError(
                f"{model.model} has no listed price, so the limit of ${limits.cost:g} on cost cannot bind it. Give its "
                f"price in US dollars a million tokens, as in `{key}: {{input: 0.3, output: 2.5}}` (0 if it is free), "
                f"or set the limit on cost to `{UNLIMITED}`."
            )
