"""The settings with which another model, or the same one at another temperature, answers for an agent."""

from bearsword.agents.llm.budget import Limits
from bearsword.agents.llm.providers.prices import require_prices
from bearsword.agents.llm.providers.routes import Route
from bearsword.agents.llm.settings import ModelSettings
from bearsword.support.errors import SetupError
from bearsword.workflows.votes import Voter


def voter_settings(own: ModelSettings, voter: Voter, limits: Limits) -> ModelSettings:
    """The address, the key and the options are shared only where one provider serves both models."""
    kept = own.model_dump(include={"max_tokens", "timeout", "retries", "temperature"}) | {"embedder": "hashed"}
    if voter.temperature is not None:
        kept["temperature"] = voter.temperature
    options = {name: value for name, value in own.options.items() if name != "seed"}  # Or all samples would be one.
    shared = own.model_dump(include={"api_base", "api_key_env"}) | {"options": options}
    if voter.model in (None, own.model):
        return ModelSettings.of(model=own.model, price=own.price, **kept, **shared)
    other = ModelSettings.of(model=voter.model, **kept)
    if Route(other).family == Route(own).family:
        other = ModelSettings.of(model=voter.model, **kept, **shared)
    try:
        require_prices(other, limits)
    except SetupError:
        raise SetupError(
            f"{other.model} has no listed price, so the limit on cost cannot bind its votes. "
            "Take it out of `models`, or make it the agent's own model and give its `price`."
        ) from None
    return other
