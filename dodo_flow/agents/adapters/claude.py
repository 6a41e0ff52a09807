"""Claude Code, as `claude -p`."""

import json
import time
from functools import cached_property

from dodo_flow.agents import house_rules
from dodo_flow.agents.adapter import Adapter, Invocation, Json, tool_line
from dodo_flow.agents.call import Outcome, Usage
from dodo_flow.agents.site import caches
from dodo_flow.base.secrets import redact

# The user's own environment overrides these.
_DEFAULTS = {
    # It would retry for three minutes, even after a refused login, while a fallback could be working.
    "CLAUDE_CODE_MAX_RETRIES": "2",
    # Its memory goes by folder, so a builder's notes would reach every later reviewer in that workspace.
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
}
_LONGEST_OWN_WAIT = 30
_ENDINGS: dict[str, Outcome] = {
    "prompt_too_long": "overflow",
    "budget_exhausted": "budget",
    "max_turns": "unfinished",
    "structured_output_retry_exhausted": "unusable",
}


class Claude(Adapter):
    reports_cost = True
    reports_steps = True
    keeps_to_budget = True
    caches_preamble = True
    login_variables = ("ANTHROPIC_*", "CLAUDE_CODE_*", "DISABLE_*")
    login_file = ".claude/.credentials.json"
    login_fix = "Run `claude` and log in, or set ANTHROPIC_API_KEY."
    package = "@anthropic-ai/claude-code"
    tested_version = "2.1.358"

    def __init__(self, job: Invocation) -> None:
        super().__init__(job)
        self._messages: dict[str, Usage] = {}
        self._limit_resets: float | None = None

    def arguments(self) -> list[str]:
        job = self.job
        # The tools come first in the cache, so all turns of a lane have the same. The permissions tell them apart.
        may_edit = bool(job.editable or job.request.lane)
        tools = ["Read", "Grep", "Glob", *["Edit", "Write"] * may_edit, *["Bash"] * bool(job.runnable)]
        arguments = ["-p", "--output-format", "stream-json", "--verbose", "--permission-mode", "dontAsk"]
        # Without the pieces, a long reply would pass for silence.
        arguments.append("--include-partial-messages")
        # --allowedTools would split a rule at a comma. flow makes the commits, so the agent needs no advice on them.
        settings = {"permissions": self._permissions(), "includeGitInstructions": False}
        arguments += ["--tools", ",".join(tools), "--settings", json.dumps(settings)]
        if self._preamble:
            # Only the system prompt is cached across conversations: the first message is one block, with one hash.
            (file := job.scratch / "preamble.md").write_text(self._preamble, "utf-8", errors="replace")
            arguments += ["--append-system-prompt-file", str(file)]
        optional = {
            "--model": job.model,
            "--effort": job.variant,
            "--resume": job.session,
            "--max-budget-usd": job.usd and f"{job.usd:.6f}",
            "--json-schema": job.schema and json.dumps(job.schema),
        }
        arguments += [part for flag, value in optional.items() if value for part in (flag, str(value))]
        is_reviewer = not job.editable or job.request.lane == "reviewing"
        return [*arguments, *["--strict-mcp-config"] * is_reviewer, *job.agent.options]

    def phrase(self, prompt: str) -> str:
        """A conversation that is resumed keeps the system prompt with which it began."""
        return super().phrase(prompt if self.job.session else prompt.removeprefix(self._preamble))

    @cached_property
    def _preamble(self) -> str:
        """Empty where the user's own options set the system prompt."""
        is_taken = any("system-prompt" in word for word in (*self.job.agent.run, *self.job.agent.options))
        return "" if is_taken else redact(self.job.request.preamble, self.job.agent.env)

    def _permissions(self) -> dict[str, list[str]]:
        job, env = self.job, self.job.request.env
        allowed = [f"Edit(./{_literal_brackets(pattern)})" for pattern in job.editable]
        beyond = list(map(str, job.site.beyond_root))
        allowed += [f"Edit(/{_literal_brackets(top)}/**)" for top in beyond if job.runnable]
        allowed += [f"Bash({command}{more})" for command in job.runnable for more in ("", " *")]
        libraries = (*job.site.readable, *caches(env), *filter(None, [env.get("VIRTUAL_ENV")]))
        allowed += [f"Read(/{_literal_brackets(str(path))}{more})" for path in libraries for more in ("", "/**")]
        # What a project allows is for writing code. A document's writer keeps to its outputs.
        allowed += house_rules.claude_grants(job.site) if job.runnable else []
        refusals = house_rules.claude_refusals(job.site)
        refusals["deny"] += [f"Bash({command} *)" for command in job.commands.refused]
        refusals["deny"] += ["Edit(//**)"] * bool(job.request.lane and not job.editable)
        return {"allow": allowed, **refusals} | ({"additionalDirectories": beyond} if beyond else {})

    def environment(self) -> dict[str, str]:
        own = self.job.request.env
        return super().environment() | {name: own.get(name, value) for name, value in _DEFAULTS.items()}

    def read(self, event: Json) -> None:
        self.turn.session = event.get("session_id") or self.turn.session
        match event["type"], event.get("subtype"):
            case "system", "init":
                self.turn.model = event["model"]
            case "system", "api_retry" if event["retry_delay_ms"] > _LONGEST_OWN_WAIT * 1000:
                self.fail(str(event["error"]), event.get("error_status") or 503)
                self.turn.retry_after, self.wants_to_stop = event["retry_delay_ms"] / 1000, True
            case "rate_limit_event", _:
                limit = event["rate_limit_info"]
                # A subscription that pays for extra usage is "rejected" too, on replies that succeed.
                is_shut_out = limit["status"] == "rejected" and not limit.get("isUsingOverage")
                self._limit_resets = limit["resetsAt"] if is_shut_out else None
            case "stream_event", _ if event["event"]["type"] == "message_delta":
                self.turn.usage += Usage(output=event["event"]["usage"]["output_tokens"])
            case "assistant", _ if not event.get("is_api_error_message"):
                self._read_message(event["message"])
            case "result", _:
                self._read_result(event)

    def is_worth_keeping(self, line: str) -> bool:
        """Each message comes again, whole, after its pieces."""
        return not line.startswith('{"type":"stream_event"')

    def narrate(self, event: Json) -> str:
        blocks = event["message"]["content"] if event["type"] == "assistant" else []
        return "".join(
            tool_line(block["name"], block["input"]) if block["type"] == "tool_use" else block.get("text", "") + "\n"
            for block in blocks
        )

    def _read_message(self, message: Json) -> None:
        """Only a run that is cut short needs these: the result says it all again."""
        for block in message["content"]:
            self.turn.text = block.get("text", self.turn.text)
            self.turn.used_tools |= block["type"] == "tool_use"
        # Each block of a message comes as an event of its own, with the usage of the whole.
        usage = _usage(message["usage"])
        self.turn.usage += usage - self._messages.get(message["id"], Usage())
        self._messages[message["id"]] = usage

    def _read_result(self, event: Json) -> None:
        turn, reason = self.turn, event.get("terminal_reason", "completed")
        turn.usage = _usage(event["usage"]) or turn.usage
        turn.usd = max(event.get("total_cost_usd", 0) - self.job.earlier_usd, 0)
        said = event.get("result") or "; ".join(event.get("errors", []))
        if reason in _ENDINGS:
            turn.outcome, turn.detail = _ENDINGS[reason], said
        elif event["is_error"] or reason != "completed":
            self.fail(said or reason, event.get("api_error_status"))
            if turn.outcome == "rate_limit" and self._limit_resets:
                turn.retry_after = self._limit_resets - time.time()
        else:
            turn.outcome = "done"
            turn.text = json.dumps(event["structured_output"]) if event.get("structured_output") else said


def _usage(usage: Json) -> Usage:
    fresh = usage.get("input_tokens", 0) + (usage.get("cache_creation_input_tokens") or 0)
    return Usage(fresh, usage.get("output_tokens", 0), usage.get("cache_read_input_tokens") or 0)


def _literal_brackets(pattern: str) -> str:
    """Rules are read as .gitignore lines, in which brackets are a wildcard."""
    return pattern.replace("[", r"\[").replace("]", r"\]")
