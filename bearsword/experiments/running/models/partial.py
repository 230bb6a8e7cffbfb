"""After a stop: the turns that every model run has played, replayed and written as a sweep of their own."""

from dataclasses import replace

from bearsword.agents.llm.tapes.tape import Tape
from bearsword.experiments.config.plan import SweepPlan
from bearsword.experiments.results.run_result import FAILED, STOPPED
from bearsword.experiments.results.store import ResultStore, open_store
from bearsword.experiments.results.tables import SweepResult, write_tables
from bearsword.experiments.running.jobs import RunJob
from bearsword.experiments.running.models.run import ModelRun
from bearsword.experiments.running.models.tape_index import TapeIndex

PARTIAL = "partial"


def write_partial(plan: SweepPlan, whole: ResultStore) -> SweepResult | None:
    groups = [group for group in plan.groups if plan.is_limited(group)]
    runs = [(group, run) for group in groups for run in whole.results(group, plan.seeds)]
    turns = min((run.extra["turns"] for _, run in runs if run.status == STOPPED), default=0)
    if not turns:
        return None
    agents = [agent for agent in plan.agents if any(group.agent.name == agent.name for group in groups)]
    scenarios = [one for one in plan.scenarios if one.scenario.takes_models]
    short = replace(plan, scenarios=scenarios, agents=agents, turns=turns)
    tapes, details = TapeIndex(whole.folder), (plan.episodes_csv, plan.turns_csv)
    with open_store(whole.folder / PARTIAL) as store:
        store.adopt(short)
        for group, run in runs:
            if run.status == FAILED:
                store.add([run])
            elif (path := tapes.path(group, run.seed)).exists():
                job = RunJob(replace(group, turns=min(turns, group.turns)), (run.seed,), *details)
                store.add([ModelRun(job, Tape(path, replay_only=True)).play()])
        return write_tables(short, store, {})
