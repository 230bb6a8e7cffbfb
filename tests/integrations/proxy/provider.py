"""A model server on loopback for the proxy to call. It speaks three formats, whole or streamed.

What it does depends on the model's name. `down` always fails, and `flaky` fails every other call. Given tools, it calls
one, unless the prompt has its result. Otherwise it repeats the notes that it was shown.
"""

import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

TOOL_RESULT = "Eleven degrees."
USAGE = {"input_tokens": 9, "output_tokens": 3, "total_tokens": 12}
_numbers = count()


def notes_in(body):
    return [note.partition("user: ")[2] for note in re.findall(r"<note>(.*?)</note>", json.dumps(body))]


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.seen, self.flakes, self.url = [], count(), f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.seen.append(body)
        if body["model"] == "down" or (body["model"] == "flaky" and next(self.server.flakes) % 2 == 0):
            return self._send(500, "application/json", json.dumps({"error": {"message": "It is down."}}))
        calls = bool(body.get("tools")) and TOOL_RESULT not in json.dumps(body)
        text = "Let me look." if calls else " ".join(["Noted.", *notes_in(body)])
        write = {"completions": _chat, "responses": _responses, "messages": _anthropic}[self.path.rpartition("/")[2]]
        whole, events = write(f"id{next(_numbers)}", text, re.findall(r"\S+ ?", text), calls)
        if not body.get("stream"):
            return self._send(200, "application/json", json.dumps(whole))
        lines = (f"event: {one['type']}\n" if "type" in one else "" for one in events)
        frames = [f"{line}data: {json.dumps(one)}\n\n" for line, one in zip(lines, events, strict=True)]
        return self._send(200, "text/event-stream", "".join(frames) + "data: [DONE]\n\n" * (write is _chat))

    def _send(self, status, kind, text):
        with suppress(OSError):
            self.send_response(status)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _chat(id, text, words, calls):
    call = {"index": 0, "id": "call_1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
    more, ending = ({"tool_calls": [call]}, "tool_calls") if calls else ({}, "stop")
    head = {"id": id, "created": 0, "model": "m"}
    choice = {"index": 0, "message": {"role": "assistant", "content": text, **more}, "finish_reason": ending}
    deltas = [{"delta": {"role": "assistant", "content": word}} for word in words]
    deltas += [{"delta": more}, {"delta": {}, "finish_reason": ending}]
    usage = {"prompt_tokens": 9, "completion_tokens": 3, "total_tokens": 12}
    whole = {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
    return whole, [{**head, "object": "chat.completion.chunk", "choices": [{"index": 0, **one}]} for one in deltas]


def _responses(id, text, words, calls):
    part = {"type": "output_text", "text": text, "annotations": []}
    output = [{"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [part]}]
    output += [
        {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "weather", "arguments": "{}"}
    ] * calls
    whole = {"id": id, "object": "response", "created_at": 0, "model": "m", "status": "completed", "output": output}
    whole["usage"], place = USAGE, {"item_id": "msg_1", "output_index": 0, "content_index": 0}
    return whole, [
        {"type": "response.created", "response": {**whole, "status": "in_progress", "output": []}},
        *({"type": "response.output_text.delta", "delta": word, **place} for word in words),
        *({"type": "response.output_item.done", "output_index": at, "item": one} for at, one in enumerate(output)),
        {"type": "response.completed", "response": whole},
    ]


def _anthropic(id, text, words, calls):
    tools = [{"type": "tool_use", "id": "call_1", "name": "weather", "input": {}}] * calls
    ending = {"stop_reason": "tool_use" if calls else "end_turn"}
    head = {"id": id, "type": "message", "role": "assistant", "model": "m", "usage": USAGE}
    deltas = [{"type": "text_delta", "text": word} for word in words]
    return {**head, "content": [{"type": "text", "text": text}, *tools], **ending}, [
        {"type": "message_start", "message": {**head, "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        *({"type": "content_block_start", "index": 1, "content_block": tool} for tool in tools),
        *({"type": "content_block_stop", "index": 1} for _ in tools),
        {"type": "message_delta", "delta": ending, "usage": USAGE},
        {"type": "message_stop"},
    ]
