"""Any agent that speaks the Agent Client Protocol, by way of `acp_client`."""

import sys

import msgspec

from dodo_flow.agents.adapter import PROVIDER_KEYS, Json, tool_line
from dodo_flow.agents.adapters.wrapper import Wrapper
from dodo_flow.agents.call import Usage
from dodo_flow.base import extras

# The protocol's codes for "authentication required", "quota exceeded" and "overloaded". Gemini gives HTTP's.
_STATUSES = {-32000: 401, -32003: 429, -32004: 503}


class Errand(msgspec.Struct):
    """What `acp_client` is to do."""

    argv: list[str]
    session: str | None
    model: str | None
    editable: list[str]
    runnable: list[str]
    refused: list[str] = []
    depth: int = 0
    """How many folders the root is below the workspace's top."""


class Acp(Wrapper):
    """The protocol is two-way, so a client process holds that conversation and prints it as events."""

    reports_cost = True
    login_variables = PROVIDER_KEYS

    @classmethod
    def require_libraries(cls) -> None:
        extras.require("acp")

    def arguments(self) -> list[str]:
        return self.job.agent.options

    def outside_sandbox(self, argv: list[str]) -> list[str]:
        job = self.job
        depth = len(job.site.folders) - 1
        errand = msgspec.json.encode(
            Errand(argv, job.session, job.agent.model, job.editable, job.runnable, job.commands.refused, depth)
        )
        # Isolated, so that no module in the workspace or on its PYTHONPATH is run outside the sandbox.
        return [sys.executable, "-E", "-P", "-m", "dodo_flow.agents.adapters.acp_client", errand.decode()]

    def read(self, event: Json) -> None:
        turn = self.turn
        match event["sessionUpdate"]:
            case "started":
                turn.session, turn.model = event["session"], event["model"]
            case "agent_message_chunk":
                turn.text += event["content"]["text"]
            case "tool_call":
                turn.used_tools, turn.text = True, ""
            case "usage_update" if event["cost"]["currency"] == "USD":
                turn.usd = max(event["cost"]["amount"] - self.job.earlier_usd, 0)
            case "failed":
                code: int = event["code"]
                status = _STATUSES.get(code, code)
                self.fail(event["message"], status if 400 <= status < 600 else None)
            case "ended":
                reason = event["stopReason"]
                turn.outcome = "done" if reason == "end_turn" else "crash" if reason == "refusal" else "unfinished"
                turn.detail = "" if reason == "end_turn" else f"its turn ended with '{reason}'"
                # The protocol has no settled place for tokens. This is Gemini's.
                tokens = event["_meta"]["quota"]["token_count"]
                turn.usage = Usage(tokens["input_tokens"], tokens["output_tokens"])

    def narrate(self, event: Json) -> str:
        if event["sessionUpdate"] == "tool_call":
            return tool_line(event["title"], {})
        return str(event["content"]["text"]) if event["sessionUpdate"] == "agent_message_chunk" else ""
