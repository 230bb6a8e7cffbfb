"""Training a built-in learner, so that a short run can start warm."""

from collections.abc import Sequence
from dataclasses import replace

from bearsword.bandits.registry import kind_named
from bearsword.bandits.saved import SavedLearner, snapshot
from bearsword.bandits.spec import LearnerSpec
from bearsword.experiments.config.plan import NamedScenario
from bearsword.experiments.training.seeds import training_seed
from bearsword.scheduling.loop import run
from bearsword.support.errors import UserError


def train_learner(spec: LearnerSpec, scenarios: Sequence[NamedScenario], turns: int, seed: int = 0) -> SavedLearner:
    """Run the learner for `turns` on each scenario in order. Each run starts warm from the one before."""
    _check_trainable(spec)
    if len({one.scenario.shape for one in scenarios}) > 1:
        raise UserError("A learner is trained on scenarios that all have the same arms.")
    saved = spec.saved
    for run_seed, named in enumerate(scenarios, start=training_seed(seed)):
        scenario, length = named.scenario, named.scenario.run_length(turns)
        scaled = replace(spec, saved=saved).scaled_to(named.scenario.reward_range(spec.hold))
        learner = scaled.wrapped(scenario.shape, run_seed, scenario.features, scenario.host)
        for _ in run(scenario.play(turns=length), learner, run_seed, length):
            pass
        turns_before, names_before = (saved.training_turns, saved.trained_on) if saved else (0, [])
        saved = snapshot(learner, turns_before + length, [*names_before, named.name])
    if saved is None:
        raise UserError("Training needs at least one scenario.")
    # The reward range that a scenario lent is left out, so that the next scenario can lend its own.
    return saved.model_copy(update={"settings": spec.settings})


def _check_trainable(spec: LearnerSpec) -> None:
    if spec.user_class is not None:
        raise UserError(f"Only built-in learners can be trained and saved, not {spec.kind}.")
    if spec.kind == "ppo":
        raise UserError("A saved PPO scheduler cannot be trained further. Train a new one for more turns.")
    if spec.frozen or not kind_named(spec.kind).learned:
        raise UserError(f"{'A frozen learner' if spec.frozen else spec.kind} learns nothing, so it cannot be trained.")
