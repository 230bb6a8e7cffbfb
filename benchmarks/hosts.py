"""Many workers on one PostgreSQL server: round trips, throughput, a large table, and what learning loses.

Run `python -m benchmarks.hosts`, or name some parts. It starts a server of its own, with the stock settings.
"""

import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator
from itertools import count, cycle, islice
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple

import numpy as np

from bearsword import Scheduler
from bearsword.integrations.memory import ScheduledMemory
from bearsword.tasks.conversation.data import generate
from bearsword.tasks.conversation.scenario import ConversationScenario
from bearsword.tasks.conversation.suite import SUITE
from benchmarks.live_host import Assistant, settings_of
from tests.postgres.relay import Relay
from tests.postgres.server import Server, sql

SECONDS = 5.0  # Long enough that the learner is published at least once.
LARGE = 10_000_000
WORKERS, TURNS_EACH, SEEDS = 8, 600, 2
TEXTS = [
    turn.text for number in range(10) for talk in [generate(1, number)] for turn in (*talk.messages, *talk.questions)
]
NOTES = [(number, text, 1 / (number + 1)) for number, text in enumerate(TEXTS[:60])]

Step = Callable[[str, str], object]
"""Takes a turn, given its conversation and its text."""


class Throughput(NamedTuple):
    rate: float
    worker_ms: float
    server_ms: float

    def __str__(self) -> str:
        return (
            f"{self.rate:,.0f}/s, at {self.worker_ms:.2f} ms of a worker's CPU and {self.server_ms:.2f} of the server's"
        )


def in_processes(workers: int, work: Callable[[int, Callable[[], object]], object]) -> list:
    """Each is given its number, and a barrier to wait at once it is ready."""
    context = multiprocessing.get_context("fork")
    barrier, results = context.Barrier(workers), context.Queue()
    children = [context.Process(target=lambda n=n: results.put(work(n, barrier.wait))) for n in range(workers)]
    for child in children:
        child.start()
    found = [results.get(timeout=600) for _ in children]
    for child in children:
        child.join()
    return found


class Instant:
    def search(self, user, query, count):
        return NOTES[:count]

    def add(self, user, text):
        return text[:40]


def deciding(scheduler: Scheduler) -> Step:
    def step(name, text):
        decision = scheduler.decide(name, text)
        assert decision.side == "learner"
        return decision

    return step


def rewarding(scheduler: Scheduler) -> Step:
    decide = deciding(scheduler)

    def step(name, text):
        decision = decide(name, text)
        assert scheduler.reward(decision.id, float(text.endswith("?") and decision.reads > 0))

    return step


def chatting(scheduler: Scheduler) -> Step:
    """Each turn brings the reply to the last. The rate includes all that follows in the background."""
    memory, histories = ScheduledMemory(Instant(), scheduler), {}

    def step(name, text):
        history = histories.setdefault(name, [])
        history.append({"role": "user", "content": text})
        assert memory.turn(history, user=name, conversation=name).side == "learner"
        history.append({"role": "assistant", "content": TEXTS[len(text) % 20]})

    step.finish = memory.close
    return step


def server_seconds(server: Server) -> float:
    """The CPU time of the server, with that of its processes which have ended."""
    time.sleep(0.2)
    first = (server.folder / "data/postmaster.pid").read_text().split()[0]
    processes = [first, *Path(f"/proc/{first}/task/{first}/children").read_text().split()]
    stats = [Path(f"/proc/{one}/stat") for one in processes]
    return sum(sum(map(int, one.read_text().rpartition(")")[2].split()[11:15])) for one in stats if one.exists()) / 100


def throughput(server: Server, url: str, workers: int, kind: Callable[[Scheduler], Step]) -> Throughput:
    """Conversations of ten turns, 20 at once for each worker."""
    run = time.time()

    def work(worker, ready):
        with Scheduler(url, one_search=True) as scheduler:
            step = kind(scheduler)
            step(f"{run} {worker}", "Hello")
            ready()
            began, cpu = time.perf_counter(), time.process_time()
            for turn, text in zip(count(1), cycle(TEXTS)):
                step(f"{run} {worker} {turn // 200} {turn % 20}", text)
                if time.perf_counter() - began > SECONDS:
                    getattr(step, "finish", str)()
                    return turn, time.perf_counter() - began, time.process_time() - cpu
            return None

    before = server_seconds(server)
    turns, seconds, cpu = zip(*in_processes(workers, work), strict=True)
    each = [1000 * one / sum(turns) for one in (sum(cpu), server_seconds(server) - before)]
    return Throughput(sum(turns) / max(seconds), *each)


def seasoned(server: Server) -> str:
    """A schema whose learner counts as having had 100,000 calls, and so publishes at its settled pace."""
    Scheduler(url := server.url(), one_search=True).close()
    sql(url, "UPDATE learning SET calls = 100000")
    return url


def verdict(is_met: bool, target: str) -> str:
    return f"(target {target}: {'met' if is_met else 'MISSED'})"


def round_trips(server: Server) -> Iterator[str]:
    with Relay(server.port) as relay, Scheduler(server.url(port=relay.port), one_search=True) as scheduler:
        step, waits = chatting(scheduler), []
        for turn, text in enumerate(TEXTS[:32]):
            relay.latency, began = 0.05 * (turn >= 20), time.perf_counter()
            step(str(turn), text) if turn % 2 else step(str(turn - 1), text)
            waits.append(time.perf_counter() - began)
            time.sleep(8 * relay.latency)  # The model's call.
        relay.latency = 0
        step.finish()
    trips = int(median(waits[20:]) / 0.05)
    yield f"a turn with 50 ms round trips waits {median(waits[20:]) * 1000:.0f} ms: {trips} {verdict(trips <= 2, '2')}"


def speed(server: Server) -> Iterator[str]:
    for name, url in {"from a cold start": server.url(), "once seasoned": seasoned(server)}.items():
        found = throughput(server, url, 4, deciding)
        yield f"four workers' decisions, {name}: {found} {verdict(found.rate >= 2000, '2,000')}"
    for name, kind in {"decisions, each with a reward": rewarding, "ScheduledMemory turns": chatting}.items():
        yield f"four workers' {name}: {throughput(server, seasoned(server), 4, kind)}"


def learner(server: Server) -> Iterator[str]:
    """What the one worker that learns spends on each turn of the whole fleet, and what the log grows by."""
    with Scheduler(url := seasoned(server), one_search=True) as scheduler:
        scheduler._learners._stopped.set()  # So that the events gather.
        take_turn = replying(0)
        for _ in range(500):
            take_turn(scheduler)
        columns = "worker, kind, side, state, observation, more, reward, cost, flag"
        sql(url, f"INSERT INTO events ({columns}) SELECT {columns} FROM events, generate_series(1, 19)")
        began = time.process_time()
        scheduler._learners.saved()
        spent = (time.process_time() - began) / 10_000
    ((size,),) = sql(url, "SELECT avg(pg_column_size(decisions)) FROM decisions")
    yield f"learning from a turn and its reply takes {spent * 1e6:.0f} µs of CPU; its row has {size:,.0f} bytes"


def latency(server: Server) -> Iterator[str]:
    with Relay(server.port, 0.005) as relay:
        url = seasoned(server).replace(f":{server.port}/", f":{relay.port}/")
        one, eight = (throughput(server, url, workers, deciding)[0] for workers in (1, 8))
    rates = f"one worker {one:,.0f}/s, eight {eight:,.0f}/s"
    yield f"with 5 ms added: {rates}; {eight / one:.1f} times {verdict(eight >= 6 * one, '6')}"


def large_table(server: Server) -> Iterator[str]:
    """The old decisions have no features or records, so that the table fills in a minute. Its index is of full size."""
    urls, rates = [seasoned(server), large := seasoned(server)], ([], [])
    began = time.perf_counter()
    old = f"""INSERT INTO decisions (number, conversation, time, status) SELECT n, (n + 9) / 10, 0, 1
        FROM generate_series(1, {LARGE}) AS n;
        INSERT INTO conversations (number, key) SELECT n, left(md5(n::text), 24)
        FROM generate_series(1, {LARGE // 10}) AS n;
        SELECT setval('numbers', {LARGE}); ANALYZE decisions, conversations"""
    sql(large, f"ALTER TABLE decisions SET (autovacuum_enabled = false); {old}")
    sql(large, "CHECKPOINT")
    filled = time.perf_counter() - began
    for _ in range(2):
        for url, found in zip(urls, rates, strict=True):
            found.append(throughput(server, url, 4, deciding))
    small, big = (Throughput(*map(median, zip(*found, strict=True))) for found in rates)
    yield f"four workers on a new table: {small}"
    yield f"on one of {LARGE:,} decisions: {big}"
    yield f"{(ratio := big.rate / small.rate):.2f} times {verdict(ratio >= 0.95, '0.95')}; filled in {filled:.0f} s"


def rewarded(seed: int) -> Callable[[Scheduler], list[float]]:
    """The simulated assistant, with a reward on each turn. A turn gives its net reward."""
    user = Assistant(ConversationScenario.of(SUITE["conversation"]), seed, TURNS_EACH)

    def take_turn(scheduler):
        scheduler.reward((turn := user.take_turn(scheduler)).id, turn.success)
        if turn.ended:
            scheduler.end(user.name)
        return [turn.success - turn.cost]

    return take_turn


def replying(seed: int) -> Callable[[Scheduler], list[float]]:
    """A made-up user and no rewards. A turn gives the needed notes and the characters shown, and `each-turn`'s.

    Three turns in ten need memory, which their words tell. A note is then likelier to be needed the better it ranks
    and the newer it is, and the reply uses just the needed notes that it was shown.
    """
    rng, turns = Random(seed), count()

    def take_turn(scheduler):
        needs, now = rng.random() < 0.3, scheduler.clock()
        text = f"{'remind me of' if needs else 'tell us about'} topic {rng.randrange(50)}"
        decision, ages = (
            scheduler.decide(f"{seed} {next(turns) // 8}", text),
            [rng.expovariate(0.05) for _ in range(30)],
        )
        found = [(rank, rng.choice(TEXTS), 1 / (rank + 1), now - 86_400 * age) for rank, age in enumerate(ages)]
        needed = {at for at, age in enumerate(ages) if needs and rng.random() < 0.9 / (1 + at / 2) / (1 + age / 30)}
        shown = scheduler.pick(decision.id, found[: decision.depth])
        scheduler.used(decision.id, [row[0] in needed for row in shown])
        return [
            one
            for rows in (shown, found[:10])
            for one in (sum(row[0] in needed for row in rows), sum(len(row[1]) for row in rows))
        ]

    return take_turn


def alone_and_shared(server: Server, user: Callable, settings: dict) -> tuple[np.ndarray, np.ndarray]:
    """The totals of the same users from a cold start: taking turns in one process, and each with its own worker."""
    alone, shared = [], []
    for seed in range(SEEDS):
        scheduler, users = Scheduler(seed=seed, **settings), [user(WORKERS * seed + n) for n in range(WORKERS)]
        alone += [one(scheduler) for one in islice(cycle(users), WORKERS * TURNS_EACH)]

        def work(worker, ready, url=server.url(), seed=seed):  # noqa: B008
            with Scheduler(url, seed=seed, **settings) as scheduler:
                take_turn = user(WORKERS * seed + worker)
                ready()
                return np.sum([take_turn(scheduler) for _ in range(TURNS_EACH)], 0)

        shared += in_processes(WORKERS, work)
    return np.sum(alone, 0), np.sum(shared, 0)


def learning(server: Server) -> Iterator[str]:
    turns = f"{SEEDS} runs of {WORKERS * TURNS_EACH:,} turns"
    (one,), (eight,) = alone_and_shared(server, rewarded, settings_of(ConversationScenario.of(SUITE["conversation"])))
    met = verdict(eight >= 0.95 * one, "0.95")
    yield f"net reward over {turns}: eight workers have {eight / one:.3f} of one process's {met}"
    one, eight = (totals[:2] / totals[2:] for totals in alone_and_shared(server, replying, {"one_search": True}))
    met = verdict(eight[0] >= 0.95 * one[0] and eight[1] <= 1.05 * one[1], "within 5%")
    yield (
        f"from replies over {turns}, against each-turn: one process has {one[0]:.3f} of the recall for {one[1]:.3f} "
        f"of the tokens, and eight workers {eight[0]:.3f} for {eight[1]:.3f} {met}"
    )


PARTS = {
    "round-trips": round_trips,
    "speed": speed,
    "latency": latency,
    "learner": learner,
    "learning": learning,
    "large-table": large_table,
}


def measure(*names: str) -> Iterator[str]:
    with Server() as server:
        with Scheduler(one_search=True) as scheduler:  # So that the workers inherit their kernels.
            (step := chatting(scheduler))("a", "Where do I live?")
            step("a", "Where?")
            step.finish()
        for name in names or PARTS:
            yield from PARTS[name](server)


if __name__ == "__main__":
    for line in measure(*sys.argv[1:]):
        print(line, flush=True)
