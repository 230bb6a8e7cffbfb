"""What a config asks for that can have no effect: an entry that never plays, or a setting that no run of it reads."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel

from bearsword.agents.llm.settings import BOARDS, POLICY_KEYS, ModelSettings
from bearsword.bandits.arms import ARM_COUNT
from bearsword.bandits.registry import kind_named
from bearsword.experiments.config.plan import Group, NamedAgent, NamedBandit, NamedScenario, SweepPlan
from bearsword.memory.embedders import BUILT_IN
from bearsword.support.yamlfile import Location

Named = NamedScenario | NamedAgent | NamedBandit
Reasons = dict[str, str]
"""Why each of some keys has no effect."""

_LISTS = ("scenarios", "agent", "bandits")  # In the order of a group's names.
_USED_WHEN_FROZEN = {"history-original": ("k", "c", "temperature")}


class Finding(NamedTuple):
    location: Location
    message: str
    is_mistake: bool = True
    """Otherwise the setting does have an effect in some of its entry's scenarios."""


def findings(
    plan: SweepPlan, entries: Mapping[Location, Sequence[Named]], *, defaults_count: bool
) -> Iterator[Finding]:
    """`entries` has what each entry expands to. An entry is judged whole, so a grid may have idle cells."""
    played: dict[tuple[str | int, str], list[Group]] = defaultdict(list)
    for group in plan.groups:
        for key, name in zip(_LISTS, group.names, strict=True):
            played[key, name].append(group)
    for location, expanded in entries.items():
        groups = [(one, group) for one in expanded for group in played[location[0], one.name]]
        if groups:
            yield from _idle_settings(location, groups, defaults_count)
        else:
            yield Finding(location, _why_unplayed(plan, expanded[0]))


def _why_unplayed(plan: SweepPlan, named: Named) -> str:
    if isinstance(named, NamedScenario) and not (named.scenario.has_agent or plan.has_model):
        return f"{named.name!r} needs a player. Add `agent: {{policy: module:function}}` or `agent: {{model: NAME}}`."
    if isinstance(named, NamedScenario) and not any(agent.plays(named.scenario) for agent in plan.agents):
        return (
            f"the agent {plan.agents[0].name!r} cannot play {named.name!r}. "
            "Leave that scenario out, or add `scripted` to the list under `agent`."
        )
    if isinstance(named, NamedScenario):
        return f"no bandit here can play {named.name!r}: {plan.bandits[0].unfit[named.name]}"
    return f"{named.name!r} can play none of these scenarios. Leave it out."


def _idle_settings(location: Location, groups: list[tuple[Named, Group]], defaults_count: bool) -> Iterator[Finding]:
    idle: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)  # The reason in each scenario, by key and value.
    used: dict[tuple[str, str], set[str]] = defaultdict(set)
    for named, group in groups:
        asked = _asked_of(named, defaults_count)
        reasons = _reasons(named, group) if asked else {}
        for key, value in asked.items():
            if key in reasons:
                idle[key, repr(value)][group.scenario.name] = reasons[key]
            else:
                used[key, repr(value)].add(group.scenario.name)
    for (key, value), reasons in idle.items():
        scenario, reason = next(iter(reasons.items()))
        if not used[key, value]:
            yield Finding((*location, key), f"{key} has no effect, because {reason}. Leave it out.")
        elif location[0] == "agent" and scenario not in used[key, value]:
            yield Finding((*location, key), f"{key} has no effect on {scenario!r}, because {reason}.", False)


def _asked_of(named: Named, defaults_count: bool) -> dict[str, Any]:
    """The settings that the config gives. One that is off, zero or empty asks for nothing, and so is always met."""
    fields: type[BaseModel] | None = None
    if isinstance(named, NamedScenario):
        given, fields = {key: getattr(named.scenario, key, None) for key in named.given}, type(named.scenario)
    elif isinstance(named, NamedAgent):
        given = {key: value for key, value in named.model or () if named.model and key in named.model.model_fields_set}
        fields = ModelSettings
    else:
        given = {} if named.is_workflow or named.spec.user_class else named.given
        fields = kind_named(named.spec.kind).settings if given else None
        defaults_count = False  # The schedules in references.csv write them out, and are meant to be copied.
    defaults = {} if defaults_count or not fields else {key: one.default for key, one in fields.model_fields.items()}
    return {key: value for key, value in given.items() if value and value != defaults.get(key)}


def _reasons(named: Named, group: Group) -> Reasons:
    scenario, model = group.scenario.scenario, group.agent.model
    if isinstance(named, NamedScenario):
        unheard = () if _learns(group) else scenario.feedback_keys
        uncached = () if group.bandit.spec.kind == "full-context" else scenario.full_context_keys
        reasons = dict.fromkeys(uncached, "no bandit here is `full-context`, and `charge_context` is off")
        return reasons | dict.fromkeys(unheard, "no bandit here learns") | scenario.idle_keys(group.agent.sort)
    if isinstance(named, NamedBandit):
        return _idle_learner_keys(group)
    return _idle_model_keys(model, group.bandit.is_workflow) | scenario.idle_model_keys(model) if model else {}


def _learns(group: Group) -> bool:
    spec = group.bandit.spec
    return group.bandit.is_workflow or bool(spec.user_class or (kind_named(spec.kind).learned and not spec.frozen))


def _idle_model_keys(model: ModelSettings, has_workflow: bool) -> Reasons:
    """On any task. The mock takes a real model's keys, so that it can rehearse that model's config."""
    reasons: Reasons = {}
    if model.policy:
        return dict.fromkeys(ModelSettings.model_fields.keys() - {"model", *POLICY_KEYS}, "a policy is no model")
    if not model.triples:
        reasons |= dict.fromkeys(("recall", "recall_by"), "`triples` is off")
    if not model.snapshots:
        reasons["images"] = "`snapshots` is off"
    if model.tool_calls == "json":
        unforced = () if has_workflow else BOARDS
        reasons |= dict.fromkeys(
            ("voluntary", "rounds", *unforced), "with `tool_calls: json` a step is one call of a forced tool"
        )
    if model.embedder_name in BUILT_IN:
        reasons["embedder_price"] = f"the embedder {model.embedder_name!r} is free"
    return reasons


def _idle_learner_keys(group: Group) -> Reasons:
    spec, reasons = group.bandit.spec, Reasons()
    settings = spec.settings
    if spec.kind in ("fixed", "each-turn") and spec.hold > 1:
        reasons["hold"] = f"`{spec.kind}` always makes the same choice"
    if spec.kind == "memcon" and group.scenario.scenario.arm_means():
        reasons["decay"] = "an episode of plain arms has one turn"
    if settings.get("read") == 0:
        reasons["read_count"] = "`read` is 0"
    if settings.get("read_count") == 0:
        reasons |= dict.fromkeys(("read", "revisit"), "`read_count` is 0")
    if settings.get("write") == 0:
        reasons["write_kind"] = "`write` is 0"
    if "spread" in group.bandit.given and not _samples(group):
        reasons["spread"] = f"`{spec.kind}` uses it only where it falls back on `thompson`"
    if spec.frozen and spec.saved and kind_named(spec.kind).learned:
        changed = [key for key, value in settings.items() if value != spec.saved.settings.get(key)]
        idle = [key for key in changed if key not in _USED_WHEN_FROZEN.get(spec.kind, ())]
        reasons |= dict.fromkeys(idle, "a frozen learner neither explores nor learns")
    return reasons


def _samples(group: Group) -> bool:
    """False where `default` or `discovery` has what it needs to follow its own rule."""
    parts = group.new_learner(0).parts
    if group.bandit.spec.kind == "discovery":
        return parts[0].arms != ARM_COUNT or "been_here" not in group.scenario.scenario.features
    return not parts[0].is_informed
