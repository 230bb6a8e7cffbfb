"""Scheduled memory for any client of a LiteLLM proxy, whose config names `bearsword.integrations.proxy.callback`."""

from functools import cache


@cache
def __getattr__(name: str) -> object:
    """The callback is made when the proxy asks for it, which is after it has read its `callback_settings`."""
    if name != "callback":
        raise AttributeError(name)
    from bearsword.integrations.proxy.hooks import configured

    return configured()
