"""What one record of a log holds: a conversation, a call to a model, or a message."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from enum import IntEnum
from pathlib import PurePath
from typing import Any

from bearsword.support.errors import UserError
from bearsword.support.json_entries import JsonEntry
from bearsword.tasks.conversation.data.flaws import Flaw
from bearsword.tasks.conversation.data.locomo import from_locomo, is_locomo
from bearsword.tasks.conversation.data.logs import names as usual
from bearsword.tasks.conversation.data.logs.messages import Message, message_of, messages_in
from bearsword.tasks.conversation.data.logs.names import LogNames, key_in, keys, keys_in, label_of, opened, value_in
from bearsword.tasks.conversation.data.logs.otlp import is_otlp, spans_of
from bearsword.tasks.conversation.data.realmem import from_realmem, is_realmem
from bearsword.tasks.conversation.data.records import ASSISTANT, USER

_TRACE, _PARENT = keys("trace_id"), keys("parent_span_id parent_observation_id parent_id parent_run_id")
_WRAPPERS = keys("data conversations observations traces spans rows items results records logs chats sessions")
_POSITION = keys("position sequence seq message_index index turn_index turn_number turn")
_OF_LANGFUSE_TRACES = keys("bookmarked html_path tags release")
_OF_OUR_USERS = keys("user user_id")
_NO_CHATS = ("tool", "retriever", "embedding", "embeddings", "event", "evaluator", "guardrail", "execute_tool")
_AROUND_CALLS = ("span", "chain", "agent")
_OF_AN_EXPORT = re.compile(r"conversations(-\d+)?\.json")


class Shape(IntEnum):
    CONVERSATION = 0
    CALL = 1
    """One request to a model, which may repeat the history, and its reply."""
    ROW = 2
    LINK = 3
    """A span with no messages. It may still name the user and the conversation of its trace."""


@dataclass
class Piece:
    shape: Shape
    where: str
    messages: list[Message]
    rest: dict[str, Any]
    """A conversation's other keys, as in our JSONL."""
    user: str = ""
    conversation: str = ""
    time: str = ""
    trace: str = ""
    is_root: bool = True
    position: str = ""


class Shapes:
    def __init__(self, names: LogNames, flaws: Counter[Flaw]) -> None:
        self._names, self._flaws = names, flaws
        self.found: dict[str, dict[str, None]] = {"user": {}, "conversation": {}, "time": {}}
        """The keys under which each was found."""

    def pieces(self, entry: JsonEntry, source: str) -> Iterator[Piece]:
        data = entry.data
        if "messages" not in data and is_locomo(entry):
            yield self._conversation(from_locomo(entry), "messages", entry.where)
        elif is_realmem(entry):
            yield from (self._conversation(each, "messages", entry.where) for each in from_realmem(entry, self._flaws))
        elif is_otlp(data):
            yield from (self._span(span, entry.where) for span in spans_of(data))
        else:
            yield from self._pieces(data, entry.where, source)

    def _pieces(self, data: dict[str, Any], where: str, source: str) -> Iterator[Piece]:
        if isinstance(data.get("mapping"), dict):
            piece = self._conversation(data | {"messages": self._of_tree(data)}, "messages", where)
        elif (key := _key_of_list(data, usual.MESSAGES)) and not _holds_records(opened(data[key]), key):
            piece = self._conversation(data, key, where)
        elif wrappers := [key for key in keys_in(tuple(data), _WRAPPERS) if _are_objects(data[key])]:
            around = data["trace"] if isinstance(data.get("trace"), dict) else data
            shared = {key: around[key] for key in keys_in(tuple(around), usual.USER + usual.CONVERSATION)}
            for record in (record for key in wrappers for record in data[key]):
                yield from self._pieces(shared | record, where, source)
            return
        else:
            piece = self._other(data, where)
        if not piece.user and not self._names.user and ("mapping" in data or "chat_messages" in data):
            path = PurePath(source)  # An export is one person's.
            piece.user = str(path.parent if _OF_AN_EXPORT.fullmatch(path.name) else path)
        yield piece

    def _conversation(self, data: dict[str, Any], key: str, where: str) -> Piece:
        listed = opened(data[key])
        if "chat_messages" in data and _are_objects(listed) and all(each.get("parent_message_uuid") for each in listed):
            nodes = {str(each.get("uuid")): each for each in listed}
            last = data.get("current_leaf_message_uuid", listed[-1].get("uuid"))
            listed = _branch(nodes, str(last), "parent_message_uuid")
            self._flaws[Flaw.OTHER_BRANCH] += len(nodes) - len(listed)
        messages = [message_of(each, self._names) if isinstance(each, dict) else each for each in listed]
        if (reply := value_in(data, usual.OUTPUT)) and "questions" not in data:
            messages += self._output(reply)
        rest = {name: value for name, value in data.items() if name not in (key, "mapping")}
        piece = self._located(Piece(Shape.CONVERSATION, where, messages, rest), data)
        first = messages[0] if messages and isinstance(messages[0], dict) else {}
        piece.user = piece.user or self._label(first, "user", usual.USER[:1])
        piece.conversation = piece.conversation or str(data.get("uuid", "") if "chat_messages" in data else "")
        return piece

    def _of_tree(self, data: dict[str, Any]) -> list[Any]:
        """ChatGPT keeps every edit and retry. The conversation is the branch that was last on the screen."""
        nodes = {name: node for name, node in data["mapping"].items() if isinstance(node, dict)}
        last = str(data.get("current_node", "")).lower()
        branch = _branch(nodes, last if last in nodes else next(reversed(nodes), ""), "parent")
        messages = [node["message"] for node in branch if isinstance(node.get("message"), dict)]
        self._flaws[Flaw.OTHER_BRANCH] += sum("message" in node for node in nodes.values()) - len(messages)
        shown = list(filter(_is_shown, messages))
        self._flaws[Flaw.NOT_SPOKEN] += len(messages) - len(shown)
        return shown

    def _other(self, data: dict[str, Any], where: str) -> Piece:
        if isinstance(opened(data.get("attributes")), dict | list) and (span := next(spans_of(data), None)):
            return self._span(span, where)
        is_traced = bool(value_in(data, _TRACE) or key_in(data, usual.INPUT[:1]))
        has_role = key_in(data, self._names.roles[:-1]) or not key_in(data, usual.OUTPUT)
        if has_role and isinstance((message := message_of(data, self._names)).get("text", {}), str):
            if "speaker" in message and not (is_traced and key_in(data, self._names.roles) in (None, "type")):
                return self._row(data, message, where)
        elif key_in(data, self._names.roles[:-1]) and key_in(data, usual.CONVERSATION + usual.USER):
            return self._row(data, {"speaker": USER, "text": ""}, where)
        if is_traced or (key_in(data, usual.INPUT) and key_in(data, usual.OUTPUT)) or "input" in data:
            return self._span(data, where)
        misspelt = get_close_matches("messages", data, cutoff=0.8)
        if misspelt and (isinstance(data[misspelt[0]], list) or "messages" in data):
            raise UserError(f"{where}: {misspelt[0]!r} should be the key 'messages', with a list of them.")
        form = '{"messages": [{"role": "user", "content": "..."}, ...]}'
        raise UserError(
            f"{where}: the key 'messages' is missing. A record is a conversation, as in {form}, a call with an `input` "
            f"and an `output`, or a message with a `role` and a `content`. `--role` and `--text` give other "
            f"names for those. This one has {', '.join(list(data)[:12])}."
        )

    def _row(self, data: dict[str, Any], message: Message, where: str) -> Piece:
        message["id"] = value_in(data, keys("message_id id uuid")) or ""
        position = value_in(data, _POSITION) or "0"
        return self._located(Piece(Shape.ROW, where, [message], {}, position=str(position)), data)

    def _span(self, data: dict[str, Any], where: str) -> Piece:
        kind = str(data.get("gen_ai.operation.name") or data.get("type") or data.get("run_type")).lower()
        piece = Piece(Shape.LINK, where, [], {}, is_root=not value_in(data, _PARENT))
        is_trace = key_in(data, _OF_LANGFUSE_TRACES) or ("timestamp" in data and "start_time" not in data)
        piece.trace = str(value_in(data, _TRACE) or (data.get("id", "") if is_trace else ""))
        # A column called `user` holds the user's words only where nothing else does.
        asked = next((key for key in keys_in(tuple(data), usual.INPUT) if data[key]), None)
        if asked == "user" and not ("assistant" in data or "bot" in data):
            asked = None
        if asked and kind not in _NO_CHATS and (piece.is_root or kind not in _AROUND_CALLS):
            inputs = list(messages_in(data[asked], USER, self._names))
            outputs = self._output(value_in(data, usual.OUTPUT))
            # A graph's output is its whole state, with the input.
            repeats = [each.get("text") for each in outputs[: len(inputs)]] == [each.get("text") for each in inputs]
            piece.messages = outputs if repeats and len(outputs) > len(inputs) else inputs + outputs
            piece.shape = Shape.CALL if inputs else Shape.LINK
        return self._located(piece, data if asked != "user" else data | {"user": ""})

    def _output(self, value: Any) -> list[Message]:
        value = opened(value)
        if isinstance(value, list) and all(isinstance(each, dict) and "finish_reason" in each for each in value):
            value = value[:1]  # The rest are other choices.
        return list(messages_in(value, ASSISTANT, self._names))

    def _located(self, piece: Piece, data: dict[str, Any]) -> Piece:
        piece.user = self._label(data, "user", _OF_OUR_USERS if "questions" in data else usual.USER)
        piece.conversation = self._label(data, "conversation", usual.CONVERSATION)
        piece.time = self._label(data, "time", usual.TIME)
        if (
            "date" in data
            and "time" in data
            and not self._names.time
            and re.fullmatch(r"\d+:[\d:. APMapm]+", piece.time)
        ):
            piece.time = f"{data['date']} {piece.time}"
        return piece

    def _label(self, data: dict[str, Any], what: str, names: usual.Keys) -> str:
        value, key = label_of(data, getattr(self._names, what), names)
        if value:
            self.found[what][key] = None
        return value


def _key_of_list(data: dict[str, Any], wanted: usual.Keys) -> str | None:
    return next((key for key in keys_in(tuple(data), wanted) if isinstance(opened(data[key]), list)), None)


def _are_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(each, dict) for each in value)


def _holds_records(listed: list[Any], key: str) -> bool:
    """ShareGPT's `conversations` are messages. Anyone else's are conversations."""
    return key == "conversations" and _are_objects(listed) and bool(key_in(listed[0], (*usual.MESSAGES, "mapping")))


def _branch(nodes: dict[str, Any], last: str, parent: str) -> list[Any]:
    branch: dict[str, Any] = {}
    while last in nodes and last not in branch:
        branch[last] = nodes[last]
        last = str(nodes[last].get(parent, "")).lower()
    return list(branch.values())[::-1]


def _is_shown(message: dict[str, Any]) -> bool:
    metadata = message.get("metadata")
    is_hidden = isinstance(metadata, dict) and metadata.get("is_visually_hidden_from_conversation")
    return not is_hidden and message.get("recipient", "all") == "all"
