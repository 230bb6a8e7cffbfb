"""Search of the documents by meaning."""

from pathlib import Path

import pytest

from bearsword.agents.llm.budget import LimitError, Limits
from bearsword.agents.llm.settings import ModelSettings
from bearsword.experiments.research_runs import ResearchRun
from bearsword.experiments.task_runs import Setup
from bearsword.memory.store import NoteStore
from bearsword.support.errors import UserError
from tests.agents.llm import loopback

IDEAS = [("dough", "bread"), ("winter", "hibernation"), ("spray",)]


@pytest.fixture
def research(docs, server, monkeypatch):
    """Runs with a paid embedder that knows a few synonyms."""

    def embed(texts):
        return [[0.1, *(float(any(word in text for word in idea)) for idea in IDEAS)] for text in texts]

    def research(question, limits=None, **options):
        model = ModelSettings.of(**server.settings(embedder="openai/text-embedding-3-small"))
        return ResearchRun(question, docs, Setup(model, limits=limits), out=Path("out"), **options).run()

    monkeypatch.setattr(loopback, "_embed", embed)
    return research


@pytest.mark.parametrize(
    ("search", "question", "first"),
    [
        ("words", "bread", "Nothing found"),
        ("meaning", "bread", "[source:4] recipes.txt"),
        ("meaning", "hibernation", "[source:2] bears.md"),
        ("both", "bread", "[source:4] recipes.txt"),
        ("both", "出口", "[source:5] 日本語.md"),
    ],
)
def test_a_passage_is_found_without_its_words(research, server, search, question, first):
    research(question, search=search, chapters=1)
    assert f"<result>\n{first}" in server.seen[0].request.messages[1]["content"]
    assert bool(server.embedded) == (search != "words")


@pytest.mark.parametrize("agents", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_passages_are_embedded_once_within_the_limits_and_a_replay_embeds_nothing(research, server, agents):
    options = {"search": "both", "agents": agents, "chapters": 2}
    for calls in (0, 4):
        with pytest.raises(LimitError):
            research("bear", Limits(calls=calls), **options)
        assert bool(server.embedded) == bool(calls)
    done = research("bear", **options)
    assert sum("Knead" in text for text in server.embedded) == 1
    assert done.counts.calls > len(server.seen) and not done.shortfalls
    sent = len(server.embedded), len(server.seen)
    Path("out/vectors.db").unlink()
    assert research("bear", **options) == done
    assert (len(server.embedded), len(server.seen)) == sent


def test_mistakes(research):
    with pytest.raises(UserError, match="Did you mean 'meaning'"):
        research("bear", search="meanings")
    Path("out").mkdir()
    NoteStore("out/vectors.db").new("Mine", "")
    with pytest.raises(UserError, match="would be changed"):
        research("bear", search="meaning")
