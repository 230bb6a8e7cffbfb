"""A user's function in a model's place. It is given the very text that the model would be sent."""

import inspect
from collections.abc import Callable
from typing import Any

from bearsword.agents.llm.messages import ModelError, Reply, Request
from bearsword.support.errors import UserError
from bearsword.support.plugins import class_name, load_class

Policy = Callable[[str], str]


def load_policy(named: Any) -> Policy:
    """From `module:function`, or from Python the function itself."""
    if isinstance(named, str) and ":" in named:
        found, name = load_class(named.strip(), "function"), named
    else:
        found, name = named, class_name(named)
    if not callable(found) or inspect.isclass(found) or inspect.iscoroutinefunction(found):
        raise UserError(f"a policy is a plain function from the prompt to an action, as module:function, not {name!r}.")
    try:
        inspect.signature(found).bind("")
    except (TypeError, ValueError):
        raise UserError(f"the policy {name} must take one argument, the prompt's text.") from None
    policy: Policy = found
    return policy


class PolicyModel:
    def __init__(self, policy: Policy, name: str) -> None:
        self._policy, self._name = policy, name
        self.call: Callable[[Policy, str], Any] = lambda policy, prompt: policy(prompt)

    def __call__(self, request: Request, number: int) -> Reply:
        action = self.call(self._policy, prompt := _text(request))
        if not isinstance(action, str):
            shown = f"{type(action).__name__}: {' '.join(repr(action).split())[:100]}"
            raise ModelError(f"The policy {self._name} must return an action as text (a str), not {shown}.")
        if not action.isascii():
            action = action.encode(errors="replace").decode()
        return Reply({"role": "assistant", "content": action}, len(prompt) // 3, len(action) // 3 + 1)

    def most(self, request: Request) -> Reply:
        return Reply(None, len(_text(request)) // 3, 100)


def _text(request: Request) -> str:
    return "\n\n".join([message["content"] for message in request.messages])
