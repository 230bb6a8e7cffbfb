"""The time that a `ScheduledMemory` on SQLite files adds to a turn and its reply, alone and through each framework.

The learner is `default`, so a turn has 30 candidates. The store and the model take no time. A message or a note has
about 30 words and a reply about 120. No text comes twice, and a third have a character that is not ASCII.
"""

import asyncio
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path
from random import Random
from statistics import mean, median, quantiles
from string import ascii_lowercase

from bearsword.integrations.memory import ScheduledMemory
from bearsword.integrations.notes import DatedNote

WARM_UP, TURNS = 600, 2000
LENGTHS = 10, 200
USERS = 7
FOUND = 60  # A turn asks for twice its candidates, in case some are repeats.
PAUSE = 0.002  # For the model, and then for the user. Writes are made meanwhile.

Ask = Callable[[list[dict[str, str]], int, int], object]
"""Takes a turn, given its messages, its user and its conversation."""


class World:
    """The users, their store and the model. Each turn's texts are made before it is timed."""

    def __init__(self) -> None:
        self._rng = rng = Random(0)
        self._words = ["".join(rng.choices(ascii_lowercase, k=min(2 + rank // 40, 7))) for rank in range(10_000)]
        self._zipf = list(accumulate(1 / rank for rank in range(1, 10_001)))
        self._found, self.message, self.reply = [], "", ""

    def next_turn(self) -> None:
        """The reply quotes the better matches more often, so that `default` comes to pick."""
        rng, notes = self._rng, [self._text(30) for _ in range(FOUND)]
        self._found = [
            (rng.getrandbits(32), DatedNote(note, time.time() - rng.uniform(0, 1e7)).stored(), 9 / (1 + rank))
            for rank, note in enumerate(notes)
        ]
        quoted = [" ".join(note.split()[:10]) for rank, note in enumerate(notes) if rng.random() < 0.6 ** (1 + rank)]
        self.message, self.reply = self._text(30), " ".join([*quoted, self._text(105)])

    def search(self, user, query, count):
        return self._found[:count]

    def add(self, user, text):
        return self._rng.getrandbits(32)

    def _text(self, usual: int) -> str:
        rng = self._rng
        words = rng.choices(self._words, cum_weights=self._zipf, k=rng.randint(usual // 5, 9 * usual // 5))
        return rng.choice(["It's ", "It's ", "It’s "]) + " ".join(words) + rng.choice(".?")


def plain(memory: ScheduledMemory | None, world: World) -> Ask:
    def ask(messages, user, conversation):
        if memory:
            memory.replied(memory.turn(messages, user=user, conversation=conversation).id, world.reply)

    return ask


def latest_only(memory: ScheduledMemory | None, world: World) -> Ask:
    """As when a provider keeps the history. The pending messages are then outside the prompt, and are searched."""
    ask = plain(memory, world)
    return lambda messages, user, conversation: ask(messages[-1:], user, conversation)


def asynchronous(memory: ScheduledMemory | None, world: World) -> Ask:
    async def ask(messages, user, conversation):
        if memory:
            await memory.areplied((await memory.aturn(messages, user=user, conversation=conversation)).id, world.reply)

    return _on_a_loop(ask)


def langchain(memory: ScheduledMemory | None, world: World) -> Ask:
    from langchain.agents import create_agent
    from langchain_core.language_models import GenericFakeChatModel

    from bearsword.integrations.langchain import MemoryMiddleware

    model = GenericFakeChatModel(messages=iter(lambda: world.reply, None))
    agent = create_agent(model, middleware=[MemoryMiddleware(memory)] if memory else [])
    return lambda messages, user, conversation: agent.invoke(
        {"messages": messages}, {"configurable": {"user_id": user, "thread_id": conversation}}
    )


def openai_agents(memory: ScheduledMemory | None, world: World) -> Ask:
    import agents
    from openai.types.responses import ResponseOutputMessage, ResponseOutputText

    from bearsword.integrations.openai_agents import MemoryFilter

    class Model(agents.Model):
        stream_response = None

        async def get_response(self, *_, **__):
            text = ResponseOutputText(type="output_text", text=world.reply, annotations=[])
            reply = ResponseOutputMessage(id="m", type="message", role="assistant", status="completed", content=[text])
            return agents.ModelResponse([reply], agents.Usage(), None)

    agent = agents.Agent("Assistant", model=Model())

    async def ask(messages, user, conversation):
        recall = memory and MemoryFilter(memory, user=user, conversation=conversation)
        config = agents.RunConfig(call_model_input_filter=recall, tracing_disabled=True)
        await agents.Runner.run(agent, messages, hooks=recall, run_config=config)

    return _on_a_loop(ask)


def _on_a_loop(ask) -> Ask:
    loop = asyncio.new_event_loop()
    return lambda *turn: loop.run_until_complete(ask(*turn))


def conversations(world: World, length: int, turns: int) -> Iterator[tuple[list[dict[str, str]], int, int]]:
    history = []
    for number in range(turns):
        world.next_turn()
        history = [*history[: 2 * (number % length)], {"role": "user", "content": world.message}]
        yield history, number // length % USERS, number // length
        history.append({"role": "assistant", "content": world.reply})


def timed(ask: Ask, *turn) -> tuple[float, float]:
    """The milliseconds that the caller waits, and those of processor time in all threads, up to the next turn."""
    began, began_cpu = time.perf_counter(), time.process_time()
    ask(*turn)
    waited = time.perf_counter() - began
    time.sleep(PAUSE)
    return 1e3 * waited, 1e3 * (time.process_time() - began_cpu)


def added(interface: Callable[..., Ask], length: int, turns: int = TURNS) -> str:
    """Each turn is taken with the memory and without it."""
    world = World()
    with tempfile.TemporaryDirectory() as folder, ScheduledMemory(world, Path(folder, "memory.db")) as memory:
        warm = plain(memory, world)
        for messages, user, conversation in conversations(world, 10, WARM_UP):
            warm(messages, user, f"warm-up {conversation}")
        asks = interface(memory, world), interface(None, world)
        rows = [[timed(ask, *turn) for ask in asks] for turn in conversations(world, length, turns)]
    waits, cpu = ([ours[clock] - bare[clock] for ours, bare in rows] for clock in (0, 1))
    usual, slow, bare = median(waits), quantiles(waits, n=100)[-1], median(bare[0] for _, bare in rows)
    verdict = f"targets 1 and 5: {'met' if usual < 1 and slow < 5 else 'MISSED'}"
    return (
        f"{interface.__name__}, conversations of {length} turns: adds {usual:.2f} ms, 99th percentile {slow:.1f} ms"
        f" ({verdict if interface is plain else f'to {bare:.2f} ms with no memory'});"
        f" mean processor time {mean(cpu):.2f} ms"
    )


def measure() -> Iterator[str]:
    for interface in (plain, latest_only, asynchronous, langchain, openai_agents):
        for length in LENGTHS:
            yield added(interface, length, TURNS if interface is plain else 600)
