"""OpenAI's Codex, as `codex exec`."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

from dodo_flow.agents.adapter import Adapter, Invocation, Json, tool_line
from dodo_flow.agents.adapters.codex_access import Access
from dodo_flow.agents.call import Usage
from dodo_flow.agents.diary import Diary


class Codex(Adapter):
    login_variables = ("OPENAI_*", "CODEX_API_KEY")
    login_file = ".codex/auth.json"
    settings_files = (".codex/config.toml",)
    login_fix = "Run `codex login`, or set CODEX_API_KEY."
    package = "@openai/codex"
    tested_version = "0.177.4"

    def __init__(self, job: Invocation) -> None:
        super().__init__(job)
        self._diary: Diary | None = None

    @cached_property
    def _access(self) -> Access:
        return Access(self.job)

    def arguments(self) -> list[str]:
        job = self.job
        arguments = ["exec", "--json", *self._access.arguments(), "-c", 'approval_policy="never"']
        # A login shell would reset PATH, and a dead server would be tried for ever.
        arguments += ["-c", "allow_login_shell=false", "--disable", "unbounded_connection_retries"]
        if job.model:
            arguments += ["--model", job.model]
        if job.variant:
            arguments += ["-c", f"model_reasoning_effort={json.dumps(job.variant)}"]
        if job.schema:
            file = job.scratch / "schema.json"
            file.write_text(json.dumps(_strict(job.schema)))
            arguments += ["--output-schema", str(file)]
        return [*arguments, *job.agent.options, *(["resume", job.session] if job.session else []), "-"]

    def environment(self) -> dict[str, str]:
        """A temporary folder of its own: when killed, it leaves an empty `.git` in each that it may write."""
        return super().environment() | self.job.private_tmp | self._access.environment()

    def hidden_paths(self) -> list[Path]:
        return self._access.hidden_paths()

    def workspace_files(self) -> dict[Path, bytes | Path]:
        return {**super().workspace_files(), **self._access.workspace_files()}

    def phrase(self, prompt: str) -> str:
        """Its sandbox confines it, and no list of commands."""
        return prompt + self._access.in_words()

    def read(self, event: Json) -> None:
        turn = self.turn
        match event["type"]:
            case "thread.started":
                turn.session = event["thread_id"]
                self._diary = Diary(self.job.kept_at(".codex/sessions"), f"*/*/*/rollout-*-{turn.session}.jsonl")
            case "item.completed" if event["item"]["type"] == "agent_message":
                turn.text = event["item"]["text"]
            case "item.started" | "item.completed":
                turn.used_tools |= event["item"]["type"] not in ("error", "reasoning", "agent_message")
            case "turn.completed":
                turn.outcome = "done"
                self._read_total(event["usage"])
            case "turn.failed":
                self.fail(event["error"]["message"])
        if self._diary and turn.outcome != "done":
            for entry in self._diary.new_entries(b'"total_token_usage":'):
                if entry["payload"].get("type") == "token_count":
                    self._read_total(entry["payload"]["info"]["total_token_usage"])

    def _read_total(self, usage: Json) -> None:
        cached = usage.get("cached_input_tokens", 0)
        total = Usage(usage["input_tokens"] - cached, usage["output_tokens"], cached)
        self.turn.usage = total - self.job.earlier_usage

    def narrate(self, event: Json) -> str:
        item = event.get("item", {})
        match event["type"], item.get("type"):
            case "item.completed", "agent_message":
                return f"{item['text']}\n"
            case "item.started", "command_execution":
                return tool_line("run", item)
            case "item.completed", "file_change":
                return "".join(tool_line(change["kind"], change) for change in item["changes"])
        return ""


def _strict(schema: Any) -> Any:
    """The provider's strict mode wants every property required, no others allowed, and no defaults."""
    if isinstance(schema, list):
        return [_strict(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    strict = {key: _strict(value) for key, value in schema.items() if key != "default"}
    if "properties" in schema:
        strict["properties"] = {name: _strict(each) for name, each in schema["properties"].items()}
        strict |= {"required": list(schema["properties"]), "additionalProperties": False}
    if "enum" in schema and all(isinstance(value, str) for value in schema["enum"]):
        strict["type"] = "string"
    return strict
