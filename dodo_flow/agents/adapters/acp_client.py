"""Takes one turn with an ACP agent: the prompt comes on stdin, and each update leaves as a line of JSON.

It runs as a program of its own, so that it is timed, cancelled and cleaned up like every other agent.
"""

import asyncio
import json
import os
import re
import sys
from pathlib import Path
from typing import Any, cast

import acp
import msgspec
from acp import schema

from dodo_flow.agents.adapters.acp import Errand
from dodo_flow.agents.permissions import begins_with, simple_commands
from dodo_flow.base import patterns
from dodo_flow.base.process import MAX_OUTPUT_BYTES

_SUBSTITUTION_OR_REDIRECTION = re.compile(r"`|[$<>]\(|>(?!&\d)")
_CHANGE_OF_FOLDER = re.compile(r"""cd (["']?)(?P<path>[\w./][\w./ -]*)\1""")


class AcpClient:
    def __init__(self, errand: Errand) -> None:
        self._errand = errand
        self._tool_calls: dict[str, dict[str, Any]] = {}
        self.listening = False
        """Loading a session replays it, which is no part of this turn."""

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        event = _plain(update)
        if "toolCallId" in event:
            self._tool_calls.setdefault(event["toolCallId"], {}).update(event)
        if self.listening:
            _print(event)

    async def request_permission(
        self, session_id: str, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        # A request need not repeat what earlier updates said of the same call.
        call = self._tool_calls.get(tool_call.tool_call_id, {}) | _plain(tool_call)
        wanted = "allow_once" if permits(self._errand, call) else "reject_once"
        _print({**call, "sessionUpdate": "tool_call", "permission": wanted})
        for option in options:
            if option.kind == wanted:
                chosen = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
                return schema.RequestPermissionResponse(outcome=chosen)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))


def permits(errand: Errand, call: dict[str, Any]) -> bool:
    places = [*call.get("locations", []), *call.get("content", [])]
    paths = [_relative(place["path"]) for place in places if "path" in place]
    if any(patterns.leaves_project(path, errand.depth) for path in paths):
        return False
    match call.get("kind"):
        case "read" | "search" | "think":
            return True
        case "edit" | "delete" | "move":
            return bool(paths) and all(patterns.matches(path, errand.editable) for path in paths)
        case "execute":
            given = call.get("rawInput")
            command = str(given.get("command", "") if isinstance(given, dict) else call.get("title", ""))
            parts = simple_commands(command)
            is_refused = any(begins_with(part, errand.refused) for part in parts)
            return bool(parts) and not is_refused and all(_is_runnable(part, errand) for part in parts)
    return False


def _relative(path: str) -> str:
    return os.path.relpath(Path(path).resolve())


def _is_runnable(command: str, errand: Errand) -> bool:
    if folder := _CHANGE_OF_FOLDER.fullmatch(command):
        return not patterns.leaves_project(_relative(folder["path"]), errand.depth)
    more = (command[len(each) :] for each in errand.runnable if f"{command} ".startswith(f"{each} "))
    return any(not _SUBSTITUTION_OR_REDIRECTION.search(arguments) for arguments in more)


async def take_turn(errand: Errand, prompt: str) -> None:
    client = AcpClient(errand)
    process = acp.spawn_agent_process(
        cast(acp.Client, client), *errand.argv, env=os.environ, transport_kwargs={"limit": MAX_OUTPUT_BYTES}
    )
    async with process as (agent, _):
        try:
            session = await _open_session(agent, errand)
            client.listening = True
            text = schema.TextContentBlock(type="text", text=prompt)
            _print({**_plain(await agent.prompt(session_id=session, prompt=[text])), "sessionUpdate": "ended"})
        except acp.RequestError as error:
            message = f"{error} {json.dumps(error.data)}" if error.data else str(error)
            _print({"sessionUpdate": "failed", "code": error.code, "message": message})


async def _open_session(agent: Any, errand: Errand) -> str:
    abilities = (await agent.initialize(protocol_version=acp.PROTOCOL_VERSION)).agent_capabilities
    if errand.session:
        session = errand.session
        opened = await agent.load_session(cwd=os.getcwd(), session_id=session, mcp_servers=[])
    else:
        opened = await agent.new_session(cwd=os.getcwd(), mcp_servers=[])
        session = opened.session_id
    offered = getattr(opened, "config_options", None) or []
    choice = next((option for option in offered if option.category == "model"), None)
    if errand.model and choice is None:
        raise acp.RequestError(-32602, "it offers no choice of model, so name the model in `run` instead")
    if errand.model and choice:
        await agent.set_config_option(config_id=choice.id, session_id=session, value=errand.model)
    resumable = session if abilities and abilities.load_session else None
    model = errand.model or (choice and choice.current_value)
    _print({"sessionUpdate": "started", "session": resumable, "model": model})
    return str(session)


def _plain(model: Any) -> dict[str, Any]:
    return dict(model.model_dump(mode="json", by_alias=True, exclude_none=True))


def _print(event: dict[str, Any]) -> None:
    print(json.dumps(event), flush=True)


if __name__ == "__main__":
    try:
        asyncio.run(take_turn(msgspec.json.decode(sys.argv[1], type=Errand), sys.stdin.buffer.read().decode()))
    except (OSError, ValueError) as problem:
        sys.exit(f"the agent broke off ({problem})")
