"""`bearsword audit`: its estimates beside the labels that it never sees, and its time and memory on large logs.

It runs alone too, with no peers: `python -m benchmarks.audit [accuracy] [speed] [scale]`.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np
from scipy.stats import pearsonr, spearmanr

from bearsword import Scheduler
from bearsword.bandits.saved import snapshot
from bearsword.bandits.spec import LearnerSpec
from bearsword.experiments.audit.command import LEARNER, audit
from bearsword.experiments.audit.findings import Findings
from bearsword.experiments.audit.overlap import Strangers
from bearsword.experiments.audit.policies import FAMILIES
from bearsword.experiments.audit.replay import TOTALS, Replay, scenario_for
from bearsword.experiments.audit.users import History, Users
from bearsword.experiments.audit.wording import name_of, spread, verdict
from bearsword.integrations.memory import ScheduledMemory
from bearsword.integrations.stores import NoteFile
from bearsword.scheduling.loop import run
from bearsword.tasks.conversation.data import LogNames, Logs, generate_user, histories, load
from bearsword.tasks.conversation.library import library_of_users
from bearsword.tasks.conversation.simulation import INFO, SimulatedConversations
from bearsword.tasks.conversation.suite import SUITE

REALMEM = Path(os.environ.get("REALMEM", SUITE["realmem"]["data"]))
LIVE_TURNS = 100


def write_log(path: Path, users: Sequence[History], copies: int = 1) -> Path:
    """With no labels. Each copy has its letters shifted, so that it shares no word with the others.

    A date that goes backwards is held at the latest so far, so that the audit keeps the order that the labels rest on.
    """
    with path.open("w", encoding="utf-8") as file:
        for copy in range(copies):
            letters = "abcdefghijklmnopqrstuvwxyz"
            shifted = "".join(np.random.default_rng(copy).permutation(list(letters))) if copy else letters
            cipher = str.maketrans(letters + letters.upper(), shifted + shifted.upper())
            for history in users:
                day = ""
                for talk in history:
                    day = max(day, talk.messages[0].time or "")
                    said = [{"role": each.speaker, "content": each.text.translate(cipher)} for each in talk.messages]
                    user = talk.user + f" {copy}" * bool(copy)
                    print(json.dumps({"user_id": user, "date": day, "messages": said}), file=file)
    return path


def labelled_recall(users: list[History], specs: list) -> tuple[np.ndarray, object]:
    """Of each learner in a sweep's loop, and the last learner as it ends."""
    scenario, library, recalls = scenario_for(20), library_of_users(users), []
    play = SimulatedConversations(scenario.simulation(library, "words"), library)
    for spec in specs:
        learner = spec.wrapped(scenario.shape, 0, scenario.features, scenario.host)
        turns = sum(len(talk.turns) for history in users for talk in history)
        info = sum(stretch.turns["info"].sum(axis=0) for stretch in run(play, learner, 0, turns))
        recalls.append(info[INFO.index("evidence")] / info[INFO.index("question")])
    return np.array(recalls), snapshot(learner)


def agreement(estimated: np.ndarray, labelled: np.ndarray) -> str:
    gaps, relative = abs(estimated - labelled), abs(estimated / estimated[0] - labelled / labelled[0])
    return (
        f"recall is off by {gaps.mean():.3f} on average and {gaps.max():.3f} at most; as a multiple of each-turn's, by "
        f"{np.median(relative):.3f} at the median and {relative.max():.3f} at most; Spearman "
        f"{spearmanr(estimated, labelled)[0]:.3f}, Pearson {pearsonr(estimated, labelled)[0]:.3f}"
    )


def estimated_and_labelled(users: list[History], folder: Path) -> tuple[Findings, np.ndarray, np.ndarray]:
    """Each policy's recall on the users that the audit reports on."""
    log, by_name = write_log(folder / "log.jsonl", users), {history[0].user: history for history in users}
    findings = audit([log], folder).findings
    with Logs([log], LogNames()) as logs:
        split = Users(logs, lambda share: None)
        tuning = [by_name[history[0].user] for history in split.for_tuning()]
        reported = [by_name[history[0].user] for _, batch in split.for_reporting() for history in batch]
    *rivals, learner = (one.policy.spec for one in findings.standings)
    labelled = labelled_recall(reported, [*rivals, replace(learner, saved=labelled_recall(tuning, [learner])[1])])[0]
    return findings, np.array([one.figures["recall"].mean for one in findings.standings]), labelled


def compared(name: str, users: list[History], folder: Path) -> Iterator[str]:
    findings, estimated, labelled = estimated_and_labelled(users, folder)
    yield f"{name}: {' '.join(verdict(findings))}"
    for one, ours, theirs in zip(findings.standings, estimated, labelled, strict=True):
        yield (
            f"  {name_of(one)}: recall {ours:.3f}, labelled {theirs:.3f}; "
            f"use kept {spread(one.figures['use_kept'], 2)}, labelled {theirs / labelled[0]:.2f}; "
            f"tokens {one.figures['relative_tokens'].mean:.2f}"
        )
    yield f"  On {findings.measured.reported_users} users, {agreement(estimated, labelled)}"


def held_out() -> Iterator[str]:
    """Every setting, and `default` from a cold start, on the users who played no part in the audit's design."""
    users = histories(load(REALMEM, "report").conversations)
    specs = [*(policy.spec for family in FAMILIES for policy in family), LearnerSpec.of("default")]
    bare = [[replace(talk, facts=()) for talk in history] for history in users]
    replay = Replay(scenario_for(20), list(range(len(bare))), bare, Strangers(bare))
    totals = np.array([replay.totals(spec).sum(axis=0) for spec in specs])
    estimated = totals[:, TOTALS.index("use_kept")] / totals[:, TOTALS.index("use")]
    yield f"RealMem's report half, {len(specs)} settings: {agreement(estimated, labelled_recall(users, specs)[0])}"


def both_sides(messages: list[dict]) -> list[str]:
    return [each["content"] for each in messages]


def live_tokens(policy: object, history: History, folder: Path) -> np.ndarray:
    """The characters of notes in each of the first prompts of a ScheduledMemory, for a user who already has notes."""
    half, sizes, now = len(history) // 2, [], [0.0]
    with (
        tempfile.TemporaryDirectory(dir=folder) as own,
        Scheduler(None, policy, one_search=True, clock=lambda: now[0]) as scheduler,
        ScheduledMemory(
            store := NoteFile(Path(own, "notes.db")), scheduler, summarise=both_sides, timeout=600
        ) as memory,
    ):
        for message in (message for talk in history[:half] for message in talk.messages):
            store.add("user", f"[{message.time}T00:00:00.000Z {message.speaker}] {message.text}")
        for talk in takewhile(lambda _: len(sizes) < LIVE_TURNS, history[half:]):
            now[0], prompt = float(np.datetime64(talk.messages[0].time, "s").astype(int)), []
            for message, reply in zip(talk.messages[::2], talk.messages[1::2], strict=False):
                prompt.append({"role": "user", "content": message.text})
                turn = memory.turn(prompt, user="user", conversation=talk.id)
                sizes.append(len(turn.messages[-1]["content"]) - len(message.text))
                memory.replied(turn.id, reply.text)
                prompt.append({"role": "assistant", "content": reply.text})
            memory.end(user="user", conversation=talk.id)
            memory.flush()
    return np.array(sizes[:LIVE_TURNS])


def warm_start(folder: Path) -> Iterator[str]:
    """The learner of one half's audit, in a ScheduledMemory for each user of the other half."""
    audit([write_log(folder / "log.jsonl", histories(load(REALMEM, "tune").conversations))], folder)
    users = histories(load(REALMEM, "report").conversations)
    policies = {"each-turn": "each-turn", "learner.json": folder / LEARNER, "a cold start": "default"}
    sizes = {name: sum(live_tokens(policy, user, folder) for user in users) for name, policy in policies.items()}
    for name in list(policies)[1:]:
        shares = (f"{sizes[name][:n].sum() / sizes['each-turn'][:n].sum():.2f} over {n}" for n in (1, 10, LIVE_TURNS))
        yield f"A Scheduler from {name}, share of each-turn's tokens on the first turns: {', '.join(shares)}"


def accuracy() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, particular in ("Generated users", True), ("The same, with facts that recur between users", False):
            yield from compared(name, [generate_user(1, user, particular=particular) for user in range(120)], folder)
        if not REALMEM.exists():
            yield "The rest needs `bearsword data realmem`."
            return
        for name, filler in ("RealMem", True), ("RealMem without filler", False):
            yield from compared(name, histories(load(REALMEM, filler=filler).conversations), folder)
        yield from held_out()
        yield from warm_start(folder)


def timed(copies: int) -> Iterator[str]:
    if not REALMEM.exists():
        yield "It needs `bearsword data realmem`."
        return
    users = histories(load(REALMEM).conversations)
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "bearsword", "audit", "--out", folder]
        subprocess.run(command, check=True, capture_output=True)  # Compiles.
        log, start = write_log(Path(folder, "log.jsonl"), users, copies), time.perf_counter()
        process = subprocess.Popen([*command, log], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        turns = copies * sum(len(talk.turns) for own in users for talk in own)
        yield (
            f"{turns:,} turns, {log.stat().st_size / 1e6:,.0f} MB: "
            f"{time.perf_counter() - start:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of CPU, "
            f"{usage.ru_maxrss / 1000:.0f} MB at the peak"
        )


def speed() -> Iterator[str]:
    return timed(15)


def scale() -> Iterator[str]:
    return timed(150)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("accuracy", "speed"):
        for line in {"accuracy": accuracy, "speed": speed, "scale": scale}[part]():
            print(line, flush=True)
