"""The built-in learners by name. Each is imported when it is first asked for."""

from functools import cache
from importlib import import_module

from bearsword.bandits.kind import Kind

KINDS = {
    "uniform": "uniform:KIND",
    "fixed": "fixed:KIND",
    "rates": "scheduled:RATES",
    "periods": "scheduled:PERIODS",
    "rule": "scheduled:RULE",
    "each-turn": "scheduled:EACH_TURN",
    "flush": "scheduled:FLUSH",
    "question-mark": "scheduled:QUESTION_MARK",
    "top-k": "rivals:TOP_K",
    "threshold": "rivals:THRESHOLD",
    "first-turn": "rivals:FIRST_TURN",
    "keywords": "rivals:KEYWORDS",
    "full-context": "full_context:KIND",
    "epsilon-greedy": "epsilon_greedy:KIND",
    "ucb1": "ucb1:KIND",
    "kl-ucb": "kl_ucb:KIND",
    "thompson": "thompson:KIND",
    "thompson-beta": "thompson_beta:KIND",
    "exp3": "exp3:KIND",
    "linucb": "linucb:KIND",
    "lin-thompson": "lin_thompson:KIND",
    "memcon": "memcon:KIND",
    "history-original": "history_original:KIND",
    "history-credit": "history_credit:KIND",
    "discovery": "discovery.learner:KIND",
    "default": "default.learner:KIND",
    "ppo": "ppo:KIND",
}


def module_of(name: str) -> str:
    return f"bearsword.bandits.{KINDS[name].partition(':')[0]}"


@cache
def kind_named(name: str) -> Kind:
    kind: Kind = getattr(import_module(module_of(name)), KINDS[name].partition(":")[2])
    return kind
