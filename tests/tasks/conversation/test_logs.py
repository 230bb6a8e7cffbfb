"""Logs as they are exported."""

import bz2
import gzip
import io
import json
import lzma
import re
import shutil
import tracemalloc
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword.support import json_entries
from bearsword.support.errors import UserError
from bearsword.tasks.conversation.data import Flaw, LogNames, Logs, files_of, load
from bearsword.tasks.conversation.data.logs.sources import zstd
from bearsword.tasks.conversation.scenario import ConversationScenario
from tests.tasks.conversation import exports
from tests.tasks.conversation.exports import CHATS, Chat, lines, table


def expected(chats=CHATS):
    users = {}
    for chat in sorted(chats, key=lambda chat: chat.start):
        said = [(each["role"], each["content"]) for each in exports.plain(chat.turns)]
        users.setdefault(chat.user, []).append((exports.iso(chat.start)[:10], said))
    return users


def read_path(path, **names):
    flaws = Counter()
    with Logs(files_of(path), LogNames(**names)) as logs:
        users = {
            own[0].user: [(talk.messages[0].time, [(m.speaker, m.text) for m in talk.messages]) for talk in own]
            for owner, _ in logs.owners()
            for own in logs.histories(owner, flaws)
        }
        return users, logs.flaws + flaws, " ".join(logs.account(flaws))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "log"

    def read(content, **names):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_path(path, **names)

    return read


@pytest.mark.parametrize("form", exports.FORMATS)
@pytest.mark.parametrize("saved", [lines, table, lambda records: json.dumps({"data": records}, indent=1)])
def test_every_format_gives_the_same_conversations(read, form, saved):
    records = list(form(CHATS))
    if saved is lines or form is not exports.otlp:
        assert read(saved(records))[0] == expected()
        assert read(saved(records[::-1]))[0] == expected()


@pytest.mark.parametrize("form", exports.FORMATS)
def test_exports_that_overlap_count_once(read, form):
    chats = [chat._replace(turns=list(dict.fromkeys(chat.turns))) for chat in CHATS]
    assert read(lines([*form(chats[:2]), *form(chats)]))[0] == expected(chats)


TURNS = st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("xy")), min_size=1, max_size=6)


@settings(max_examples=40)
@given(st.lists(TURNS, min_size=1, max_size=3), st.sampled_from([0, 1, 2, 99]), st.randoms())
def test_repeated_history_counts_once_in_any_order(read, talks, window, random):
    chats = [Chat("ann", f"c{n}", 1767600000 + 86400 * n, turns) for n, turns in enumerate(talks)]
    records = list(exports.spans(chats, window))
    random.shuffle(records)
    assert read(lines(records))[0] == expected(chats)


def test_a_retry_replaces_its_reply_and_a_dressed_up_prompt_is_one_turn(read):
    def call(*texts):
        said = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
        return {"user": "ann", "session_id": "s", "input": said[:-1], "output": texts[-1]}

    calls = [
        call("a", "x"),
        call("a", "x", "b", "bad"),
        call("a", "x", "b", "y"),
        call("a", "x", "b", "y", "Notes. c", "z"),
    ]
    users, flaws, _ = read(lines([*calls, call("a", "x", "b", "y", "c", "z", "d", "w")]))
    assert [text for _, text in users["ann"][0][1]] == ["a", "x", "b", "y", "Notes. c", "z", "d", "w"]
    assert flaws == {Flaw.REPEATED_HISTORY: 14, Flaw.OTHER_BRANCH: 2}


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zstd.compress])
def test_compressed_files_read_alike_and_damage_is_named(read, pack):
    for content in lines(exports.openai(CHATS)).encode(), table(list(exports.rows(CHATS)), "\t").encode("utf-16"):
        assert read(pack(content))[0] == expected()
        with pytest.raises(UserError, match=r"Cannot read .*log: .*cut short"):
            read(pack(content)[:-20])


@pytest.mark.parametrize("archive", [None, "zip", "gztar"])
def test_a_chatgpt_export_is_one_user_and_its_other_files_are_passed_over(tmp_path, archive):
    chats, folder = [chat for chat in CHATS if chat.user == "ann"], tmp_path / "export"
    folder.mkdir()
    for number, chat in enumerate(chats[::-1]):
        (folder / f"conversations-00{number}.json").write_text(json.dumps(list(exports.chatgpt([chat]))))
    (folder / "user.json").write_text('{"id": "user-1", "email": "ann@example.com"}')
    (folder / "chat.html").write_text("<html>")
    users, flaws, account = read_path(tmp_path / shutil.make_archive(folder, archive, folder) if archive else folder)
    assert list(users.values()) == [expected()["ann"]]
    assert flaws == {Flaw.OTHER_FILE: 1, Flaw.OTHER_BRANCH: 18, Flaw.NOT_SPOKEN: 6}
    assert "the conversation from `conversation_id`, the time from `create_time`" in account


def test_langfuse_observations_take_their_user_from_the_traces_table(tmp_path):
    rows = [row for row in exports.langfuse(CHATS) if row["type"] != "SPAN"]
    traces = [{"id": row["traceId"], "timestamp": row["startTime"], "input": {"page": 1}} for row in rows]
    for trace, row in zip(traces, rows, strict=True):
        trace |= {"user_id": row.pop("userId"), "session_id": row.pop("sessionId")}
    (tmp_path / "observations.csv").write_text(table(rows), "utf-8")
    (tmp_path / "traces.jsonl").write_text(lines(traces), "utf-8")
    assert read_path(tmp_path)[0] == expected()


def test_a_table_as_a_spreadsheet_saves_it(read):
    rows = [row | {"User ID": "bot"} if row["role"] == "assistant" else row for row in exports.rows(CHATS)]
    assert read("\ufeffChats of January\r\n\r\n" + table(rows, ";") + ";;;;\r\n")[0] == expected()


def test_other_names_are_options(read):
    rows = [
        {
            "meta": {"who": {"no": user}},
            "ticket": talk,
            "at": time,
            "side": role.replace("assistant", "Aria"),
            "said": text,
        }
        for user, talk, time, role, text in map(dict.values, exports.rows(CHATS))
    ]
    names = {"user": "meta.who.no", "conversation": "Ticket", "time": "at", "role": "side", "text": "said"}
    assert read(table(rows), **names, assistant="aria")[0] == expected()
    assert read(lines(rows), **names)[1] == {Flaw.UNKNOWN_ROLE: 7}
    with pytest.raises(UserError, match="No record has the key 'client', which was given for the user"):
        read(lines(exports.openai(CHATS)), user="client")
    with pytest.raises(UserError, match=r"no line names a column of text.*--text"):
        read(table(rows))


def test_an_endless_thread_is_parted_by_silence(read):
    rows = table([row | {"Conversation ID": row["User ID"]} for row in exports.rows(CHATS)])
    assert len(read(rows)[0]["ann"]) == 1 and read(rows, conversation="none")[0] == expected()


def test_a_quote_that_is_left_open_swallows_no_row(read):
    with pytest.raises(UserError, match=r"line 2: .*Close each quote"):
        read(table(list(exports.rows(CHATS))).replace("Which", '"Which'))


def test_nameless_users_are_not_one_user(read):
    records = [
        each | {"user_id": name}
        for each, name in zip(exports.openai(CHATS), ("anonymous", "", "anonymous"), strict=True)
    ]
    assert [len(own) for own in read(lines(records))[0].values()] == [1, 1, 1]


def test_a_date_is_read_one_way_or_refused(read):
    def days(*times, **names):
        records = [{"user": "ann", "date": time, "messages": [{"text": time}]} for time in times]
        return [day for day, _ in read(lines(records), **names)[0]["ann"]]

    assert days("01/02/2026 09:00", "13/01/2026 09:00") == ["2026-01-13", "2026-02-01"]
    assert days("01/02/26", "1/13/26") == ["2026-01-02", "2026-01-13"]
    assert days("01.02.2026", "May 3, 2025") == ["2025-05-03", "2026-02-01"]
    assert days("01/02/2026", time_format="%d/%m/%Y") == ["2026-02-01"]
    for times in ("01/02/2026", "03/04/2026"), ("13/02/2026", "02/13/2026"):
        with pytest.raises(UserError, match=r"log, line \d: .*day or the month first.*--time-format"):
            days(*times)


def test_a_few_broken_records_are_skipped_and_many_are_refused(read):
    good = lines(exports.rows(CHATS)).splitlines(keepends=True)
    users, flaws, account = read("".join([*good[:3], '{"role": "user", "content": "a secr\n', *good[3:]]))
    assert (users, flaws) == (expected(), {Flaw.UNREADABLE: 1})
    assert account.endswith("log, line 4.") and "secr" not in account
    with pytest.raises(UserError, match=r"line 15: the key 'messages' is missing.*This one has level.*5 of 19"):
        read("".join(good) + '{"level": "info"}\n' * 5)


@pytest.mark.parametrize(
    ("content", "cause"), [(b"PAR1....", "Parquet"), (b"role,content\nuser,\xe9\n", "line 2: not UTF-8")]
)
def test_what_cannot_be_read_says_what_to_do(read, content, cause):
    with pytest.raises(UserError, match=cause):
        read(content)


KEYS = "messages role content mapping parent message input output parts type attributes data user time chat_messages"
JSON = st.recursive(
    st.sampled_from(["user", "assistant", "text", "", None, 1, True, "[{}]", "\ud83d"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
    max_leaves=12,
)


@settings(max_examples=100)
@given(st.dictionaries(st.sampled_from([*KEYS.split(), "resourceSpans", "traceId", "evidence"]), JSON, max_size=4))
def test_any_record_is_read_or_refused(read, record):
    try:
        users = read(json.dumps(record))[0]
    except UserError as error:
        assert "log" in str(error)
    else:
        assert all(text.encode() for own in users.values() for _, said in own for _, text in said)


@settings(max_examples=25)
@given(st.integers(1, 40), st.sampled_from([None, 1]), st.booleans())
def test_where_a_chunk_ends_changes_nothing(chunk, indent, as_list):
    records = [{"a": "é\\" * n, "b": [True, None, 1.5e10]} for n in range(12)]
    text = json.dumps(records, indent=indent) if as_list else "# a comment that is long\n" + lines(records) + '{"a" 1}'

    def entries():
        return [str(entry) for entry in json_entries.streamed_entries(io.StringIO(text), "file")]

    whole = entries()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_entries, "CHUNK", chunk)
        assert entries() == whole and len(whole) == 13 - as_list


def test_memory_does_not_grow_with_the_log(tmp_path, monkeypatch):
    monkeypatch.setattr(json_entries, "CHUNK", 10_000)
    chats = [Chat(f"u{n % 50}", f"c{n}", 1767600000 + n, [(f"{n} " * 3000, "OK.")]) for n in range(500)]
    (path := tmp_path / "log.json").write_text(json.dumps(list(exports.sharegpt(chats))))
    tracemalloc.start()
    with Logs([path], LogNames()) as logs:
        count = sum(len(own) for owner, _ in logs.owners() for own in logs.histories(owner, Counter()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 500 and peak < path.stat().st_size / 5


def test_a_sweep_takes_the_same_formats(tmp_path):
    rows = [row | {"id": f"m{number}"} for number, row in enumerate(exports.rows(CHATS))]
    rows[10]["evidence"] = "m1"
    (path := tmp_path / "chats.csv.gz").write_bytes(gzip.compress(table(rows[::-1]).encode()))
    dataset = load(path)
    assert dataset.summary == "3 conversations of 2 users: 7 turns, 1 with evidence."
    assert [(m.text, m.evidence) for talk in dataset.conversations for m in talk.messages if m.evidence] == [
        ("Order them.", (1,))
    ]
    path.write_text(table(rows).replace("User ID", "client"), "utf-8")
    keys = {"data": path, "names": {"user": "client"}}
    assert ConversationScenario.of(keys).notice == dataset.summary
    path.write_text(lines(exports.otlp(CHATS)), "utf-8")
    with pytest.raises(UserError, match=re.escape("3 conversations of 2 users: 7 turns") + ".*bearsword audit"):
        load(path)
