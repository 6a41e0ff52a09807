import asyncio
import os

import pytest

from tests.support.project import FLOW


@pytest.mark.slow
def test_the_sdks_client_reads_without_an_owner_and_steers_one(fleet, owning, recorder, tmp_path):
    from mcp import Client, StdioServerParameters

    async def session():
        async with Client(StdioServerParameters(command=FLOW, args=["mcp"], cwd=tmp_path, env=dict(os.environ))) as mcp:

            async def call(tool, *, refused=None, **arguments):
                result = await mcp.call_tool(f"flow_{tool}", {"project_dir": str(fleet.root / "tests")} | arguments)
                assert result.is_error == bool(refused), result
                assert not refused or result.structured_content["outcome"] == refused
                return result.structured_content

            tools = {tool.name: tool.annotations.read_only_hint for tool in (await mcp.list_tools()).tools}
            assert [name for name, reads in tools.items() if reads] == ["flow_status", "flow_why"]
            assert len(tools) == 5

            status = await call("status", change="one")
            assert (status["changes"], status["owner"]) == (fleet.json("status", "-c", "one")["changes"], None)
            (why,) = (await call("why", change="one", target="approval"))["explanations"]
            assert why["standing"]["status"] == "waiting"
            assert (await call("next", change="one"))["status"] == "person"
            assert "is empty" in str(await call("next", fix=" ", refused="usage_error"))
            await call("why", target="approval", refused="usage_error")
            await call("status", project_dir="project", refused="usage_error")
            await call("control", action="start", refused="owner_not_running")

            owning()
            assert (await call("control", action="mark", changes=["two"]))["outcome"] == "marked"
            assert [row["id"] for row in (await call("status"))["owner"]["changes"]] == ["two"]
            await call("control", action="start", changes=["two"], refused="usage_error")
            assert (await mcp.call_tool("flow_control", {"action": "approve"})).is_error
            await call("subscribe", action="set", changes=["two"], argv=["/bin/sh", "-c", ":"], refused="usage_error")
            found = await call("subscribe", action="set", changes=["two"], argv=[recorder.program])
            assert found["subscriptions"][0]["argv"] == [recorder.program]

    asyncio.run(session())
