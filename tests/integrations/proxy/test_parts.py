"""The callback's rules that need no proxy."""

import json
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearsword.integrations.proxy.callers import caller_of
from bearsword.integrations.proxy.replies import StreamedReply, reply_text
from bearsword.integrations.proxy.settings import Settings, checked
from bearsword.support.errors import UserError
from tests.integrations.proxy import provider

MAPPED = {"user_header_mappings": [{"header_name": "X-User", "litellm_user_role": "internal_user"}]}
NAMES = st.none() | st.lists(st.sampled_from(["a", "&", "=", "user", "owner", "team", "%26", "+"]), min_size=1).map(
    "".join
)


def caller(team=None, owner=None, user=None, secret="sk-one", users="named", settings=None, headers=None):
    key = SimpleNamespace(team_id=team, user_id=owner, end_user_id=user, api_key=secret)
    return caller_of(key, headers or {}, settings or {}, users)


@given(st.lists(st.tuples(NAMES, NAMES, NAMES.filter(bool)), unique=True))
def test_no_two_callers_have_one_name(callers):
    assert len({caller(*one).user for one in callers}) == len(callers)


def test_no_name_can_pose_as_another_part():
    assert caller("acme", "alice", "ann").user == "team=acme&owner=alice&user=ann"
    assert caller("acme&owner=alice", None, "ann").user == "team=acme%26owner%3Dalice&user=ann"


def test_a_key_with_no_team_or_owner_is_its_own_tenant_and_stays_secret():
    one, two = (caller(user="ann", secret=secret) for secret in ("sk-one", "sk-two"))
    assert one.tenant != two.tenant and "sk-one" not in one.user
    assert caller(user="ann", secret=None) is None


def test_a_request_that_names_nobody_has_no_user():
    assert caller("acme").user is caller("acme", "alice", " ").user is None


def test_an_owner_is_the_user_whatever_the_request_says():
    assert caller("acme", "alice", "ann", users="owners").user == "team=acme&owner=alice"
    assert caller("acme", None, "ann", users="owners").user is None


def test_an_owner_from_a_header_is_not_trusted():
    one, two = (caller("acme", "alice", secret=s, settings=MAPPED, headers={"x-user": "alice"}) for s in "12")
    assert one.user.endswith("&user=alice") and one.tenant != two.tenant
    assert caller("acme", "alice", users="owners", settings=MAPPED).user is None


def test_two_users_never_share_a_conversation():
    for headers in ({}, {"x-litellm-session-id": "1"}):
        hello = [{"role": "user", "content": "Hello."}]
        assert len({caller(team, None, "ann").conversation(headers, hello) for team in ("acme", "rival")}) == 2


@pytest.mark.parametrize("calls", [False, True])
@pytest.mark.parametrize("write", [provider._chat, provider._responses, provider._anthropic])
def test_a_reply_is_its_text_unless_it_calls_a_tool(write, calls):
    (whole, events), reply = write("id", "Hello there.", ["Hello ", "there."], calls), StreamedReply()
    for event in events:
        reply.add(event)
    assert reply_text(whole) == reply.text == ("" if calls else "Hello there.")


@given(st.lists(st.text()), st.integers(1, 50))
def test_server_sent_events_may_be_cut_anywhere(words, size):
    events, reply = provider._anthropic("id", "", words, False)[1], StreamedReply()
    stream = "".join(f"event: x\r\ndata: {json.dumps(one, ensure_ascii=False)}\r\n\r\n" for one in events).encode()
    for at in range(0, len(stream), size):
        reply.add(stream[at : at + size])
    assert reply.text == "".join(words)


def test_a_stream_that_ends_in_an_error_is_no_reply():
    reply = StreamedReply()
    reply.add(b'data: {"delta": {"text": "Hel"}}\n\ndata: {"type": "error"}\n\n')
    assert reply.text == ""


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "notes: Field required"),
        (
            {"notes": "n.db", "sheduler": "postgresql://ann:swordfish@db"},
            "no setting 'sheduler'. Did you mean 'scheduler'",
        ),
        ({"notes": "n.db", "scheduler": "m.db", "users": "all"}, "users: Input should be 'named' or 'owners'"),
        ("postgresql://ann:swordfish@db", "its settings: Input should be a valid dictionary"),
    ],
)
def test_a_mistake_in_the_config_is_named(given, message):
    with pytest.raises(UserError, match=message) as raised:
        checked(Settings, given, "bearsword")
    assert "swordfish" not in str(raised.value) and raised.value.__context__ is None
