"""A model on loopback that follows a script, in the wire formats of Anthropic, OpenAI and Google."""

import itertools
import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100

_numbers = itertools.count()


@dataclass
class Say:
    text: str


@dataclass
class Drawl(Say):
    """A reply whose events are spread over some time."""

    seconds: float


@dataclass
class Answer:
    """A structured reply: by the program's tool for that where it offers one, and else as text."""

    value: dict


@dataclass
class Write:
    path: str
    content: str


@dataclass
class Read:
    path: str


@dataclass
class Shell:
    command: str


@dataclass
class Refuse:
    """An HTTP error. It stays at the head of the script for as long as `holds()` is true."""

    status: int
    message: str = "refused"
    code: str = "error"
    headers: dict = field(default_factory=dict)
    holds: object = lambda: True
    more: dict = field(default_factory=dict)


class Hang:
    pass


@dataclass
class Drop:
    """A connection that breaks in the middle of a reply, for as long as `holds()` is true."""

    holds: object = lambda: True


class ModelServer(ThreadingHTTPServer):
    """Takes a step from `script` for each request. When that is empty, `plan(prompt)` refills it."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = deque()
        self.plan = lambda prompt: [Say("The script has run out.")]
        self.requests = []
        self.hanging = threading.Event()
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def next_step(self, prompt):
        while self.script and isinstance(self.script[0], Refuse | Drop):
            if self.script[0].holds():
                return self.script[0]
            self.script.popleft()
        if not self.script:
            try:
                self.script.extend(self.plan(prompt))
            except Exception as error:
                # A dropped connection would be waited out, and a refused login stops the build at once.
                return Refuse(401, f"the test's plan raised {error!r}")
        return self.script.popleft()

    def heard(self, text):
        """Whether the latest request held `text`."""
        return json.dumps(text)[1:-1] in json.dumps(self.requests[-1])

    def handle_error(self, request, client_address):
        """Programs are killed in mid-request on purpose."""


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        wire = next(wire for ending, wire in _WIRES.items() if ending in self.path)
        if wire is not _openai_responses and not body.get("tools"):
            # A title, or a summary of the conversation.
            step = self.server.script[0] if self._is_refusing() else Say("An aside.")
        else:
            self.server.requests.append(body)
            step = self.server.next_step(_last_prompt(body))
        if isinstance(step, Answer):
            has_tool = any(tool.get("name") == "StructuredOutput" for tool in body.get("tools", []))
            step = step if has_tool else Say(json.dumps(step.value))
        if isinstance(step, Hang):
            self.server.hanging.set()
            self.server.closing.wait(120)
        elif isinstance(step, Drop):
            events = "".join(map(_event, wire(Say("Half of a reply."), body)))
            self._send(200, "text/event-stream", events[: len(events) // 2], {"content-length": len(events)})
        elif isinstance(step, Drawl):
            events = list(map(_event, wire(step, body)))
            self._send(200, "text/event-stream", "", {"content-length": len("".join(events))})
            for event in events:
                self.server.closing.wait(step.seconds / len(events))
                self.wfile.write(event.encode())
        elif isinstance(step, Refuse):
            error = {"type": step.code, "code": step.code, "message": step.message, **step.more}
            error |= {"code": step.status, "status": step.code} if wire is _google else {}
            self._send(step.status, "application/json", json.dumps({"type": "error", "error": error}), step.headers)
        else:
            self._send(200, "text/event-stream", "".join(map(_event, wire(step, body))), {})

    def _is_refusing(self):
        head = self.server.script and self.server.script[0]
        return isinstance(head, Refuse) and head.holds()

    def _send(self, status, kind, text, headers):
        self.send_response(status)
        for name, value in {"content-type": kind, "content-length": len(text.encode()), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())


def _last_prompt(body):
    messages = body.get("messages") or body.get("input") or body["contents"]
    last = [message for message in messages if message.get("role") == "user"][-1]
    parts = last.get("content") or last.get("parts", "")
    return parts if isinstance(parts, str) else "\n".join(part.get("text", "") for part in parts)


def _event(data):
    if isinstance(data, str):
        return f"data: {data}\n\n"
    return (f"event: {data['type']}\n" if "type" in data else "") + f"data: {json.dumps(data)}\n\n"


def _anthropic(step, body):
    match step:
        case Say(text):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
        case Write(path, content):
            name, given = "Write", {"file_path": path, "content": content}
        case Read(path):
            name, given = "Read", {"file_path": path}
        case Shell(command):
            name, given = "Bash", {"command": command}
        case Answer(value):
            name, given = "StructuredOutput", value
    if not isinstance(step, Say):
        block = {"type": "tool_use", "id": f"toolu_{next(_numbers)}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(given)}
    message = {"id": f"msg_{next(_numbers)}", "type": "message", "role": "assistant", "model": body["model"]}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 1}
    stop = {"stop_reason": "end_turn" if isinstance(step, Say) else "tool_use"}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": OUTPUT_TOKENS}}
    yield {"type": "message_stop"}


def _openai_responses(step, body):
    match step:
        case Say(text):
            content = [{"type": "output_text", "text": text}]
            item = {"type": "message", "role": "assistant", "id": f"msg_{next(_numbers)}", "content": content}
        case Write(path, content):
            lines = "".join(f"+{line}\n" for line in content.splitlines())
            command = f"apply_patch <<'END'\n*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\nEND"
        case Read(path):
            command = f"cat {path}"
        case Shell(command):
            pass
    if not isinstance(step, Say):
        item = {"type": "function_call", "call_id": f"call_{next(_numbers)}", "name": "exec_command"}
        item["arguments"] = json.dumps({"cmd": command})
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{next(_numbers)}", "usage": usage}}


def _openai_chat(step, body):
    match step:
        case Say(text):
            delta = {"content": text}
        case Write(path, content):
            name, given = "write", {"filePath": path, "content": content}
        case Read(path):
            name, given = "read", {"filePath": path}
        case Shell(command):
            name, given = "bash", {"command": command, "description": "A command"}
    if not isinstance(step, Say):
        function = {"name": name, "arguments": json.dumps(given)}
        delta = {"tool_calls": [{"index": 0, "id": f"call_{next(_numbers)}", "type": "function", "function": function}]}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
    reason = "stop" if isinstance(step, Say) else "tool_calls"
    yield {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}
    yield "[DONE]"


def _google(step, body):
    match step:
        case Say(text):
            part = {"text": text}
        case Write(path, content):
            part = {"functionCall": {"name": "write_file", "args": {"file_path": path, "content": content}}}
        case Read(path):
            part = {"functionCall": {"name": "read_file", "args": {"file_path": path}}}
        case Shell(command):
            part = {"functionCall": {"name": "run_shell_command", "args": {"command": command}}}
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    usage["totalTokenCount"] = INPUT_TOKENS + OUTPUT_TOKENS
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    yield {"candidates": [candidate], "usageMetadata": usage}


_WIRES = {
    "/messages": _anthropic,
    "/responses": _openai_responses,
    "/chat/completions": _openai_chat,
    ":streamGenerateContent": _google,
}
