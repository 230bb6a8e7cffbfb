"""A model server on loopback that speaks the OpenAI, Anthropic, Gemini and Ollama formats.

It answers from `script` while that lasts, and then as the mock model would. Like the real services, it refuses a
conversation in which a call lacks its result, or a signature has not come back.

    with Loopback() as server:
        server.script += [Fail(429, retry_after="0"), Say("Hmm."), Call("answer", {"text": "42"})]
        agent = Agent(task="...", **server.settings("anthropic"))
"""

import json
import os
import threading
import time
import zlib
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from bearsword.agents.llm.messages import Request
from bearsword.agents.llm.settings import EXAMPLE_MODEL
from bearsword.agents.mock.model import MockModel
from bearsword.memory.embedders import hashed
from tests.agents.llm.scripts import all_skills

KEY_VARIABLE = "LOOPBACK_KEY"
KEY = "sk-loopback-0123456789abcdef"
SIGNATURE = "c2lnbmVk"
PROMPT_TOKENS, COMPLETION_TOKENS = 1000, 20
MODELS = {
    "openai": ("openai/gpt-4o-mini", "/v1"),
    "anthropic": ("anthropic/claude-haiku-4-5", ""),
    "gemini": (EXAMPLE_MODEL, "/v1beta"),
    "ollama": ("ollama_chat/llama3.2", ""),
}
TOO_LONG = {
    "openai": "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.",
    "anthropic": "prompt is too long: 210000 tokens > 200000 maximum",
    "gemini": "The input token count (1100000) exceeds the maximum number of tokens allowed (1048576).",
    "ollama": "the input length exceeds the context length",
}


@dataclass
class Say:
    """A reply. Each call is a name and its arguments: a dict, or raw text to send as it is."""

    text: str = ""
    calls: tuple = ()
    cut_off: bool = False


def Call(name, arguments):  # noqa: N802 - it reads as one more kind of reply
    return Say(calls=((name, arguments),))


@dataclass
class Fail:
    status: int
    message: str = "Something went wrong."
    retry_after: str | None = None


@dataclass
class Raw:
    """A status and a body, sent as they are."""

    status: int
    body: dict


@dataclass
class Hang:
    seconds: float


class TooLong:
    """The provider's own way of saying that the context has overflowed."""


class Seen(NamedTuple):
    format: str
    body: dict
    request: Request
    """The body in the OpenAI format."""
    key: str


class Loopback:
    def __init__(self, latency=0.0, traits=None):
        self.script = deque()
        self.answer = None
        """If set, it is asked after the script. It takes a `Seen`, and gives a reply or None."""
        self.seen = []
        self.embedded = []
        self.embedding_faults = deque()
        self.refusals = []
        self.key = KEY
        """The key that it takes. With None it takes any."""
        self.latency = latency
        self.most_at_once = 0
        self._at_once = 0
        self._lock = threading.Lock()
        self._mock = MockModel(0, all_skills(traits))
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.loopback = self

    def __enter__(self):
        os.environ[KEY_VARIABLE] = KEY
        threading.Thread(target=self._server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def settings(self, format="openai", **more):
        model, path = MODELS[format]
        address = f"http://127.0.0.1:{self._server.server_port}{path}"
        return {"model": model, "api_base": address, "api_key_env": KEY_VARIABLE, "embedder": "hashed", **more}

    def reply_to(self, seen):
        with self._lock:
            self.seen.append(seen)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
            scripted = self.script.popleft() if self.script else None
        time.sleep(self.latency)
        with self._lock:
            self._at_once -= 1
        if self.key not in (None, seen.key) and seen.format != "ollama":
            return Fail(401, f"Incorrect API key provided: {seen.key}")
        if fault := _fault_in(seen):
            self.refusals.append(fault)
            return Fail(400, fault)
        return scripted or (self.answer and self.answer(seen)) or self._as_the_mock(seen.request)

    def _as_the_mock(self, request):
        number = zlib.crc32("".join(message["content"] or "" for message in request.messages).encode())
        message = self._mock(request, number).message
        calls = [call["function"] for call in message.get("tool_calls", ())]
        return Say(message["content"] or "", tuple((call["name"], json.loads(call["arguments"])) for call in calls))


def _fault_in(seen):
    owed = 0
    for message in seen.request.messages:
        if message["role"] == "tool":
            owed -= 1
        elif owed:
            return "A tool call has no result."
        if owed < 0:
            return "A tool result has no call."
        owed += len(message.get("tool_calls") or ())
        if message.get("tool_calls") and not message.get("signed", True):
            return "A signature is missing."
    return "A tool call has no result." if owed else None


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        loopback, path = self.server.loopback, self.path.partition("?")[0]
        if path.endswith("/embeddings"):
            loopback.embedded += body["input"]
            if loopback.embedding_faults:
                fault = loopback.embedding_faults.popleft()
                return self._send(fault.status, {"error": {"message": fault.message}})
            data = [{"object": "embedding", "index": i, "embedding": v} for i, v in enumerate(_embed(body["input"]))]
            usage = {"prompt_tokens": 10, "total_tokens": 10}
            return self._send(200, {"object": "list", "model": body["model"], "data": data, "usage": usage})
        format = next((name for name, (ending, _, _) in _FORMATS.items() if path.endswith(ending)), None)
        if format is None:
            return self._send(404, {"error": "Not found."})
        _, read, write = _FORMATS[format]
        headers = self.headers
        key = headers["x-api-key"] or headers["x-goog-api-key"] or headers.get("authorization", "")[len("Bearer ") :]
        reply = loopback.reply_to(Seen(format, body, read(body), key))
        if isinstance(reply, Hang):
            time.sleep(reply.seconds)
            reply = Say("Too late.")
        if isinstance(reply, Raw):
            return self._send(reply.status, reply.body)
        if isinstance(reply, TooLong):
            reply = Fail(400, TOO_LONG[format])
        if isinstance(reply, Fail):
            error = reply.message if format == "ollama" else {"message": reply.message, "code": reply.status}
            return self._send(reply.status, {"error": error}, reply.retry_after)
        return self._send(200, write(reply, body, f"id{len(loopback.seen)}"))

    def _send(self, status, payload, retry_after=None):
        data = json.dumps(payload).encode()
        with suppress(OSError):
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(data)))
            if retry_after is not None:
                self.send_header("retry-after", retry_after)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


def _embed(texts):
    return hashed(texts).tolist()


def _raw(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _read_openai(body):
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema") or body.get("format")
    messages = [{"content": None, **message} for message in body["messages"]]
    return Request(messages, [tool["function"] for tool in body.get("tools", ())], "tool_choice" in body, schema)


def _write_openai(reply, body, stem):
    calls = [
        {"id": f"{stem}_{index}", "type": "function", "function": {"name": name, "arguments": _raw(arguments)}}
        for index, (name, arguments) in enumerate(reply.calls)
    ]
    message = {"role": "assistant", "content": reply.text or None, **({"tool_calls": calls} if calls else {})}
    ending = "length" if reply.cut_off else "tool_calls" if calls else "stop"
    return {
        "id": stem,
        "object": "chat.completion",
        "created": 0,
        "model": body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": ending}],
        "usage": {"prompt_tokens": PROMPT_TOKENS, "completion_tokens": COMPLETION_TOKENS, "total_tokens": 1020},
    }


def _write_ollama(reply, body, stem):
    calls = [{"function": {"name": name, "arguments": arguments}} for name, arguments in reply.calls]
    message = {"role": "assistant", "content": reply.text, **({"tool_calls": calls} if calls else {})}
    usage = {"prompt_eval_count": PROMPT_TOKENS, "eval_count": COMPLETION_TOKENS}
    ending = "length" if reply.cut_off else "stop"
    return {"model": body["model"], "message": message, "done": True, "done_reason": ending, **usage}


def _read_responses(body):
    """Only the script can answer in this format."""
    return Request([], body.get("tools", ()))


def _write_responses(reply, body, stem):
    output = [
        {"type": "function_call", "id": stem, "call_id": stem, "name": name, "arguments": _raw(arguments)}
        for name, arguments in reply.calls
    ]
    usage = {"input_tokens": PROMPT_TOKENS, "output_tokens": COMPLETION_TOKENS, "total_tokens": 1020}
    cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}} if reply.cut_off else {}
    head = {"id": stem, "object": "response", "created_at": 0, "model": body["model"], "status": "completed"}
    return {**head, "output": output, "usage": usage, **cut}


def _text(content):
    return content if isinstance(content, str) else "".join(block.get("text", "") for block in content)


def _read_anthropic(body):
    messages = [{"role": "system", "content": _text(body.get("system", ""))}]
    for turn in body["messages"]:
        blocks = [{"type": "text", "text": turn["content"]}] if isinstance(turn["content"], str) else turn["content"]
        if turn["role"] == "assistant":
            calls = [block for block in blocks if block["type"] == "tool_use"]
            signed = any(block.get("signature") == SIGNATURE for block in blocks)
            messages.append({"role": "assistant", "content": _text(blocks), "tool_calls": calls, "signed": signed})
            continue
        for block in blocks:
            is_result = block["type"] == "tool_result"
            content = _text(block["content"]) if is_result else block.get("text", "")
            messages.append({"role": "tool" if is_result else "user", "content": content})
    tools = [{"name": tool["name"], "parameters": tool["input_schema"]} for tool in body.get("tools", ())]
    schema = (body.get("output_format") or body.get("output_config", {}).get("format") or {}).get("schema")
    return Request(messages, tools, "tool_choice" in body, schema)


def _write_anthropic(reply, body, stem):
    blocks = [{"type": "thinking", "thinking": "Let me see.", "signature": SIGNATURE}] if reply.calls else []
    blocks += [{"type": "text", "text": reply.text}] if reply.text else []
    for index, (name, arguments) in enumerate(reply.calls):
        blocks.append({"type": "tool_use", "id": f"toolu_{stem}_{index}", "name": name, "input": arguments})
    usage = {"input_tokens": PROMPT_TOKENS, "output_tokens": COMPLETION_TOKENS}
    stop = "max_tokens" if reply.cut_off else "tool_use" if reply.calls else "end_turn"
    head = {"id": stem, "type": "message", "role": "assistant", "model": body["model"]}
    return {**head, "content": blocks, "stop_reason": stop, "usage": usage}


def _read_gemini(body):
    messages = [{"role": "system", "content": _text(body.get("system_instruction", {}).get("parts", ()))}]
    for turn in body["contents"]:
        parts = turn["parts"]
        if turn.get("role") == "model":
            calls = [part for part in parts if "function_call" in part]
            signed = any(part.get("thoughtSignature") == SIGNATURE for part in parts)
            messages.append({"role": "assistant", "content": _text(parts), "tool_calls": calls, "signed": signed})
            continue
        for part in parts:
            if result := part.get("function_response"):
                messages.append({"role": "tool", "content": str(result["response"].get("content", result["response"]))})
            else:
                messages.append({"role": "user", "content": part.get("text", "")})
    declared = [tool for group in body.get("tools", ()) for tool in group["function_declarations"]]
    tools = [{"name": tool["name"], "parameters": tool.get("parameters", {"type": "object"})} for tool in declared]
    config = body.get("generationConfig", {})
    schema = config.get("response_json_schema") or config.get("response_schema")
    return Request(messages, tools, "toolConfig" in body, schema)


def _write_gemini(reply, body, stem):
    usage = {"promptTokenCount": PROMPT_TOKENS, "candidatesTokenCount": COMPLETION_TOKENS, "totalTokenCount": 1020}
    if any(isinstance(arguments, str) for _, arguments in reply.calls):
        return {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}], "usageMetadata": usage}
    parts = [{"text": reply.text}] if reply.text else []
    parts += [{"functionCall": {"name": n, "args": a}, "thoughtSignature": SIGNATURE} for n, a in reply.calls]
    candidate = {
        "content": {"role": "model", "parts": parts},
        "finishReason": "MAX_TOKENS" if reply.cut_off else "STOP",
    }
    return {"candidates": [candidate], "usageMetadata": usage}


_FORMATS = {
    "openai": ("/chat/completions", _read_openai, _write_openai),
    "responses": ("/responses", _read_responses, _write_responses),
    "anthropic": ("/v1/messages", _read_anthropic, _write_anthropic),
    "gemini": (":generateContent", _read_gemini, _write_gemini),
    "ollama": ("/api/chat", _read_openai, _write_ollama),
}
