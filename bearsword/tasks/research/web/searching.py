"""Web search through LiteLLM, which finds each provider's key and address in the environment."""

from typing import NamedTuple

from bearsword.agents.llm.providers.keys import redact
from bearsword.agents.llm.providers.refusals import RefusalError, Remedy
from bearsword.agents.llm.providers.routes import load_litellm
from bearsword.support.errors import SetupError, suggest
from bearsword.tools import ToolError

RESULTS = 8
MAX_SNIPPET = 300
SECONDS = 60


class Result(NamedTuple):
    title: str
    address: str
    snippet: str


def checked_price(provider: str, given: float | None) -> float:
    """One search's price in US dollars. A wrong name or a missing key is found here, with no request."""
    litellm = load_litellm()
    from litellm.types.utils import SearchProviders
    from litellm.utils import ProviderConfigManager

    names = [known.value for known in SearchProviders]
    config = provider in names and ProviderConfigManager.get_provider_search_config(SearchProviders(provider))
    if not config:
        raise SetupError(f"LiteLLM has no search provider {provider!r}. {suggest(provider, names)}")
    try:
        config.validate_environment(headers={})
        config.get_complete_url(api_base=None, optional_params={})
    except ValueError as error:
        raise SetupError(f"Cannot search with {provider}: {redact(str(error))}") from None
    if given is not None:
        return given
    if f"{provider}/search" not in litellm.model_cost:
        raise SetupError(
            f"{provider} has no listed price, so the limit on cost cannot bind it. Give the price of one search in "
            "US dollars, as in --web-price 0.005 (0 if it is free)."
        )
    return float(sum(litellm.cost_per_token(f"{provider}/search", custom_llm_provider=provider, call_type="search")))


def search(provider: str, query: str) -> list[Result]:
    """One request. A query that the provider will not take is the model's to repair."""
    try:
        found = load_litellm().search(query=query, search_provider=provider, max_results=RESULTS, timeout=SECONDS)
    except Exception as error:
        refusal = RefusalError(error, None)
    else:
        return [Result(_line(each.title), each.url, _line(each.snippet)) for each in found.results[:RESULTS]]
    if refusal.remedy is Remedy.DROP_WISH:
        raise ToolError("The search engine refused that query. Try other words.")
    raise refusal  # Outside the handler, so that no traceback carries the unredacted error.


def _line(text: str) -> str:
    return " ".join(text.split())[:MAX_SNIPPET]
