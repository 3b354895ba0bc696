"""A model on 127.0.0.1 that says what a test tells it to.

It speaks OpenAI chat completions and Anthropic Messages, plain and streamed, lists models and gives embeddings.
Routes are matched by their ending, so `model.url` and `model.url + "/v1"` both work as a base URL.

    model.say("Hello.", {"action": "skip"})            text, then a dict as JSON text
    model.say(Reply(calls=[("read", {"path": "a"})]))  a tool call
    model.say(Reply(status=429, headers={"Retry-After": "3"}), Reply("{", cut=True), Reply("late", delay=5))
    model.default = lambda request: request.prompt.upper()    when nothing is queued; or any one reply
"""

import contextlib
import json
import re
import threading
import zlib
from collections import deque
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

EMBEDDING_SIZE = 64


@dataclass
class Reply:
    text: str = ""
    think: str = ""
    calls: list = field(default_factory=list)  # (tool name, arguments)
    status: int = 200
    error: str | dict = "scripted failure"  # the message or the whole error object, if the status is not 200
    headers: dict = field(default_factory=dict)
    cut: bool = False  # stopped by the token limit
    ending: str | None = None  # the reason for stopping, in place of the usual one
    delay: float = 0  # seconds before the first byte
    gate: threading.Event | None = None  # held back until this is set
    trickle: float = 0  # seconds of blank lines before the body, as from a provider's queue
    drop: bool = False  # the connection closes half-way through the body
    body: str | bytes | None = None  # sent as it is, in place of a well-formed answer
    usage: tuple[int, int] | None = None  # input and output tokens; by default a quarter of the characters


@dataclass
class Request:
    path: str
    headers: dict  # lower-case names
    body: dict

    @property
    def messages(self):
        return self.body.get("messages", [])

    @property
    def system(self):
        in_messages = [m["content"] for m in self.messages if m["role"] in ("system", "developer")]
        return _text_of([self.body.get("system", ""), *in_messages]).strip()

    @property
    def prompt(self):
        """The text of all messages but the system's, tool calls and results included."""
        return _text_of([m for m in self.messages if m["role"] not in ("system", "developer")])

    @property
    def text(self):
        return f"{self.system}\n{self.prompt}"


class ScriptedModel:
    def __init__(self, default="OK.", models=("scripted",)):
        self.default = default
        self.models = list(models)
        self.embed = embed_words  # text -> vector
        self.requests = []  # of chat and Messages calls
        self.other_requests = []  # for the model list and embeddings
        self.failure = None  # a Reply that the model list and embeddings give instead of their answer
        self.thinks = 0  # tokens spent within the reply's limit before each answer, unless thinking is switched off
        self.context = None  # as Ollama: of a longer prompt it silently reads this many tokens
        self.batch_tokens = None  # as llama.cpp: one longer text fails a whole request for embeddings
        self._queue = deque()
        self._arrived = threading.Condition()
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (_Handler,), {"model": self}))
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def say(self, *replies):
        """Queues a reply for each coming request: a string, a dict or list (as JSON), a Reply or a function."""
        self._queue.extend(replies)

    @property
    def last(self):
        return self.requests[-1]

    def wait_for_requests(self, count, timeout=30):
        with self._arrived:
            assert self._arrived.wait_for(lambda: len(self.requests) >= count, timeout), "the model was not called"

    def close(self):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def _reply_to(self, request):
        with self._arrived:
            self.requests.append(request)
            number = len(self.requests)
            reply = self._queue.popleft() if self._queue else self.default
            self._arrived.notify_all()
        if callable(reply):
            reply = reply(request)
        if isinstance(reply, dict | list):
            reply = json.dumps(reply, ensure_ascii=False)
        return self._with_habits(request, Reply(reply) if isinstance(reply, str) else reply), number

    def _with_habits(self, request, reply):
        body = request.body
        if self.thinks and "thinking" not in body and body.get("reasoning_effort") != "none":
            limit = body.get("max_tokens") or body["max_completion_tokens"]
            reply = replace(reply, think="Hm.") if limit > self.thinks else Reply(think="Hm.", cut=True)
        if self.context and len(request.text) // 4 > self.context:
            reply = replace(reply, usage=(self.context // 2 + 2, 10))
        return reply


def embed_words(text):
    """Texts that share words get similar vectors."""
    vector = [0.0] * EMBEDDING_SIZE
    for word in re.findall(r"[a-z0-9]+|\w", text.lower()):
        vector[zlib.crc32(word.encode()) % EMBEDDING_SIZE] += 1
    return vector


class _Handler(BaseHTTPRequestHandler):
    model: ScriptedModel

    def do_GET(self):
        self.model.other_requests.append(self._request())
        if not self.path.partition("?")[0].endswith("/models"):
            return self._send(Reply(status=404, error="no such route"))
        return self._send(self.model.failure or Reply(), {"data": [{"id": name} for name in self.model.models]})

    def do_POST(self):
        request = self._request()
        route = request.path.partition("?")[0]
        if route.endswith("/embeddings"):
            self.model.other_requests.append(request)
            if self.model.batch_tokens and max(map(len, request.body["input"])) // 4 > self.model.batch_tokens:
                return self._send(Reply(status=500, error="input is too large to process"))
            return self._send(self.model.failure or Reply(), _embeddings(request, self.model.embed))
        if not route.endswith(("/messages", "/chat/completions")):
            return self._send(Reply(status=404, error="no such route"))
        reply, number = self.model._reply_to(request)
        usage = reply.usage or (len(request.text) // 4 + 1, len(reply.text) // 4 + 1)
        calls = [(f"call_{number}_{index}", *call) for index, call in enumerate(reply.calls)]
        plain, streamed = (_message, _message_events) if route.endswith("/messages") else (_chat, _chat_events)
        answer = plain(reply, calls, usage)
        return self._send(reply, "".join(streamed(answer)) if request.body.get("stream") else answer)

    def log_message(self, *arguments):
        pass

    def _request(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        return Request(
            self.path, {name.lower(): value for name, value in self.headers.items()}, json.loads(body or "{}")
        )

    def _send(self, reply, answer=None):
        closing = self.model._closing
        closing.wait(reply.delay)
        while reply.gate and not reply.gate.wait(0.02) and not closing.is_set():
            pass
        if reply.status != 200:
            answer = {"error": {"message": reply.error} if isinstance(reply.error, str) else reply.error}
        is_stream = isinstance(answer, str)
        body = reply.body if reply.body is not None else answer if is_stream else json.dumps(answer)
        body = body.encode() if isinstance(body, str) else body
        blank_lines = round(reply.trickle / 0.05)
        headers = {
            "Content-Type": "text/event-stream" if is_stream else "application/json",
            "Content-Length": len(body) + blank_lines,
            **reply.headers,
        }
        with contextlib.suppress(ConnectionError):  # the client gave up, as some tests want it to
            self.send_response(reply.status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for _ in range(blank_lines):
                self.wfile.write(b"\n")
                closing.wait(0.05)
            self.wfile.write(body[: len(body) // 2] if reply.drop else body)


def _text_of(content):
    if isinstance(content, list):
        return "\n".join(map(_text_of, content))
    if isinstance(content, dict):
        parts = [content[key] for key in ("text", "content", "tool_calls", "function", "arguments") if content.get(key)]
        return _text_of([*parts, *([json.dumps(content["input"], ensure_ascii=False)] if "input" in content else [])])
    return content or ""


def _embeddings(request, embed):
    given = request.body["input"]
    texts = [given] if isinstance(given, str) else given
    tokens = sum(len(text) // 4 + 1 for text in texts)
    return {
        "data": [{"index": index, "embedding": embed(text)} for index, text in enumerate(texts)],
        "usage": {"prompt_tokens": tokens, "total_tokens": tokens},
    }


def _chat(reply, calls, usage):
    message = {"role": "assistant", "content": reply.text}
    if reply.think:
        message["reasoning_content"] = reply.think
    if calls:
        message["tool_calls"] = [
            {
                "index": index,
                "id": id,
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for index, (id, name, arguments) in enumerate(calls)
        ]
    reason = reply.ending or ("length" if reply.cut else "tool_calls" if calls else "stop")
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)},
    }


def _chat_events(answer):
    choice = answer["choices"][0]
    ending = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
    for chunk in (
        {"choices": [{"index": 0, "delta": choice["message"]}]},
        {"choices": [ending], "usage": answer["usage"]},
    ):
        yield f"data: {json.dumps(chunk)}\n\n"
    yield "data: [DONE]\n\n"


def _message(reply, calls, usage):
    content = [{"type": "thinking", "thinking": reply.think, "signature": "signed"}] if reply.think else []
    content += [{"type": "text", "text": reply.text}] if reply.text else []
    content += [{"type": "tool_use", "id": id, "name": name, "input": arguments} for id, name, arguments in calls]
    return {
        "type": "message",
        "role": "assistant",
        "content": content,
        "stop_reason": reply.ending or ("max_tokens" if reply.cut else "tool_use" if calls else "end_turn"),
        "usage": {"input_tokens": usage[0], "output_tokens": usage[1]},
    }


def _message_events(answer):
    def event(kind, **fields):
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"

    yield event("message_start", message={"usage": {"input_tokens": answer["usage"]["input_tokens"]}})
    for index, block in enumerate(answer["content"]):
        if block["type"] == "tool_use":
            start = {**block, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"], ensure_ascii=False)}]
        else:
            start = {"type": block["type"], block["type"]: ""}
            deltas = [{"type": f"{key}_delta", key: value} for key, value in block.items() if key != "type"]
        yield event("content_block_start", index=index, content_block=start)
        for delta in deltas:
            yield event("content_block_delta", index=index, delta=delta)
        yield event("content_block_stop", index=index)
    output = {"output_tokens": answer["usage"]["output_tokens"]}
    yield event("message_delta", delta={"stop_reason": answer["stop_reason"]}, usage=output)
    yield event("message_stop")
