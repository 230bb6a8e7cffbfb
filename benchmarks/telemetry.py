"""The CPU time that spans and metrics add to a turn. A process can set up an SDK only once, so that comes last."""

import subprocess
import sys
import time
from itertools import count

from bearsword import Scheduler
from bearsword.integrations.memory import ScheduledMemory
from bearsword.support import telemetry

NOTES = [(rank, f"Note {rank} is about the walnut piano and the lurcher.", 9 - rank / 4) for rank in range(30)]


class Store:
    def search(self, user, query, count):
        return NOTES[:count]

    def add(self, user, text):
        return None


def microseconds(work, calls):
    rounds = []
    for _ in range(5):
        began = time.process_time()
        for _ in range(calls):
            work()
        rounds.append((time.process_time() - began) / calls * 1e6)
    return min(rounds)


def row(label):
    scheduler, numbers = Scheduler(one_search=True), count()

    def decide():
        return scheduler.decide(next(numbers) // 8, "Where does my lurcher sleep?", may_delay=True)

    def turn():
        number = next(numbers)
        messages = [{"role": "user", "content": f"Where does my lurcher sleep on day {number} of the year?"}]
        memory.replied(memory.turn(messages, user=number % 50, conversation=number).id, NOTES[0][1])

    with ScheduledMemory(Store()) as memory:
        times = microseconds(telemetry.meter, 100_000), microseconds(decide, 5000), microseconds(turn, 200)
    print(f"| {label} | {times[0]:.2f} | {times[1]:.1f} | {times[2]:,.0f} |")


def measure():
    """In a process of its own, so that no other benchmark runs with the SDK."""
    return subprocess.check_output([sys.executable, "-m", __name__], text=True).splitlines()


def table():
    print("| Microseconds | Looking for an SDK | `decide` | `turn` and `replied` |\n|---|--:|--:|--:|")
    row("OpenTelemetry not imported")
    from opentelemetry import metrics, trace
    from opentelemetry.sdk.metrics import MeterProvider
    from opentelemetry.sdk.metrics.export import InMemoryMetricReader
    from opentelemetry.sdk.trace import TracerProvider

    row("Imported, with no SDK set up")
    metrics.set_meter_provider(MeterProvider([InMemoryMetricReader()]))
    trace.set_tracer_provider(TracerProvider())
    row("With an SDK")


if __name__ == "__main__":
    table()
