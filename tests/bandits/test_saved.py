"""A saved learner goes on exactly as it would have."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword import bandits
from bearsword.bandits.default.hyperparameters import HYPERPARAMETERS
from bearsword.bandits.fields import fields_of, saved_name
from bearsword.bandits.progress import learners_of
from bearsword.scheduling.observer import COMMON_FEATURES
from bearsword.support.errors import UserError

VERSION_2 = Path(bandits.__file__).parent / "default" / "version-2.json"
STORED = Path(__file__).parent.parent / "stored"
WRAPPINGS = [{"hold": 7}, {"arm_set": "factored", "hold": 3}, {"arm_set": "periods"}]
WRAPPINGS += [{"arm_set": arm_set, "hold": 7} for arm_set in ("rates", "rules")]
CASES = [(kind, {}) for kind in bandits.KINDS]
CASES += [(kind, keys) for kind in ("thompson", "memcon", "lin-thompson") for keys in WRAPPINGS]


def play(learner, contexts, waiting, delay):
    """Rewards come `delay` turns late, and reach beyond [0, 1]."""
    arms = []
    for context in contexts:
        if context[-1] == 0:
            learner.end_episode()
        arms.append(learner.select(context))
        waiting.append((arms[-1], 3.0 * context[arms[-1] % 12] - arms[-1] / 7))
        if len(waiting) > delay:
            learner.update(*waiting.pop(0))
    return arms


def state_of(learner):
    parts = (fields_of(part.state) for part in learners_of(learner))
    return [{name: field.tobytes() for name, field in part if not name.startswith("scratch.")} for part in parts]


@pytest.mark.parametrize(("kind", "keys"), CASES)
@pytest.mark.parametrize("delay", [0, 9])
def test_a_loaded_learner_is_the_one_that_was_saved(tmp_path, make_any, contexts, kind, keys, delay):
    (learner, unsaved), waiting = (make_any(kind, seed=5, **keys) for _ in range(2)), []
    play(learner, contexts[:125], [], delay)
    play(unsaved, contexts[:125], waiting, delay)
    bandits.save(learner, tmp_path / "a.json")
    loaded = bandits.load(tmp_path / "a.json")
    assert state_of(loaded) == state_of(learner)
    arms = [play(one, contexts[125:250], waiting.copy(), delay) for one in (loaded, learner, unsaved)]
    assert arms[0] == arms[1] == arms[2]
    assert state_of(loaded) == state_of(learner)


@pytest.mark.parametrize(("arms", "count"), [(3, 3), ((2, 5), 10)])
def test_load_knows_the_arms(tmp_path, arms, count):
    bandits.save(bandits.make("history-original", arms), tmp_path / "a.json")
    assert bandits.load(tmp_path / "a.json").arms == bandits.load(tmp_path / "a.json", arms).arms == count


def test_a_frozen_learner_stays_frozen(tmp_path):
    bandits.save(bandits.load(STORED / "learner-1.json", frozen=True), tmp_path / "a.json")
    assert bandits.load(tmp_path / "a.json").frozen
    assert not bandits.load(tmp_path / "a.json", frozen=False).frozen


@pytest.mark.parametrize("kind", ["thompson", "default", "discovery", "memcon"])
def test_a_warm_start_takes_only_what_was_learned(tmp_path, contexts, kind):
    learner, new, old = bandits.make(kind, hold=2), tmp_path / "new.json", tmp_path / "old.json"
    play(learner, contexts[:301], [], 3)
    bandits.save(learner, new)
    saved = json.loads(new.read_text())
    del saved["progress"]
    old.write_text(json.dumps(saved | ({} if kind == "default" else {"version": 1})))
    warm = [bandits.make(None, seed=3, warm_start=new), bandits.load(new, seed=3), bandits.load(old, seed=3)]
    assert state_of(warm[0]) == state_of(warm[1]) == state_of(warm[2]) != state_of(bandits.load(new, seed=4))


def test_the_stored_sample_of_version_2_goes_on(contexts):
    learner, waiting = bandits.make("lin-thompson", seed=5, arm_set="rates", hold=3), []
    play(learner, contexts[:50], waiting, 4)
    loaded = bandits.load(STORED / "learner-2.json")
    assert play(loaded, contexts[50:150], waiting.copy(), 4) == play(learner, contexts[50:150], waiting, 4)


def test_save_leaves_a_strangers_file_alone(tmp_path):
    (tmp_path / "a.json").write_text('{"mine": 1}')
    with pytest.raises(UserError, match=r"a\.json"):
        bandits.save(bandits.make("ucb1"), tmp_path / "a.json")
    assert (tmp_path / "a.json").read_text() == '{"mine": 1}'


@pytest.mark.parametrize(
    ("kind", "field", "value"),
    [
        ("discovery", "trial.rule", 99),
        ("discovery", "leader", -1),
        ("default", "thread.plan", 99),
        ("default", "decision.hashed", [9000]),
        ("linucb", "size", 97),
        ("memcon", "decision.arm", 12),
        ("memcon", "situations", [0, 16]),
        ("memcon", "chosen", [256]),
        ("memcon", "choices", -1),
        ("fixed", "arm", 12),
        ("periods", "schedule.reads", 9),
        ("ucb1", "arms", 999),
        ("thompson-beta", "wins", [-2]),
    ],
)
def test_an_index_out_of_range_is_refused(tmp_path, kind, field, value):
    bandits.save(bandits.make(kind), path := tmp_path / "a.json")
    saved = json.loads(path.read_text())
    saved["progress"]["parts"][0]["state"][field] = value
    path.write_text(json.dumps(saved))
    with pytest.raises(UserError, match=field):
        bandits.load(path)


@pytest.fixture(scope="module")
def files(tmp_path_factory, contexts):
    path, texts = tmp_path_factory.mktemp("damaged") / "a.json", []
    for kind, keys in [("default", {}), ("memcon", {"arm_set": "rules", "hold": 3}), ("thompson", {"hold": 2})]:
        play(learner := bandits.make(kind, **keys), contexts[:50], [], 4)
        bandits.save(learner, path)
        texts.append(path.read_text())
    old = gzip.decompress((STORED / "default-2-waiting.json.gz").read_bytes()).decode()
    return path, [*texts, old]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_a_damaged_file_is_refused_or_plays_real_arms(files, contexts, data):
    path, texts = files
    saved = json.loads(texts[data.draw(st.integers(0, 3))])
    holder, key = (
        saved,
        data.draw(st.sampled_from(["progress", "parts", "hyperparameters"][: 2 + ("hyperparameters" in saved)])),
    )
    while holder[key] and isinstance(holder[key], dict | list):
        holder = holder[key]
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
    holder[key] = data.draw(st.sampled_from([-1, 0, 0.5, 13, 256, 2**70, 1e308, None, "x", [], [[1]], True]))
    path.write_text(json.dumps(saved))
    try:
        learner = bandits.load(path)
        arms = play(learner, np.resize(contexts, (20, max(len(learner.features), 14))), [], 2)
    except UserError:
        return
    except ValueError as error:
        assert "This context has" in str(error)
        return
    assert np.isin(arms, range(learner.arms)).all()


def asked(learner, turns, waiting):
    """Every third turn is a question that needs a read. Rewards come three turns late."""
    arms = ""
    for turn in turns:
        context = np.zeros(len(COMMON_FEATURES))
        context[[2, 3, 4, 6, 8]] = 1, 0.25, 1, 0.25, turn % 3 == 0
        if turn % 20 == 0:
            learner.end_episode()
        arm = learner.select(context)
        arms += f"{arm:x}"
        waiting.append((arm, float(turn % 3 == 0 and arm >= 3)))
        learner.update(*waiting.pop(0))
    return arms


@pytest.mark.parametrize("name", ["default-2-waiting", "default-3"])
@pytest.mark.parametrize("retuned", [False, True])
def test_a_stored_default_goes_on_as_it_would_have_however_the_code_is_tuned(name, retuned, tmp_path, monkeypatch):
    """Both were saved after turn 610, with three rewards to come."""
    for key in json.loads(VERSION_2.read_text()) if retuned else ():
        monkeypatch.setitem(HYPERPARAMETERS, key, np.multiply(HYPERPARAMETERS[key], 1.5))
    (tmp_path / "a.json").write_bytes(gzip.decompress((STORED / f"{name}.json.gz").read_bytes()))
    arms = asked(bandits.load(tmp_path / "a.json"), range(610, 660), [(6, 0.0), (3, 0.0), (9, 1.0)])
    as_released = "33333933333936935933b33953935933b33933933933933933"
    assert sum(map(str.__eq__, arms, as_released)) >= 47
    assert bandits.load(tmp_path / "a.json", seed=1).hyper["prior_gap"] == 2.5
    assert bandits.make("default").hyper["prior_gap"] == 2.5 * 1.5**retuned


def test_a_released_default_keeps_its_plans_rewards_and_its_predictions(tmp_path):
    (path := tmp_path / "a.json").write_bytes(gzip.decompress((STORED / "default-2.json.gz").read_bytes()))
    old, new = json.loads(path.read_text())["parts"][0]["state"], bandits.load(path).state[0]
    for name in ("plan_turns", "plan_rewards", "plan_values"):
        assert new[name][: len(old[name])].tolist() == old[name]
    logits = np.array(old["weights"])[:, :, 0].sum(axis=0) + np.array([0, 2.5])
    assert new["weights"][:, :, 0].sum(axis=0) + np.array([0, 2.5]) == pytest.approx(logits * (1 + old["sharpness"][0]))
    assert new["range"].tolist() == [0, 1] and new["group_credit"][:, 0].sum() == old["all_credit"][0]


def test_the_names_in_files_outlive_those_in_the_code(make_any):
    """If this fails after a field was renamed, give its old name in the kind's `saved_as`."""
    for kind, names in json.loads((STORED / "learner-3-names.json").read_text()).items():
        learner = make_any(kind)
        assert set(names) <= {saved_name(learner.kind, name) for name, _ in fields_of(learner.state)}
