"""OpenCode 1, as `opencode run`."""

import json
import re

from dodo_flow.agents import house_rules
from dodo_flow.agents.adapter import PROVIDER_KEYS, Adapter, Json, tool_line
from dodo_flow.agents.call import Usage
from dodo_flow.agents.failures import classify, header_wait
from dodo_flow.base.process import Finished

_STREAM_ERROR = re.compile(r'timestamp=.* message="stream error" .* small=false .*error\.error="(.*)"')
# An empty account and a rate limit may both say this. Only the error that ends its own retries tells them apart.
_UNCLEAR = "check your plan"


class OpenCode(Adapter):
    reports_cost = True
    reports_steps = True
    login_variables = ("OPENCODE_*", *PROVIDER_KEYS)
    login_file = ".local/share/opencode/auth.json"
    settings_files = (
        ".config/opencode/opencode.json",
        ".config/opencode/opencode.jsonc",
    )
    rewrites = (
        *("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"),
        *(".opencode/package.json", ".opencode/package-lock.json"),
    )
    login_fix = "Run `opencode auth login`, or set your provider's API key."
    package = "opencode-ai"
    tested_version = "1.19.5"

    def arguments(self) -> list[str]:
        job = self.job
        # With no title, it spends a request on making one up.
        arguments = ["run", "--format", "json", "--dir", str(job.request.cwd), f"--title={job.request.target}"]
        arguments += ["--print-logs", "--log-level=ERROR"]
        optional = {"--model": job.model, "--variant": job.variant, "--session": job.session}
        # The user's default may be `plan`, which is told to change nothing.
        if not any(option.startswith("--agent") for option in job.agent.options):
            optional["--agent"] = "build"
        return [*arguments, *(f"{flag}={value}" for flag, value in optional.items() if value), *job.agent.options]

    def environment(self) -> dict[str, str]:
        """The last rule that matches wins. Nothing is left at "ask", which would end the run."""
        # It keeps the model from `.env` files by default, and so do these.
        reading = {"*": "allow", "*.env": "deny", "*.env.*": "deny", "*.env.example": "allow"}
        rules: Json = {"read": reading, "glob": {"*": "allow"}, "grep": {"*": "allow"}}
        # Paths start at the repository's top, which may be above the project, and `*` crosses folders.
        paths = (pattern.replace("**/", "*") for pattern in self.job.editable)
        if edits := {f"{above}{path}": "allow" for path in paths for above in ("", "*/")}:
            rules["edit"] = {"*": "deny", **edits}
        if commands := {f"{command} *": "allow" for command in self.job.runnable}:
            rules["bash"] = {"*": "deny", **commands}
        for tool, patterns in rules.items():
            theirs = house_rules.opencode_rules(self.job.site, self.job.request.env | self.job.agent.env, tool)
            refused = [(f"{command} *", "deny") for command in self.job.commands.refused if tool == "bash"]
            for pattern, action in (*theirs, *refused):
                patterns.pop(pattern, None)
                patterns[pattern] = action
        # A key that the user's settings also have would take its place in their order. "edit *" is a new key, and
        # still matches "edit".
        in_order = {f"{name} *": rule for name, rule in {"*": "deny", **rules}.items()}
        return super().environment() | {"OPENCODE_PERMISSION": json.dumps(in_order)}

    def outside_sandbox(self, argv: list[str]) -> list[str]:
        """It sleeps out a usage limit, for hours, and says so only in its log. So the log joins the events."""
        return ["/bin/sh", "-c", 'exec "$@" 2>&1', "sh", *argv]

    def hear(self, line: str) -> str:
        if (error := _STREAM_ERROR.match(line)) and classify(error[1]) == "rate_limit" and _UNCLEAR not in error[1]:
            self.fail(error[1])
            self.wants_to_stop = True
        return super().hear(line)

    def is_worth_keeping(self, line: str) -> bool:
        return line.startswith("{")

    def conclude(self, finished: Finished) -> None:
        """Parts the two streams again."""
        lines = finished.stdout.split("\n")
        finished.stdout = "\n".join(filter(self.is_worth_keeping, lines))
        finished.stderr += "\n".join(line for line in lines if not self.is_worth_keeping(line))
        super().conclude(finished)

    def read(self, event: Json) -> None:
        turn = self.turn
        turn.session = event.get("sessionID", turn.session)
        match event["type"]:
            case "step_start" if not self.wants_to_stop:
                # There is no final event, and it may go on after an error, so only the last step tells.
                turn.outcome, turn.detail, turn.text = None, "", ""
            case "text":
                turn.text = "\n".join(filter(None, [turn.text, event["part"]["text"]]))
            case "tool_use":
                turn.used_tools = True
            case "step_finish":
                self._read_step(event["part"])
            case "error":
                self._read_error(event["error"]["name"], event["error"].get("data", {}))

    def narrate(self, event: Json) -> str:
        if event["type"] == "tool_use":
            return tool_line(event["part"]["tool"], event["part"]["state"]["input"])
        return f"{event['part']['text']}\n" if event["type"] == "text" else ""

    def _read_error(self, name: str, error: Json) -> None:
        # Only this code tells OpenAI's empty account from a rate limit, which Google words in the same way.
        is_empty = "insufficient_quota" in error.get("responseBody", "")
        self.fail(f"{name}: {error.get('message', '')}", 402 if is_empty else error.get("statusCode"))
        self.turn.retry_after = header_wait(error.get("responseHeaders", {})) or self.turn.retry_after

    def _read_step(self, step: Json) -> None:
        turn, tokens = self.turn, step["tokens"]
        turn.outcome = "done" if step["reason"] == "stop" else turn.outcome
        turn.usd = (turn.usd or 0) + step.get("cost", 0)
        fresh, written = tokens["input"] + tokens["cache"]["write"], tokens["output"] + tokens["reasoning"]
        turn.usage += Usage(fresh, written, tokens["cache"]["read"])
