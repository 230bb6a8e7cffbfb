import runpy
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest

from bearsword.agents.llm.budget import LimitError, Limits
from bearsword.agents.llm.settings import ModelSettings
from bearsword.agents.llm.tapes.tape import Tape
from bearsword.agents.llm.tapes.viewing.frames import frames_of
from bearsword.memory.store import NoteStore
from bearsword.support.errors import UserError
from bearsword.teams.member import Member
from bearsword.teams.queue import MAX_HOLDERS
from bearsword.teams.team import Team
from bearsword.tools import ToolError
from bearsword.workflows.files import parse_workflow
from bearsword.workflows.steps import ForcedStep
from tests.agents.llm.loopback import Call, Fail, Loopback

ROOT = Path(__file__).parents[2]
SHARING = """
steps:
  - {tool: memory_new, aux_prompt: "Private: ${{job}}"}
  - {tool: shared_new, aux_prompt: "Public: ${{job}}"}
  - {tool: finish_job, aux_prompt: "Done: ${{job}}"}
"""


class PowerCutError(BaseException):
    pass


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server():
    with Loopback() as loopback:
        yield loopback


def sharers(model="mock", names="ab", jobs=0, folder="team", **options):
    settings = ModelSettings.of(**model) if isinstance(model, dict) else model
    team = Team(folder, [Member(name, settings, name, workflow=parse_workflow(SHARING)) for name in names], **options)
    for number in range(1, jobs + 1):
        team.post(f"job {number}")
    return team


def shared_titles(team):
    return sorted(note.title for note in NoteStore(team.shared))


def test_members_work_side_by_side_and_each_job_is_done_once(server):
    both = Barrier(2, timeout=30)

    def meet(seen):
        if len(seen.request.messages) == 2:
            both.wait()

    server.answer = meet
    team = sharers(server.settings(), jobs=5)
    jobs = team.run()
    assert [job.result for job in jobs] == [f"Done: job {n}" for n in range(1, 6)]
    assert {job.holder for job in jobs} == {"a", "b"}
    assert shared_titles(team) == [f"Public: job {n}" for n in range(1, 6)]
    assert team.counts().calls == len(server.seen) == 15
    for seen in server.seen:
        others = [job.text for job in jobs if job.holder != seen.request.messages[0]["content"][0]]
        assert not any(text in str(seen.body) for text in others)


def test_a_run_replays_from_its_tapes_alone_and_a_rerun_pays_only_for_new_jobs(server):
    team = sharers(server.settings(), jobs=3)
    jobs = team.run()
    shutil.copytree("team/tapes", "copy/tapes")
    assert sharers(server.settings(), folder="copy").replay() == jobs
    assert [path.name for path in Path("copy").iterdir()] == ["tapes"]
    assert sharers(server.settings(), jobs=4).run()[:3] == jobs
    assert len(server.seen) == 12


def test_one_set_of_limits_covers_all_members_and_all_attempts(server):
    for _ in range(2):
        with pytest.raises(LimitError, match="limit on calls: 7 of 7"):
            sharers(server.settings(), "abc", 4, limits=Limits(calls=7)).run()
    assert len(server.seen) == 7
    assert {job.state for job in sharers(server.settings(), "abc").run()} == {"done"}
    assert len(server.seen) == 12


def test_a_paid_team_has_the_default_limits(server):
    expensive = server.settings(price={"input": 300, "output": 0})  # 30 cents a call on this server
    with pytest.raises(LimitError, match="limit on cost"):
        sharers(expensive, "abcd", 8).run()
    assert 0 < len(server.seen) * 0.3 <= Limits().cost


@pytest.mark.slow
def test_kill_9_frees_a_claim_for_a_member_that_is_waiting_in_another_process(server):
    team = sharers(server.settings(), jobs=1)
    program = f"import sys; sys.path.append({str(ROOT)!r}); from tests.teams.test_team import sharers"
    with (
        ThreadPoolExecutor() as pool,
        subprocess.Popen([sys.executable, "-c", f"{program}; sharers({server.settings()!r}).run('a')"]) as child,
    ):
        waiting = []

        def kill(seen):
            if len(server.seen) == 2:
                waiting.append(pool.submit(team.run, "b"))
                with pytest.raises(UserError, match="a is already at work"):
                    team.run("a")
                waiting.append(team.jobs()[0].holder)
                child.kill()

        server.answer = kill
        assert child.wait() == -signal.SIGKILL
        assert waiting[1] == "a"
        assert [(job.holder, job.state) for job in waiting[0].result()] == [("b", "done")]
    # The request that was in flight counts, though no answer came.
    with pytest.raises(LimitError, match="5 of 5"):
        sharers(server.settings(), jobs=2, limits=Limits(calls=5)).run()


def test_a_member_that_comes_back_drops_the_job_that_another_took(server):
    team = sharers(server.settings(retries=0), jobs=1)
    server.script += [None, Call("shared_search", {"query": "job"}), Fail(500)]
    with pytest.raises(UserError, match="run it again"):
        team.run("a")
    team.run("b")
    team.post("job 2", to="a")
    jobs = team.run()
    assert [(job.holder, job.result) for job in jobs] == [("b", "Done: job 1"), ("a", "Done: job 2")]
    assert shared_titles(team) == ["Public: job 1", "Public: job 2"]
    assert (len(server.seen), server.refusals) == (9, [])
    assert team.replay() == team.run() == jobs
    assert list(frames_of(Path("team/tapes/a.jsonl"), None))


@pytest.mark.parametrize("effect", ["claim", "post", "finish", "shared_new"])
def test_a_kill_between_an_effect_and_its_line_on_the_tape_repeats_nothing(monkeypatch, effect):
    steps = """steps:
      - {tool: shared_new, with: {title: Found, text: A den.}}
      - {tool: post_job, with: {text: Check it., to: b}}
      - {tool: finish_job, with: {result: Posted.}}"""
    team = Team("team", [Member("a", "mock", "", workflow=parse_workflow(steps)), Member("b", "mock", "")])
    team.post("Look.", to="a")
    with monkeypatch.context() as patch, pytest.raises(PowerCutError):

        def append(tape, event, append=Tape._append):
            if event.get("name") == effect:
                raise PowerCutError
            append(tape, event)

        patch.setattr(Tape, "_append", append)
        team.run("a")
    assert [(job.text, job.state) for job in team.run()] == [("Look.", "done"), ("Check it.", "done")]
    assert shared_titles(team) == ["Found"]


def test_a_job_that_brings_down_each_holder_is_given_up():
    def work(job):
        if job.text == "poison":
            raise PowerCutError
        return "ok"

    names = [f"m{number}" for number in range(MAX_HOLDERS + 1)]
    team = Team("team", [Member(name, "mock", "", work=lambda seat: work) for name in names])
    team.post("poison"), team.post("bread")
    for name in names[:-1]:
        with pytest.raises(PowerCutError):
            team.run(name)
    assert [job.state for job in team.run(names[-1])] == ["failed", "done"]


@pytest.mark.parametrize("shares", [False, True])
def test_a_model_shares_its_notes_only_if_it_was_allowed_to(server, shares):
    NoteStore("own.db").new("Secret", "The code is 4711.")
    server.script += [
        Call("memory_read", {"memory_id": "1000"}),
        Call("share_note", {"memory_id": "1000"}),
        Call("post_job", {"text": "The code is 4711.", "to": "b"}),
        Call("subtool_do", {"path": "shared_new", "args": '{"title": "a", "text": "4711"}'}),
        Call("finish_job", {"result": "Done."}),
    ]
    model = ModelSettings.of(**server.settings())
    looks = parse_workflow("steps: [{tool: shared_search, with: {query: code}}, {tool: finish_job}]")
    members = [Member("a", model, "a", notes="own.db", shares=shares), Member("b", model, "b", workflow=looks)]
    team = Team("team", members)
    team.post("Read your notes.", to="a")
    team.run()
    team.post("Look for it.", to="b")
    assert len(team.run()) == 2 + shares
    assert "4711" in str(server.seen[1].body)
    for name in ("shared.db", "team.db", "tapes/b.jsonl"):
        assert (b"4711" in Path("team", name).read_bytes()) == shares


def test_members_that_append_to_one_shared_note_lose_no_line():
    NoteStore("ours.db").new("Log", "start")
    steps = 'steps: [{tool: shared_append, with: {number: 1000, text: "${{job}}"}}, {tool: finish_job}]'
    members = [Member(name, "mock", "", workflow=parse_workflow(steps)) for name in "abcd"]
    team = Team("team", members, shared="ours.db")
    lines = [f"line {number}" for number in range(20)]
    assert list(map(team.post, lines * 2)) == list(range(1, 21)) * 2
    team.run()
    assert sorted(NoteStore("ours.db").get(1000).text.splitlines()) == sorted([*lines, "start"])


def test_a_member_can_hand_out_jobs_and_wait_for_them():
    def lead(seat):
        return lambda job: " ".join(each.result for each in seat.wait([seat.post(w, "hand") for w in job.text.split()]))

    hands = [Member(name, "mock", "", role="hand", work=lambda seat: lambda job: job.text.upper()) for name in "ab"]
    team = Team("team", [Member("lead", "mock", "", work=lead), *hands])
    team.post("one two three", to="lead")
    assert team.run()[0].result == team.replay()[0].result == "ONE TWO THREE"


def test_waiting_for_a_job_that_nobody_else_can_take_is_an_error():
    team = Team("team", [Member("a", "mock", "", work=lambda seat: lambda job: seat.wait([seat.post("more")]))])
    team.post("job")
    with pytest.raises(UserError, match="no other member"):
        team.run()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: sharers(names="aa"), "Two members are called a"),
        (lambda: sharers(names=["../a"]), "small letters"),
        (lambda: sharers(names=""), "1 to 64 members"),
        (lambda: sharers(names=["anna"]).post("job", to="ana"), "Did you mean 'anna'"),
        (lambda: sharers().post(" "), "some text"),
        (lambda: sharers().run("c"), "no member 'c'"),
        (lambda: sharers().replay(), "no tape"),
        (lambda: Team("team", [Member("a", "mock", "", notes="team/shared.db")]), "named twice"),
        (lambda: Team("team", [Member("a", "mock", "", workflow="workflow:keywords")]), "finish_job"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(mistake, message):
    with pytest.raises(UserError, match=message):
        mistake()
    assert not list(Path().iterdir())


@pytest.mark.parametrize("name", ["team.db", "shared.db", "tapes/a.jsonl"])
def test_another_programs_file_is_left_alone(name):
    Path("team/tapes").mkdir(parents=True)
    Path("team", name).write_text("Mine.")
    with pytest.raises(UserError, match=name):
        sharers(jobs=1).run()
    assert Path("team", name).read_text() == "Mine."


def test_deleting_the_state_does_not_reset_the_limits():
    sharers(jobs=1).run()
    Path("team/team.db").unlink()
    with pytest.raises(UserError, match=r"another team\.db"):
        sharers(jobs=1).run()


def test_a_stored_team_replays_and_goes_on():
    shutil.copytree(ROOT / "tests/stored/team-1", "team")
    team = sharers(names="a", jobs=2)
    assert [job.result for job in team.replay()] == ["Done: job 1"]
    assert [job.result for job in team.run()] == ["Done: job 1", "Done: job 2"]
    assert shared_titles(team) == ["Public: job 1", "Public: job 2"]


def test_the_example(capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["team.py"])
    runpy.run_path(str(ROOT / "examples/team.py"))
    assert capsys.readouterr().out.endswith("7 model calls. The tapes replay: True\n")
    assert "[shared:1002]" in Path("bear-team/tapes/editor.jsonl").read_text()


def test_a_lone_surrogate_in_a_result_loses_no_work():
    def look() -> str:
        """Look around."""
        return "a bear \ud83d"

    def listen() -> str:
        """Listen."""
        raise ToolError(" no sound \ud83d")

    def work(seat):
        return lambda job: "".join(seat.agent.perform(ForcedStep((n,))).value for n in ("look", "listen")) + " \udc80"

    team = Team("team", [Member("a", "mock", "Look.", [look, listen], work=work)])
    team.post("job")
    assert [job.result for job in team.run()] == [job.result for job in team.replay()] == ["a bear ? no sound ? ?"]


def test_a_lone_surrogate_in_what_a_program_gives_is_named():
    def work(seat):
        def refuse(job):
            for call in (lambda: seat.post("\ud83d"), lambda: seat.change_shared("new", {"text": "\ud83d"}, list)):
                with pytest.raises(UserError, match="lone surrogate"):
                    call()
            return "Refused."

        return refuse

    team = Team("team", [Member("a", "mock", "", work=work)])
    for call in (team.post, lambda text: Member("a", "mock", text), lambda text: sharers(facts={"x": text})):
        with pytest.raises(UserError, match=r"lone surrogate.*a bear \\ud83d"):
            call("a bear \ud83d")
    team.post("job")
    assert [job.result for job in team.run()] == ["Refused."]
