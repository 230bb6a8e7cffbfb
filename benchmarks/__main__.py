"""Every benchmark, or those that are named. `benchmarks/run` installs the peers first."""

import sys

from benchmarks import (
    audit,
    commands,
    conversations,
    environments,
    hosts,
    learners,
    locomo,
    models,
    notes,
    realmem,
    research,
    rival_tuning,
    scaling,
    scheduler,
    sweeps,
    telemetry,
    text,
    triples,
    turns,
)

TIMED = {
    "hosts": hosts.measure,  # First, as it forks, which is not safe once envpool has imported JAX.
    "envs": environments.measure,
    "learners": learners.measure,
    "sweeps": sweeps.measure,
    "workers": sweeps.workers,
    "locomo": locomo.measure,
    "realmem": realmem.measure,
    "first-run": commands.first_run,
    "conversations": conversations.measure,
    "scheduler": scheduler.speed,
    "scheduler-age": scheduler.with_age,
    "integrations": turns.measure,
    "telemetry": telemetry.measure,
    "audit": audit.speed,
    "commands": commands.measure,
    "scaling": scaling.measure,
    "search": notes.measure,
    "triples": triples.measure,
    "text": text.measure,
    "mock": models.mock,
    "concurrency": models.concurrency,
    "replay": models.replay,
    "agents": research.agents,
}
# These take minutes, and do not measure time.
ON_REQUEST = {
    "audit-accuracy": audit.accuracy,
    "audit-scale": audit.scale,
    "ranking": models.ranking,
    "rival-tuning": rival_tuning.measure,
}

if unknown := set(sys.argv[1:]) - {*TIMED, *ON_REQUEST}:
    sys.exit(f"Unknown benchmark {unknown.pop()!r}. Valid names: {', '.join([*TIMED, *ON_REQUEST])}.")
for name in sys.argv[1:] or TIMED:
    print(f"\n{name}")
    for line in (TIMED | ON_REQUEST)[name]():
        print(f"  {line}", flush=True)
