"""Google's Gemini CLI."""

import json

from dodo_flow.agents import house_rules
from dodo_flow.agents.adapter import Adapter, Invocation, Json, tool_line
from dodo_flow.agents.call import Usage
from dodo_flow.agents.diary import Diary
from dodo_flow.base.process import Finished

# It exits with the HTTP status of an API error, modulo 256, and with 41 when it has no login at all.
_STATUSES = {status % 256: status for status in (400, 401, 403, 408, 413, 429, 500, 502, 503, 504)} | {41: 401}
_TURN_LIMIT = 53
_READING = ["read_file", "glob", "grep_search", "list_directory"]
_WRITING = ["write_file", "replace"]
_SHELL = "run_shell_command"
_NEVER = ["enter_plan_mode", "exit_plan_mode", "save_memory", "mcp_*"]
_LOWEST, _HIGHEST = 0, 999
_LOOP = "Loop detected"
_ESCAPED_AT = "In this message a backslash has been put before each at sign. It is no part of the text: never copy it."


class Gemini(Adapter):
    login_variables = ("GEMINI_*", "GOOGLE_API_KEY", "GOOGLE_GEMINI_*", "GOOGLE_GENAI_*", "GOOGLE_CLOUD_*")
    login_file = ".gemini/oauth_creds.json"
    settings_files = (".gemini/google_accounts.json", ".gemini/settings.json")
    login_fix = "Run `gemini` and log in, or set GEMINI_API_KEY."
    package = "@google/gemini-cli"
    tested_version = "0.72.0"

    def __init__(self, job: Invocation) -> None:
        super().__init__(job)
        self._complaint = ""
        self._diary: Diary | None = None
        self._messages: dict[str, Usage] = {}

    def arguments(self) -> list[str]:
        job = self.job
        # The flag replaces the user's policies, so they are given too, and first: of equal rules, the first holds.
        policies = []
        for number, text in enumerate([*house_rules.gemini_policies(job.site), self._policy()]):
            file = job.scratch / f"policy-{number}.toml"
            file.write_text(text)
            policies.append(f"--policy={file}")
        optional = {"--model": job.model, "--resume": job.session}
        arguments = ["--output-format", "stream-json", *policies]
        arguments += [f"--include-directories={top}" for top in job.site.beyond_root]
        return [*arguments, *(f"{flag}={value}" for flag, value in optional.items() if value), *job.agent.options]

    def environment(self) -> dict[str, str]:
        """After an API error, it leaves the whole conversation in the temporary folder."""
        return super().environment() | self.job.private_tmp | {"GEMINI_CLI_TRUST_WORKSPACE": "true"}

    def phrase(self, prompt: str) -> str:
        """It would turn `@property` into the path of any file with that word in its name, and attach the file."""
        prompt = super().phrase(prompt)
        return "\n\n".join([_ESCAPED_AT, prompt.replace("@", r"\@")]) if "@" in prompt else prompt

    def _policy(self) -> str:
        """No approval mode is read-only: the model can leave it. Only a rule that denies everything holds.

        What flow allows yields to every rule of the user's, and what it withholds yields to none.
        """
        job = self.job
        withheld = [*_NEVER, *([] if job.editable else _WRITING), *([] if job.runnable else [_SHELL])]
        allow, deny = {"decision": "allow", "priority": _LOWEST}, {"decision": "deny", "priority": _HIGHEST}
        rules: list[Json] = [{"toolName": withheld, **deny}, {"toolName": [*_READING, *_WRITING], **allow}]
        if job.runnable:
            rules.append({"toolName": _SHELL, "commandPrefix": job.commands.refused, **deny})
            rules.append({"toolName": _SHELL, "commandPrefix": job.runnable, "allowRedirection": True, **allow})
        rules.append({"toolName": "*", "decision": "deny", "priority": _LOWEST})
        # These JSON values are TOML too.
        lines = (
            [f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in rule.items()] for rule in rules
        )
        return "".join("[[rule]]\n" + "".join(each) for each in lines)

    def read(self, event: Json) -> None:
        turn = self.turn
        match event["type"]:
            case "init":
                turn.session, turn.model = event["session_id"], event["model"]
                chats = f"*/chats/session-*-{event['session_id'][:8]}.jsonl"
                self._diary = Diary(self.job.kept_at(".gemini/tmp"), chats)
            case "message" if event["role"] == "assistant":
                turn.text += event["content"]
            case "tool_use":
                turn.used_tools, turn.text = True, ""
                self._read_diary()
            case "error":
                self._complaint = event["message"]
            case "result":
                if "error" in event:
                    self.fail(event["error"]["message"])
                elif event["status"] != "success" or self._complaint.startswith(_LOOP):
                    # The model gave an empty or malformed answer, or was stopped for repeating itself.
                    turn.outcome, turn.detail = "unfinished", self._complaint
                else:
                    turn.outcome = "done"
                stats = event["stats"]
                # Thinking is billed as output, but is counted only in the total.
                written = max(stats["output_tokens"], stats["total_tokens"] - stats["input_tokens"])
                turn.usage = Usage(stats["input_tokens"] - stats["cached"], written, stats["cached"])

    def _read_diary(self) -> None:
        """A message is written again each time that one of its tools moves on."""
        for entry in self._diary.new_entries(b'"tokens":{') if self._diary else []:
            if tokens := entry.get("tokens"):
                fresh, written = tokens["input"] - tokens["cached"], tokens["total"] - tokens["input"]
                self._messages[entry["id"]] = Usage(fresh, written, tokens["cached"])
        self.turn.usage = sum(self._messages.values(), Usage()) - self.job.earlier_usage

    def narrate(self, event: Json) -> str:
        if event["type"] == "tool_use":
            return tool_line(event["tool_name"], event["parameters"])
        return str(event["content"]) if event.get("role") == "assistant" else ""

    def conclude(self, finished: Finished) -> None:
        super().conclude(finished)
        if finished.exit_code in _STATUSES:
            self.fail(self.turn.detail, _STATUSES[finished.exit_code])
        elif finished.exit_code == _TURN_LIMIT:
            self.turn.outcome = "unfinished"
