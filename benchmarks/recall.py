"""The figures of docs/recall.md, on the `report` half of RealMem. It needs `bearsword data realmem`.

python -m benchmarks.recall [live] [thresholds] [rewards] [tuning] [intervals]
"""

import sys
import tempfile
from itertools import product
from pathlib import Path
from random import Random

import numpy as np

import bearsword
from bearsword.bandits.candidates import Offer
from bearsword.bandits.spec import LearnerSpec
from bearsword.experiments.scoring.aggregates import pseudo_values
from bearsword.experiments.scoring.statistics import interval
from bearsword.scheduling.loop import run
from bearsword.scheduling.play import RESET
from bearsword.scheduling.use import uses
from bearsword.tasks.registry import make_scenario

DATA = Path("data/realmem")
SEEDS, DAY = range(8), 86_400
EVIDENCE, TOKENS, WRITES, USER, IMPLICIT = 2, 5, 6, 7, 10
CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопщрстувшжыз")
REPLIES = {
    "The data's replies": lambda reply, notes, chance: reply,
    "Replies that repeat every note": lambda reply, notes, chance: " ".join(notes),
    "A quarter of the notes, at random": lambda reply, notes, chance: " ".join(
        n for n in notes if chance.random() < 0.25
    ),
    "The first three notes": lambda reply, notes, chance: " ".join(notes[:3]),
    "Replies that quote nothing": lambda reply, notes, chance: "Certainly.",
    "The data's replies in another script": lambda reply, notes, chance: reply.lower().translate(CYRILLIC),
}


def realmem(**keys):
    return make_scenario("realmem", **{"data": DATA, "half": "report", "reward_rate": 0} | keys)


def swept(scenario, spec, seeds=SEEDS):
    """Each seed's turns."""
    play, turns = scenario.play(), scenario.run_length(10**6)
    learners = [spec.wrapped(scenario.shape, seed, scenario.features, scenario.host) for seed in seeds]
    return [
        np.concatenate([part.turns for part in run(play, one, seed, turns)])
        for seed, one in zip(seeds, learners, strict=True)
    ]


def live(scenario, seed, replying, columns=4, path=None, **settings):
    """A run through a Scheduler. Return each turn's info, and the use of the notes shown and of the top ten."""
    play, chance, now, infos, said, talk, used = scenario.play(), Random(seed), 1e9, [], [], 0, np.zeros(2)
    observation = np.zeros(play.width, np.float32)
    play.start(seed)
    play.advance(RESET, observation)
    with bearsword.Scheduler(path, one_search=True, seed=seed, clock=lambda: now, **settings) as scheduler:
        for _ in range(scenario.run_length(10**6)):
            said.append(play.text)
            decision = scheduler.decide(talk, play.text, may_delay=True)
            # The simulation charges for each note's title too.
            found = [
                (one.rank, one.text.ljust(4 * one.tokens), one.score, now - one.age * DAY)[:columns]
                for one in play.candidates()
            ]
            shown = scheduler.pick(decision.id, found)
            play.show(Offer.CANDIDATES, [row[0] for row in shown])
            _, ended, _, _, _, info = play.advance(decision.arm, observation)
            reply = replying(play.reply, [row[1] for row in shown], chance)
            scheduler.replied(decision.id, reply, shown, said)
            if path:
                used += [
                    sum(bool(use.flag) for use in uses(reply, [row[1] for row in rows], said))
                    for rows in (shown, found[:10])
                ]
            infos.append(info)
            said.append(play.reply)
            if ended:
                said, talk = [], talk + 1
                play.advance(RESET, observation)
    return np.array(infos), used


def by_user(infos):
    return sum(np.array([one[one[:, USER] == user].sum(0) for user in np.unique(one[:, USER])]) for one in infos) / len(
        infos
    )


def against(ours, theirs, column):
    """The ratio, with the jackknife's 95% interval over users."""
    above, below = (one[:, column].sum() - np.append(0, one[:, column]) for one in (ours, theirs))
    found = interval(pseudo_values(above[0] / below[0], (above / below)[1:]))
    return f"{above[0] / below[0]:.2f} ± {found.high - found.mean:.2f}"


def each_turn(scenario):
    return by_user([turns["info"] for turns in swept(scenario, LearnerSpec.of("each-turn"), [0])])


def row(name, infos, baseline):
    cells = [against(by_user(infos), baseline, column) for column in (EVIDENCE, TOKENS, IMPLICIT, WRITES)]
    each = np.array([one.sum(0) for one in infos])[:, [EVIDENCE, TOKENS]] / baseline.sum(0)[[EVIDENCE, TOKENS]]
    return f"| {name} | {' | '.join(cells)} | {each[:, 0].min():.2f}, {each[:, 1].max():.2f} |"


def through_a_scheduler():
    yield "| | Recall | Tokens | Implicit preferences | Write calls | Worst seed |"
    baseline = each_turn(scenario := realmem())
    for name, replying in REPLIES.items():
        yield row(name, [live(scenario, seed, replying)[0] for seed in SEEDS[:4]], baseline)
    replying = REPLIES["The data's replies"]
    yield row("Only ids and texts", [live(scenario, seed, replying, columns=2)[0] for seed in SEEDS[:4]], baseline)


def thresholds():
    """`default` in sweeps, and the cheapest threshold with as much recall, chosen with hindsight on these users."""
    for name, scenario in {
        "facts": realmem(),
        "no filler": realmem(filler=False),
        "messages": realmem(notes="messages"),
    }.items():
        baseline, rivals = each_turn(scenario), []
        grid = product((0, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.5), (5, 7, 10, 15, 30), np.geomspace(0.1, 16, 24))
        for recency, depth, score in grid if name == "facts" else ():
            keys = {"recency": recency, "depth": depth, "score": float(score)}
            (turns,) = swept(scenario, LearnerSpec.of("threshold", batch="conversation", **keys), [0])
            rivals.append((turns["info"].sum(0), keys, turns["info"]))
        for recall in (1.0, 0.9, 0.8) if rivals else (1.0,):
            infos = [turns["info"] for turns in swept(scenario, LearnerSpec.of("default", recall=recall))]
            yield row(f"{name}: default, recall {recall}", infos, baseline)
            enough = [one for one in rivals if one[0][EVIDENCE] >= by_user(infos)[:, EVIDENCE].sum()]
            for among in filter(None, (enough, [one for one in enough if not one[1]["recency"]])):
                _, keys, info = min(among, key=lambda one: one[0][TOKENS])
                yield row(f"  threshold {keys}", [info], baseline)


def _wabbit(name, **settings):
    return LearnerSpec.of(f"benchmarks.rivals.picking:{name}", **settings)


def tuning():
    scenario = realmem(half="tune", reward_rate=1)
    for name, explore, rate in product(
        ("Sets", "EachNote"), ("epsilon 0.01", "squarecb 100", "squarecb 1000"), (0.005, 0.05, 0.5)
    ):
        (turns,) = swept(scenario, _wabbit(name, explore=explore, rate=rate), [5000])
        yield f"{name}, {explore}, rate {rate}: {turns['reward'].mean():.4f}"


def rewards():
    scenario = realmem(reward_rate=1)
    specs = {
        "default": LearnerSpec.of("default"),
        "default, recall 1.0": LearnerSpec.of("default", recall=1.0),
        "Vowpal Wabbit over sets": _wabbit("Sets", explore="squarecb 100", rate=0.5),  # The best of `tuning`.
        "threshold": LearnerSpec.of("threshold", score=1, recency=1, batch="conversation"),
        "no reads": LearnerSpec.of("fixed", arm=0),
        "each-turn": LearnerSpec.of("each-turn"),
    }
    played = {name: swept(scenario, spec, SEEDS) for name, spec in specs.items()}
    users = {
        name: np.mean(
            [
                np.bincount(t["info"][:, USER].astype(int), t["reward"]) / np.bincount(t["info"][:, USER].astype(int))
                for t in runs
            ],
            0,
        )
        for name, runs in played.items()
    }
    for name, means in users.items():
        lead = interval(1000 * (users["default"] - means))
        yield f"| {name} | {1000 * means.mean():.1f} | {lead.mean:+.1f} ± {lead.high - lead.mean:.1f} |"


def intervals():
    """`evaluate`'s share of use kept, beside the true one, which logged replies allow."""
    scenario = realmem()
    for recall, seed in product((1.0, 0.4), SEEDS[:5]):
        with tempfile.TemporaryDirectory() as folder:
            path, learner = Path(folder) / "log.db", {"kind": "default", "recall": recall}
            _, used = live(scenario, seed, REPLIES["The data's replies"], path=path, learner=learner)
            found = bearsword.evaluate(path).savings
        yield f"recall {recall}: true {used[0] / used[1]:.2f}, estimated {np.round(found.use_kept, 2)}, {found.verdict}"


PARTS = {
    "live": through_a_scheduler,
    "thresholds": thresholds,
    "rewards": rewards,
    "tuning": tuning,
    "intervals": intervals,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        for line in PARTS[part]():
            print(line, flush=True)
