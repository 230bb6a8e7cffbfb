"""Spans and metrics, as the SDK's in-memory exporters receive them."""

import asyncio
import subprocess
import sys

import pytest
from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import bearsword
from bearsword import Scheduler
from bearsword.integrations import telemetry
from bearsword.integrations.memory import ScheduledMemory
from tests.integrations.doubles import BatchingShelf, eventually, say, user
from tests.postgres.relay import Relay
from tests.scheduling.live.shop import Shop

ON_BOTH = True


class Sdk:
    def __init__(self):
        self.reader, self.exporter, self.traces = InMemoryMetricReader(), InMemorySpanExporter(), TracerProvider()
        self.meters = MeterProvider([self.reader])
        self.traces.add_span_processor(SimpleSpanProcessor(self.exporter))

    def spans(self, name=None):
        return [span for span in self.exporter.get_finished_spans() if name in (None, span.name)]

    def points(self, name, **attributes):
        data, wanted = self.reader.get_metrics_data(), {f"bearsword.{key}": one for key, one in attributes.items()}
        scopes = [scope for resource in (data.resource_metrics if data else ()) for scope in resource.scope_metrics]
        found = [metric for scope in scopes for metric in scope.metrics if metric.name == f"bearsword.{name}"]
        return [point for one in found for point in one.data.data_points if wanted.items() <= point.attributes.items()]

    def total(self, name, **attributes):
        return sum(point.count if hasattr(point, "count") else point.value for point in self.points(name, **attributes))


@pytest.fixture
def sdk(monkeypatch):
    """A process can set its providers only once. This comes after any memory that the test has."""
    made = Sdk()
    monkeypatch.setattr(metrics, "get_meter_provider", lambda: made.meters)
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: made.traces)
    yield made
    made.meters.shutdown()


@pytest.fixture(autouse=True)
def no_other_tests_outbox():
    telemetry.outboxes.clear()


def test_a_turn_is_a_span_within_the_callers_with_its_search_within_it(memory, sdk):
    async def ask():
        with sdk.traces.get_tracer("agent").start_as_current_span("request"):
            await memory.aturn([user("Where does my lurcher like to sleep in the afternoon?")], user="ann")

    say(memory, [], "My lurcher sleeps under the piano.", conversation="monday")
    sdk.exporter.clear()
    asyncio.run(ask())
    (request,), (turn,), (search,) = map(sdk.spans, ("request", "bearsword.turn", "search_memory"))
    assert (turn.parent, search.parent) == (request.context, turn.context)
    steps = {"bearsword.side": "learner", "bearsword.reads": 3, "bearsword.write": "append"}
    assert turn.attributes == {**steps, "bearsword.notes": 1}
    assert search.attributes == {"gen_ai.operation.name": "search_memory", "gen_ai.memory.record.count": 1}
    assert search.kind == trace.SpanKind.CLIENT
    assert sdk.total("decisions", side="learner", reads=3, write="append") == sdk.total("turn.duration") == 2


def test_a_batch_and_a_forgetting_are_spans(sdk):
    with ScheduledMemory(BatchingShelf(), Scheduler(None, "flush", one_search=True)) as memory:
        history = []
        for text in ("One.", "Two.", "Three."):
            say(memory, history, text)
        memory.end(user="ann")
        memory.flush()
        memory.forget(user="ann")
    assert [span.attributes["gen_ai.memory.record.count"] for span in sdk.spans("create_memory")] == [3]
    assert len(sdk.spans("delete_memory")) == 1


def test_a_retry_is_timed_but_is_no_new_decision(memory, sdk):
    for _ in range(2):
        memory.turn([user("Hello.")], user="ann")
    assert (sdk.total("decisions"), sdk.total("turn.duration", side="learner")) == (1, 2)


def test_faults_are_counted_and_nothing_of_a_user_is_exported(memory, shelf, sdk, monkeypatch, caplog):
    def refuse(*arguments):
        raise KeyError(f"No room for {arguments}")

    who = {"user": "zelda@example.org", "conversation": "order-4711"}
    ids = [say(memory, [], "My lurcher sleeps under the piano.", **who).id]
    for method in ("search", "add"):
        monkeypatch.setattr(shelf, method, refuse)
    ids.append(say(memory, [], "Where is my lurcher?", **who).id)
    monkeypatch.setattr(memory.scheduler, "decide", refuse)
    assert say(memory, [], "And my piano?", **who).side == "fallback"

    (search,) = sdk.points("faults", fault="The store's search failed, so this turn has none of its notes.")
    assert (search.value, search.attributes["error.type"]) == (2, "KeyError")
    assert sdk.total("faults", fault="The store failed, so what was for it stays in the outbox.") >= 1
    assert sdk.total("turn.duration", side="fallback") == 1
    failed = [span for span in sdk.spans() if not span.status.is_ok]
    assert {(span.name, span.attributes["error.type"]) for span in failed} == {
        ("search_memory", "KeyError"),
        ("create_memory", "KeyError"),
    }
    assert [event.name for event in sdk.spans("bearsword.turn")[-1].events] == ["bearsword.fault"] * 2
    exported = sdk.reader.get_metrics_data().to_json() + "".join(span.to_json() for span in sdk.spans())
    assert "lurcher" in caplog.text
    assert [word for word in ("lurcher", "piano", "zelda", "order-4711", *ids) if word in exported] == []
    monkeypatch.undo()


def test_a_search_that_hangs_is_counted_by_its_own_message(shelf, sdk):
    with ScheduledMemory(shelf, Scheduler(None, "each-turn", one_search=True), timeout=0.05) as memory:
        shelf.may["search"].clear()
        memory.turn([user("Hello.")], user="ann")
        shelf.release()
    fault = "The store's search failed, so this turn has none of its notes. It took too long."
    assert sdk.total("faults", fault=fault) == 1


def test_the_outbox_ages_while_the_store_is_down(memory, shelf, scheduler, clock, sdk):
    def backlog(stage):
        return [[point.value for point in sdk.points(f"outbox.{name}", stage=stage)] for name in ("items", "age")]

    shelf.faults.add("add")
    say(memory, [], "This is due.")
    clock.now += 60
    scheduler.steps.append((0, 0))
    say(memory, [], "This may wait.", user="bob")
    clock.now += 30
    assert (backlog("due"), backlog("waiting")) == ([[1], [pytest.approx(90)]], [[1], [pytest.approx(30)]])
    shelf.faults.clear()
    assert memory.flush() and backlog("due") == [[0], [0]]
    memory.close()
    assert backlog("due") == [[], []]


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "share"), [("serving", 1), ("shadow", 0)])
def test_the_counters_give_the_figures_of_evaluate(tmp_path, sdk, mode, share):
    with Scheduler(tmp_path / "s.db", baseline="each-turn", share=share, one_search=True) as scheduler:
        _, tokens = Shop(scheduler).play(700)
    findings = bearsword.evaluate(tmp_path / "s.db")
    savings = findings.savings if share else findings.shadow
    (ours, theirs), (used, usable) = (
        [sdk.total(f"{name}.{whose}", mode=mode) for whose in ("learner", "reference")] for name in ("tokens", "use")
    )
    assert theirs - ours == pytest.approx(savings.tokens_saved) and savings.tokens_saved > 10_000
    assert used / usable == pytest.approx(savings.use_kept.value)
    assert sdk.total("use.turns", mode=mode) == savings.measured_turns
    assert sdk.total("decisions", estimated=True) == 700 * share
    if share:  # The shop knows the truth.
        assert ours / theirs == pytest.approx(tokens, abs=0.02)


@pytest.mark.slow
def test_an_outage_shows_as_fallbacks_and_the_outbox_has_no_age(server, shelf, sdk):
    with Relay(server.port) as relay, ScheduledMemory(shelf, server.url(port=relay.port)) as memory:
        say(memory, [], "Hello.")
        assert sdk.points("outbox.age")
        relay.is_cut = True
        assert memory.turn([user("Still there?")], user="ann").side == memory.scheduler.decide("7").side == "fallback"
        assert sdk.total("turn.duration", side="fallback") == sdk.total("decisions", side="fallback") == 1
        assert eventually(lambda: sdk.total("faults", fault="… It will be tried until it answers."))
        assert not sdk.points("outbox.age")


@pytest.mark.slow
def test_without_an_sdk_nothing_of_opentelemetry_is_imported_and_faults_are_still_printed():
    code = """
import sys
from bearsword.integrations.memory import ScheduledMemory
class Store:
    search, add = None.__eq__, lambda *_: 1
with ScheduledMemory(Store()) as memory:
    memory.turn([{"role": "user", "content": "Hello."}], user="ann")
print([name for name in sys.modules if "opentelemetry" in name])
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "[]" and "The store's search failed" in done.stderr
