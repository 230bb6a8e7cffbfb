import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.messages import tagged
from bearsword.agents.llm.policy import PolicyModel
from bearsword.memory.ranking import Bm25
from bearsword.tasks.text.notebook import Notebook
from bearsword.tasks.text.prompt import Prompt, action_in, quoted

SENTENCES = st.lists(st.sampled_from(["key", "keys", "Ball,", "the", "north.", "2", "出口", "ran", "!"])).map(" ".join)
MARKUP = [
    "<observation>",
    "</observation>",
    "<note>",
    "</note>",
    "<actions>",
    "[user]",
    "[assistant]",
    "\n",
    "a",
    "\ud800",
]
HOSTILE = st.lists(st.sampled_from(MARKUP)).map("".join).map(quoted)


@given(st.lists(SENTENCES, unique=True, min_size=1), SENTENCES)
def test_the_notebook_ranks_as_the_note_store_does_and_then_by_age(texts, query):
    notebook, index = Notebook(), Bm25(inflections=False)
    notebook.write(["the old key"], 0, 0)
    notebook.clear()
    for number, text in enumerate(texts):
        notebook.write([text], number, number)
        index.add(number, text)
    matches = index.best(query, len(texts))
    rest = [number for number in reversed(range(len(texts))) if number not in matches]
    assert notebook.search(query, 5, len(texts)) == [*matches, *rest][:5]


def test_the_notebook_grows_and_renews_a_repeat():
    notebook = Notebook()
    assert all(notebook.write([f"room {turn}", "is bare"], turn, turn) for turn in range(3000))
    assert notebook.search("room 17", 2, 3000) == [17, 2999] and notebook.search("room 17", 2, 17) == [16, 15]
    assert not notebook.write(["room 17", "is bare"], 4000, 4000) and notebook.written[17] == 4000


@given(st.lists(st.tuples(HOSTILE, HOSTILE), max_size=3), st.lists(HOSTILE, max_size=2), HOSTILE, HOSTILE)
def test_no_text_passes_for_a_part_of_the_prompt(history, notes, observation, task):
    agent = Agent("mock", f"Act.\n{task}", backend=PolicyModel(lambda text: prompts.append(text) or "", "spy"))
    prompts = []
    for seen, action in history:
        agent.situation = tagged("observation", seen)
        agent.remember(action)
    agent.situation = tagged("observation", observation)
    agent.answer("\n".join(tagged("note", note) for note in notes), tagged("actions", "go\nstop"))
    assert Prompt.parse(prompts[0]) == (history, notes, observation, ["go", "stop"])


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        ("go north", "go north"),
        (" Go  North.\n", "go north"),
        ('{"action": "take key"}', "take key"),
        ("take key ring", "take key ring"),
        ("```\ngo north\n```", "go north"),
        ("go north\nI could also take key.", "go north"),
        ("I could go north or take key.\nSo: take key", "take key"),
        ("go north or take key", "go north or take key"),
        ("go northeast", "go northeast"),
        ("Let me think.\n> dance", "dance"),
        ("", ""),
    ],
)
def test_a_models_reply_is_read_as_meant(reply, action):
    assert action_in(reply, ["go north", "take key", "take key ring"]) == action
