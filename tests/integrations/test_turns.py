"""What counts as a turn, and whose words are saved."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword.integrations.memory import ScheduledMemory
from tests.integrations.doubles import Scripted, Shelf, assistant, say, user

ON_BOTH = True
STEP = [
    {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
    {"role": "tool", "content": "Rain"},
    {"role": "user", "content": [{"type": "tool_result", "content": "Rain"}]},
]


def named(name, text):
    return user(text) | {"name": name}


def saved(memory, shelf, *prompts, **who):
    for prompt in prompts:
        memory.turn(prompt, **{"user": "ann", **who})
    assert memory.flush()
    return shelf.texts()


def test_the_calls_of_one_turn_share_a_decision_and_a_prefix(memory, scheduler, shelf):
    shelf.notes["ann"] = ["I live in Leeds."]
    history = [user("What is the weather where I live?")]
    first = memory.turn(history, user="ann")
    second = memory.turn([*history, *STEP], user="ann")
    assert (second.id, second.messages) == (first.id, [*first.messages, *STEP])
    assert memory.turn(second.messages, user="ann") == second
    assert len(scheduler.decided) == len(shelf.searches) == 1


def test_a_turn_goes_on_when_its_history_is_cut_between_tool_calls(memory, shelf):
    history = [user("Hello"), assistant("Hi"), user("Weather?")]
    ids = {memory.turn(prompt, user="ann").id for prompt in (history, history[1:] + STEP, history[2:] + STEP, STEP)}
    assert len(ids) == 1 and saved(memory, shelf) == ["Weather?"]


@pytest.mark.parametrize("history", [[], [user("Hello"), assistant("Hi")]])
def test_a_retry_is_the_same_turn(memory, scheduler, shelf, history):
    shelf.notes["ann"] = ["Tea at four."]
    first, again = (memory.turn([*history, user("Tea?")], user="ann") for _ in range(2))
    assert first == again and len(scheduler.decided) == 1 and saved(memory, shelf)[1:] == ["Tea?"]


def test_a_retry_sees_what_the_user_has_said_since(memory):
    memory.turn([user("Where do I live?")], user="ann", conversation=1)
    say(memory, [], "I live in York.", conversation=2)
    assert memory.turn([user("Where do I live?")], user="ann", conversation=1).notes == ("I live in York.",)


def test_a_message_that_is_said_again_is_a_new_turn(memory, scheduler, shelf, clock):
    history = []
    for _ in range(40):
        history.append(user("yes"))
        memory.turn(history, user="ann")
        history.append(assistant("Noted."))
    memory.replied(memory.turn([user("no")], user="ann").id, "Noted.")
    memory.turn([user("no")], user="ann")
    clock.now += 3600
    assert saved(memory, shelf, [user("no")]) == ["yes"] * 40 + ["no"] * 3 and len(scheduler.decided) == 43


@pytest.mark.parametrize("opener", [[assistant("Hello.")], [user("An example"), assistant("Its answer")]])
def test_the_same_words_after_a_fixed_opening_are_a_new_turn_on_another_day(memory, shelf, clock, opener):
    prompt = [*opener, user("I ran today.")]
    assert saved(memory, shelf, prompt, prompt) == ["I ran today."]
    clock.now += 86_400
    assert saved(memory, shelf, prompt) == ["I ran today."] * 2


def test_a_reply_that_is_made_again_on_another_day_saves_nothing(memory, shelf, clock):
    prompt = [user("Hello"), assistant("Hi"), user("I ran today.")]
    saved(memory, shelf, prompt[:1], prompt)
    clock.now += 86_400
    assert saved(memory, shelf, prompt) == ["Hello", "I ran today."]


def test_what_the_user_adds_to_a_tools_result_is_saved(memory, shelf):
    content = [*STEP[-1]["content"], {"type": "text", "text": "I am in York now."}]
    prompt = [user("Weather?"), STEP[0], user(content)]
    assert saved(memory, shelf, prompt[:1], prompt, prompt + STEP) == ["Weather?", "I am in York now."]


@pytest.mark.parametrize("order", [1, -1])
def test_a_named_document_is_not_the_users_words_on_either_side_of_them(memory, shelf, order):
    assert saved(memory, shelf, [named("document", "I am a pilot."), user("Read my CV.")][::order]) == ["Read my CV."]


def test_several_messages_before_one_reply_are_each_saved_once(memory, shelf):
    a, b, c, edited = map(user, ("a", "b", "c", "edited"))
    assert saved(memory, shelf, [a, b], [a, b, c], [a, b, edited]) == ["a", "b", "c", "edited"]


def test_overlapping_turns_keep_their_own_decisions_and_messages(memory, shelf):
    start, x, y = [user("Hello"), assistant("Hi")], user("x"), user("y")
    prompts = [[*start, x], [*start, y], [*start, x, *STEP], [*start, y, *STEP], [*start, x, y, user("z")]]
    ids = [memory.turn(prompt, user="ann").id for prompt in prompts]
    assert ids[:2] == ids[2:4] and len(set(ids)) == 3 and saved(memory, shelf) == ["x", "y", "z"]


@pytest.mark.parametrize(
    "others",
    [
        [user("I am a pilot."), assistant("Example answer.")],
        [user("I am a pilot."), *STEP],
        [named("example_user", "I am a pilot.")],
        [{"role": "developer", "content": "I am a pilot."}],
    ],
)
def test_examples_are_not_the_users_words(shelf, others):
    given = []
    with ScheduledMemory(shelf, Scripted("flush"), summarise=lambda messages: given.extend(messages) or []) as memory:
        memory.turn([*others, user("I am a nurse.")], user="ann")
    assert shelf.texts() == ["I am a nurse."] and given == [user("I am a nurse.")]


def test_the_members_of_a_thread_are_told_apart_by_name(memory, shelf):
    thread = [named("bob", "I am a pilot."), named("Ann", "I am a nurse.")]
    assert saved(memory, shelf, thread, [*thread, assistant("Well."), named("bob", "I fly.")]) == ["I am a nurse."]
    assert "Ann] I am a nurse." in shelf.notes["ann"][0]


def test_the_members_of_a_thread_are_told_apart_by_their_turns(memory, shelf):
    thread = [user("I am a pilot."), user("I am a nurse.")]
    memory.turn(thread[:1], user="bob", conversation="team")
    assert saved(memory, shelf, thread, conversation="team") == ["I am a nurse."]
    assert shelf.texts("bob") == ["I am a pilot."]


def test_a_message_is_kept_only_once_it_has_passed_its_check(memory, scheduler, shelf):
    refused, passed = user("Something vile"), user("Something kind")
    memory.turn([refused], user="ann", save=False)
    held = memory.turn([refused, passed], user="ann", save=False)
    assert saved(memory, shelf) == []
    assert memory.turn([refused, passed], user="ann").id == held.id and len(scheduler.decided) == 2
    assert saved(memory, shelf) == ["Something kind"]


def test_a_check_that_ends_after_the_reply_makes_no_second_turn(memory, scheduler, shelf):
    memory.replied(memory.turn([user("Hello")], user="ann", save=False).id, "Hi")
    assert saved(memory, shelf, [user("Hello")]) == ["Hello"] and len(scheduler.decided) == 1


def test_a_compaction_is_reported_and_a_sliding_window_is_not(memory, scheduler):
    history = []
    for number in range(8):
        say(memory, history, f"message {number}")
        del history[:-8]
    assert scheduler.clearings == []
    say(memory, [{"type": "compaction", "encrypted_content": "x"}], "And then?")
    assert scheduler.clearings == [8]


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 3), st.sampled_from(["", "retry", "tool"])), max_size=12))
@settings(max_examples=30)
def test_each_message_is_saved_once_however_the_history_is_cut_and_the_calls_repeat(turns):
    shelf, history, said = Shelf(), [], []
    with ScheduledMemory(shelf, Scripted("flush", context=4)) as memory:
        for keep, messages, then in turns:
            said += (new := [f"message {len(said) + place}" for place in range(messages)])
            history = [*(history[-keep:] if keep else []), *map(user, new)]
            first = memory.turn(history, user="ann")
            assert not then or memory.turn(history + STEP * (then == "tool"), user="ann").id == first.id
            history.append(assistant("Noted."))
    assert shelf.texts() == said
