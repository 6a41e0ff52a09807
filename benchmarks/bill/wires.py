"""What a request holds and how a reply is sent, for Claude Code and for Codex."""

import json
import re
import uuid
from collections.abc import Iterator
from itertools import groupby, takewhile
from typing import Any

from benchmarks.bill.caches import Block, Lookup, Tokens, at_breakpoints, by_longest_prefix
from benchmarks.bill.coder import Edit, Read, Run, Say, Step, Verdict, Write

Json = dict[str, Any]


def _new_id(kind: str) -> str:
    return f"{kind}_{uuid.uuid4().hex[:24]}"


def text_of(value: object) -> str:
    """What the model reads of a part of a request, without the envelope."""
    if isinstance(value, list):
        return "\n".join(map(text_of, value))
    if not isinstance(value, dict):
        return str(value)
    if "input_schema" in value or "parameters" in value:
        return json.dumps({key: each for key, each in value.items() if key != "cache_control"})
    if "arguments" in value:
        value = value | {"arguments": json.loads(value["arguments"])}
    envelope = ("type", "id", "call_id", "tool_use_id", "cache_control", "is_error", "role", "status")
    return "\n".join(text_of(each) for key, each in value.items() if key not in envelope)


class Messages:
    """A request to Anthropic's Messages API."""

    def __init__(self, body: Json) -> None:
        self._body = body
        # The first block of the system prompt is a header for the provider, and no part of the prompt.
        system = [block for block in body["system"] if not block["text"].startswith("x-anthropic-billing-header")]
        self._head = [*body.get("tools", []), *system]
        self._parts = [
            (message["role"], block)
            for message in body["messages"]
            for block in ([{"text": message["content"]}] if isinstance(message["content"], str) else message["content"])
        ]
        news = list(takewhile(lambda part: part[0] != "assistant", reversed(self._parts)))[::-1]
        results = [block for _, block in news if block.get("type") == "tool_result"]
        self.is_first = len(news) == len(self._parts)
        self.prompt = text_of([block for role, block in news if role == "user" and "text" in block])
        self.answered = [block["tool_use_id"] for block in results]
        self.failure = text_of([block for block in results if block.get("is_error")])
        self.context = text_of([*self._head, *(block for _, block in self._parts)])

    def look_up(self, cache: set[int]) -> Lookup:
        blocks = [Block(text_of(block), "cache_control" in block) for block in self._head]
        # The calls of one reply count as one block in the look-back, and so do their results.
        for _, run in groupby(
            (block for _, block in self._parts),
            lambda block: block["type"] if block.get("type", "").startswith("tool_") else id(block),
        ):
            together = list(run)
            blocks.append(Block(text_of(together), any("cache_control" in block for block in together)))
        scope = [self._body.get(name) for name in ("model", "thinking", "tool_choice", "output_config")]
        return at_breakpoints(cache, json.dumps(scope), blocks)

    def item(self, step: Step) -> Json:
        folder = re.findall(r"Primary working directory: (\S+)", self.context)[-1]
        match step:
            case Read(path):
                name, given = "Read", {"file_path": f"{folder}/{path}"}
            case Write(path, text):
                name, given = "Write", {"file_path": f"{folder}/{path}", "content": text}
            case Edit(path, old, new):
                name, given = "Edit", {"file_path": f"{folder}/{path}", "old_string": old, "new_string": new}
            case Run(command):
                name, given = "Bash", {"command": command}
            case Verdict(value) if any(tool.get("name") == "StructuredOutput" for tool in self._head):
                name, given = "StructuredOutput", value
            case Verdict(value):
                return {"type": "text", "text": json.dumps(value)}
            case Say(text):
                return {"type": "text", "text": text}
        return {"type": "tool_use", "id": _new_id("toolu"), "name": name, "input": given}

    def call_id(self, item: Json) -> str | None:
        return item.get("id")

    def events(self, items: list[Json], tokens: Tokens) -> Iterator[Json]:
        usage = {"input_tokens": tokens.uncached, "output_tokens": 1}
        usage |= {"cache_creation_input_tokens": tokens.written, "cache_read_input_tokens": tokens.read}
        message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "model": self._body["model"]}
        yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
        for index, item in enumerate(items):
            if item["type"] == "text":
                empty, delta = {"text": ""}, {"type": "text_delta", "text": item["text"]}
            else:
                empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(item["input"])}
            yield {"type": "content_block_start", "index": index, "content_block": item | empty}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        stop = {"stop_reason": "tool_use" if self.call_id(items[-1]) else "end_turn"}
        yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": tokens.output}}
        yield {"type": "message_stop"}


class Responses:
    """A request to OpenAI's Responses API."""

    def __init__(self, body: Json) -> None:
        self._body = body
        items = body["input"]
        news = list(takewhile(lambda item: not self._is_the_models(item), reversed(items)))[::-1]
        results = [item for item in news if item["type"] == "function_call_output"]
        self.is_first = len(news) == len(items)
        self.prompt = text_of([item for item in news if item.get("role") == "user"])
        self.answered = [item["call_id"] for item in results]
        succeeded = re.compile(r"^(Process exited with code|Exit code:) 0$", re.MULTILINE)
        self.failure = text_of([item for item in results if not succeeded.search(text_of(item))])
        schema = body.get("text", {}).get("format")
        head = [body.get("tools", []), json.dumps(schema) if schema else "", body.get("instructions", "")]
        self._blocks = [Block(text_of(each)) for each in (*head, *items)]
        self.context = "\n".join(block.text for block in self._blocks)

    @staticmethod
    def _is_the_models(item: Json) -> bool:
        return item["type"] == "function_call" or item.get("role") == "assistant"

    def look_up(self, cache: set[int]) -> Lookup:
        """The key decides which machine is asked, and so which cache."""
        return by_longest_prefix(cache, f"{self._body['model']} {self._body.get('prompt_cache_key')}", self._blocks)

    def item(self, step: Step) -> Json:
        match step:
            case Read(path):
                command = f"cat {path}"
            case Write(path, text):
                command = self._patch(f"Add File: {path}", *(f"+{line}" for line in text.splitlines()))
            case Edit(path, old, new):
                command = self._patch(f"Update File: {path}", "@@", f"-{old}", f"+{new}")
            case Run(command):
                pass
            case Verdict(value):
                return self.item(Say(json.dumps(value)))
            case Say(text):
                content = [{"type": "output_text", "text": text}]
                return {"type": "message", "role": "assistant", "id": _new_id("msg"), "content": content}
        call = {"type": "function_call", "call_id": _new_id("call")}
        return call | {"name": "exec_command", "arguments": json.dumps({"cmd": command})}

    @staticmethod
    def _patch(action: str, *lines: str) -> str:
        return "\n".join(["apply_patch <<'END'", "*** Begin Patch", f"*** {action}", *lines, "*** End Patch", "END"])

    def call_id(self, item: Json) -> str | None:
        return item.get("call_id")

    def events(self, items: list[Json], tokens: Tokens) -> Iterator[Json]:
        given = tokens.uncached + tokens.read
        usage = {"input_tokens": given, "output_tokens": tokens.output, "total_tokens": given + tokens.output}
        for item in items:
            yield {"type": "response.output_item.done", "item": item}
        details = {"input_tokens_details": {"cached_tokens": tokens.read}}
        yield {"type": "response.completed", "response": {"id": _new_id("resp"), "usage": usage | details}}
