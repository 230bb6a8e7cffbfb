"""The same conversations as each product exports them, with the clutter that it adds."""

import csv
import io
import json
from datetime import UTC, datetime
from typing import NamedTuple


class Chat(NamedTuple):
    user: str
    id: str
    start: int
    turns: list


CHATS = [
    Chat(
        "ann", "c1", 1767600000, [("Which tyres?", "Winter ones."), ("Yes", "OK."), ("Yes", "OK."), ("Größe?", "185")]
    ),
    Chat("bo", "c2", 1767690000, [('Say "hi", then;\nstop.', "Hi.")]),
    Chat("ann", "c3", 1769000000, [("Order them.", "Ordered winter tyres."), ("出口", "Thanks.")]),
]
SYSTEM = "You are helpful."


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def lines(records):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records)


def table(records, delimiter=","):
    file = io.StringIO()
    writer = csv.DictWriter(file, dict.fromkeys(key for each in records for key in each), delimiter=delimiter)
    writer.writeheader()
    for each in records:
        writer.writerow(
            {key: json.dumps(cell) if isinstance(cell, dict | list) else cell for key, cell in each.items()}
        )
    return file.getvalue()


def plain(turns):
    return [
        {"role": role, "content": text}
        for turn in turns
        for role, text in zip(("user", "assistant"), turn, strict=True)
    ]


def calls(chats, window=99):
    """Each turn, with the history that its request repeats."""
    for chat in chats:
        for number, (asked, reply) in enumerate(chat.turns):
            history = plain(chat.turns[max(number - window, 0) : number])
            request = [{"role": "system", "content": SYSTEM}, *history, {"role": "user", "content": asked}]
            yield chat, f"{chat.id}-{number}", chat.start + 60 * number, request, reply


def openai(chats):
    call = {"role": "assistant", "content": None, "tool_calls": [{"id": "t", "function": {"name": "look"}}]}
    clutter = [call, {"role": "tool", "content": "a result"}]
    for chat in chats:
        first, *rest = plain(chat.turns)
        messages = [{"role": "developer", "content": SYSTEM}, first, *clutter, *rest]
        yield {"user_id": chat.user, "created": chat.start, "messages": messages}


def anthropic(chats):
    use = {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "tool_use", "input": {}}]}
    result = {"role": "user", "content": [{"type": "tool_result", "content": [{"type": "text", "text": "a result"}]}]}
    for chat in chats:
        first, *rest = [each | {"content": [{"type": "text", "text": each["content"]}]} for each in plain(chat.turns)]
        messages = [first, use, result, *rest]
        yield {"system": SYSTEM, "metadata": {"user_id": chat.user}, "timestamp": iso(chat.start), "messages": messages}


def requests(chats):
    """A gateway's log. Nothing names the conversation."""
    for chat, name, time, request, reply in calls(chats):
        choices = [{"message": {"role": "assistant", "content": text}} for text in (reply, "Another choice.")]
        body = {"user": chat.user, "messages": request}
        yield {"id": name, "ts": time * 1000, "request": body, "response": {"choices": choices}}


def sharegpt(chats):
    for chat in chats:
        said = [
            {"from": role, "value": text}
            for turn in chat.turns
            for role, text in zip(("human", "gpt"), turn, strict=True)
        ]
        yield {"id": chat.id, "userId": chat.user, "date": iso(chat.start), "conversations": said}


def chatgpt(chats):
    for chat in chats:
        mapping, last = {"Root": {"message": None, "parent": None}}, "Root"
        hidden = {"metadata": {"is_visually_hidden_from_conversation": True}}
        clutter = [("user", "About me.", hidden), ("assistant", "print(1)", {"recipient": "python"}), ("tool", "1", {})]
        for role, text, keys in [*clutter, *((each["role"], each["content"], {}) for each in plain(chat.turns))]:
            parent, last = last, f"Node{len(mapping)}"
            for name, words in (last, text), (f"{last}-retried", "An abandoned branch."):
                content = {"content_type": "multimodal_text", "parts": [{"content_type": "image_asset_pointer"}, words]}
                mapping[name] = {"parent": parent, "message": {"author": {"role": role}, "content": content, **keys}}
        yield {"create_time": chat.start + 0.5, "mapping": mapping, "current_node": last, "conversation_id": chat.id}


def claude(chats):
    for chat in chats:
        messages = [
            {
                "uuid": f"m{number}",
                "parent_message_uuid": f"m{number - 1}",
                "sender": each["role"].replace("user", "human"),
                "text": f"Thinking. {each['content']}",
                "content": [{"type": "thinking", "thinking": "Thinking."}, {"type": "text", "text": each["content"]}],
            }
            for number, each in enumerate(plain(chat.turns))
        ]
        messages.insert(1, messages[1] | {"uuid": "retried", "content": [{"type": "text", "text": "Abandoned."}]})
        yield {
            "uuid": chat.id,
            "created_at": iso(chat.start),
            "account": {"uuid": chat.user},
            "chat_messages": messages,
        }


def _parts(messages):
    return [{"role": each["role"], "parts": [{"type": "text", "content": each["content"]}]} for each in messages]


def spans(chats, window=99):
    """As the SDK's console exporter writes them."""
    for chat, trace, time, request, reply in calls(chats, window):
        attributes = {
            "user.id": chat.user,
            "gen_ai.conversation.id": chat.id,
            "gen_ai.input.messages": json.dumps(_parts(request)),
            "gen_ai.output.messages": _parts([{"role": "assistant", "content": reply}]),
        }
        yield {"context": {"trace_id": trace}, "parent_id": None, "start_time": iso(time), "attributes": attributes}


def _any_value(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": [{"key": key, "value": _any_value(each)} for key, each in value.items()]}}
    return (
        {"arrayValue": {"values": list(map(_any_value, value))}} if isinstance(value, list) else {"stringValue": value}
    )


def otlp(chats):
    """Only the root span names the user. Its children are a guard, a tool's round and the reply."""
    for chat, trace, time, request, reply in calls(chats):
        asks_a_tool = [{"role": "assistant", "parts": [{"type": "tool_call", "name": "look"}]}]
        result = [{"role": "user", "parts": [{"type": "tool_call_response", "response": "a result"}]}]
        exchanges = [
            (_parts([{"role": "user", "content": f"Is this safe? {request[-1]['content']}"}]), "Safe."),
            (_parts(request), asks_a_tool),
            (_parts(request) + asks_a_tool + result, _parts([{"role": "assistant", "content": reply}])),
        ]
        children = [{"gen_ai.input.messages": asked, "gen_ai.output.messages": answer} for asked, answer in exchanges]
        listed = [
            {
                "traceId": trace,
                "parentSpanId": "root" * bool(number),
                "startTimeUnixNano": str((time + number) * 10**9),
                "attributes": _any_value(attributes)["kvlistValue"]["values"],
            }
            for number, attributes in enumerate(
                [{"enduser.id": chat.user, "app.metadata.sessionId": chat.id}, *children]
            )
        ]
        yield {"resourceSpans": [{"scopeSpans": [{"spans": listed[::-1]}]}]}


def langfuse(chats):
    for chat, trace, time, request, reply in calls(chats):
        shared = {"traceId": trace, "userId": chat.user, "sessionId": chat.id, "startTime": iso(time)}
        inner = shared | {"parentObservationId": "root"}
        yield inner | {"type": "RETRIEVER", "input": "a query", "output": "a document"}
        yield inner | {
            "type": "GENERATION",
            "input": json.dumps(request),
            "output": {"role": "assistant", "content": reply},
        }
        yield shared | {"type": "SPAN", "input": {"question": request[-1]["content"]}, "output": reply}


def rows(chats):
    for chat in chats:
        for number, each in enumerate(plain(chat.turns)):
            time = iso(chat.start + 60 * (number // 2))
            yield {"User ID": chat.user, "Conversation ID": chat.id, "Created At": time, **each}


def exchanges(chats):
    """A turn on each row, and only silence between conversations."""
    for chat, _, time, request, reply in calls(chats):
        yield {"customer_id": chat.user, "timestamp": time, "prompt": request[-1]["content"], "response": reply}


FORMATS = (openai, anthropic, requests, sharegpt, claude, spans, otlp, langfuse, rows, exchanges)
