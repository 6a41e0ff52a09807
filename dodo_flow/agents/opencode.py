"""OpenCode 1, as `opencode run`."""

import json

from dodo_flow.agents.adapter import PROVIDER_KEYS, Adapter, Json, tool_line
from dodo_flow.agents.call import Usage
from dodo_flow.agents.failures import header_wait


class OpenCode(Adapter):
    reports_cost = True
    login_variables = ("OPENCODE_*", *PROVIDER_KEYS)
    login_files = (
        ".local/share/opencode/auth.json",
        ".config/opencode/opencode.json",
        ".config/opencode/opencode.jsonc",
    )
    rewrites = ("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")
    login_fix = "Run `opencode auth login`, or set your provider's API key."
    package = "opencode-ai"
    tested_version = "1.19.5"

    def arguments(self) -> list[str]:
        job = self.job
        # With no title, it spends a request on making one up.
        arguments = ["run", "--format", "json", "--dir", str(job.request.cwd), f"--title={job.request.target}"]
        optional = {"--model": job.model, "--variant": job.variant, "--session": job.session}
        return [*arguments, *(f"{flag}={value}" for flag, value in optional.items() if value), *job.agent.options]

    def environment(self) -> dict[str, str]:
        """The last rule that matches wins. Nothing is left at "ask", which would end the run."""
        rules: Json = {"*": "deny", "read": "allow", "glob": "allow", "grep": "allow"}
        # Paths start at the repository's top, which may be above the project, and `*` crosses folders.
        paths = (pattern.replace("**/", "*") for pattern in self.job.editable)
        if edits := {f"{above}{path}": "allow" for path in paths for above in ("", "*/")}:
            rules["edit"] = {"*": "deny", **edits}
        if commands := {f"{command} *": "allow" for command in self.job.runnable}:
            rules["bash"] = {"*": "deny", **commands}
        return {"OPENCODE_PERMISSION": json.dumps(rules)}

    def read(self, event: Json) -> None:
        turn = self.turn
        turn.session = event.get("sessionID", turn.session)
        match event["type"]:
            case "step_start":
                # There is no final event, and it may go on after an error, so only the last step tells.
                turn.outcome, turn.detail, turn.text = None, "", ""
            case "text":
                turn.text = event["part"]["text"]
            case "tool_use":
                turn.used_tools = True
            case "step_finish":
                self._read_step(event["part"])
            case "error":
                error = event["error"].get("data", {})
                self.fail(f"{event['error']['name']}: {error.get('message', '')}", error.get("statusCode"))
                turn.retry_after = header_wait(error.get("responseHeaders", {})) or turn.retry_after

    def narrate(self, event: Json) -> str:
        if event["type"] == "tool_use":
            return tool_line(event["part"]["tool"], event["part"]["state"]["input"])
        return f"{event['part']['text']}\n" if event["type"] == "text" else ""

    def _read_step(self, step: Json) -> None:
        turn, tokens = self.turn, step["tokens"]
        turn.outcome = "done" if step["reason"] == "stop" else turn.outcome
        turn.usd = (turn.usd or 0) + step.get("cost", 0)
        fresh, written = tokens["input"] + tokens["cache"]["write"], tokens["output"] + tokens["reasoning"]
        turn.usage += Usage(fresh, written, tokens["cache"]["read"])
