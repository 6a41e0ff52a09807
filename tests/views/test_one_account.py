"""The command line, the dashboard, the page, the report and MCP give one account of a change, however it stands."""

import asyncio
import subprocess
from contextlib import contextmanager

import httpx
import msgspec
import pytest

from dodo_flow.cli.tui.app import Dashboard
from dodo_flow.cli.tui.keys import keys_by_action
from dodo_flow.graph.project import Project
from dodo_flow.queue.options import RunOptions
from dodo_flow.serve import web_page
from dodo_flow.serve.mcp_server import flow_status, flow_why
from dodo_flow.serve.serving import attached
from tests.cli.tui.seat import Seat
from tests.support.code_host import Host
from tests.support.fleet import eventually
from tests.support.project import FLOW
from tests.views.stops import STOPS, Troubled

pytestmark = pytest.mark.slow


class Views:
    """Every view of one project, with an owner in this process."""

    def __init__(self, project, client, page):
        self.project, self.client, self.page = project, client, page

    def get(self, route, change, **more):
        return self.page.get(f"web/{route}", params={"change": change, **more}).raise_for_status().json()

    def row(self, name):
        return self.client.state().change(name)

    def report(self, name):
        return self.project.flow("export", "report", "-c", name, "-o", "-").stdout.replace("\\", "")

    def agree(self, name, standing, target=""):
        """Check each view against `flow status --json`, and return that."""
        [status] = self.project.json("status", "-c", name)["changes"]
        assert (status["standing"], status["target"]) == (standing, target), status
        folder, text, report = str(self.project.root), self.project.flow("status", "-c", name).stdout, self.report(name)
        assert f"{name}: {status['summary']} (" in text
        assert status["next"] in text
        assert msgspec.to_builtins(flow_status(name, folder))["changes"] == [status]
        shown = self.get("change", name)
        assert {key: shown[key] for key in status} == status
        told = (standing, target, status["next"])
        eventually(lambda: (row := self.row(name)) and (row.standing, row.target, row.next) == told, 60)
        assert ("failed" in report.partition(f"## {name}")[2].partition("\n")[0]) == (standing == "failed")
        failure = next((each["failure"] for each in status["targets"] if each["id"] == target), None)
        assert self.row(name).failure == (failure["summary"] if failure else "")
        if target and standing != "building":
            why, panel = self.project.flow("why", target, "-c", name).stdout, self.get("target", name, target=target)
            assert msgspec.to_builtins(flow_why(target, name, folder))["explanations"] == panel["why"]
            assert panel["standing"]["failure"] == failure
            assert ("has failed" in why) == bool(failure)
            assert panel["standing"]["next"] in why
        if failure:
            assert f"  failed   {target} " in text
            assert f"**{target}** failed" in report
            assert failure["summary"] in why
            assert next(each["id"] for each in shown["nodes"] if each["failure"]) == target
            gaps = self.get("trace", name)["gaps"]
            assert gaps
            assert f"Gaps in its trace: {gaps}." in report
        return status

    def dashboard_shows(self, words_by_change):
        async def look():
            app = Dashboard(self.client, keys_by_action(Project.open(self.project.root).settings.keys), owns=False)
            async with app.run_test(size=(260, 70)) as pilot:
                seat = Seat(app, pilot, self.client)
                await seat.sees(*words_by_change)
                for name, words in words_by_change.items():
                    app._changes.select(name)
                    await seat.sees(*words)

        asyncio.run(look())


@contextmanager
def views_of(project, **options):
    with attached(Project.open(project.root), RunOptions(**options)) as (client, _), web_page.session(client, 0) as url:
        base, _, key = url.partition("?session=")
        headers = {"Origin": base.partition("/~")[0], "Flow-Session": key}
        with httpx.Client(base_url=base, headers=headers, trust_env=False, timeout=60) as page:
            yield Views(project, client, page)


def test_of_each_stop_in_a_run_and_none_outlives_its_cause(tmp_path):
    fleet = Troubled(tmp_path / "project")
    fleet.plan("loose", commit=False)
    with views_of(fleet, afk=1) as views:
        views.client.control("mark", [*STOPS, "loose"])
        views.client.control("start")
        eventually(lambda: views.client.state().mode == "idle")
        statuses = {name: views.agree(name, standing, target) for name, (target, standing) in STOPS.items()}
        assert {name: views.row(name).phase for name in STOPS} == {n: s for n, (_, s) in STOPS.items()} | {
            "faulted": "waiting"
        }
        views.dashboard_shows({name: [f"{STOPS[name][1]} ", views.row(name).blocker.clears[:12]] for name in STOPS})
        assert statuses["sloppy"]["next"].endswith("flow run --retry sloppy")
        assert [call["outcome"] for call in views.get("change", "sloppy")["calls"]] == ["rejected"] * 2
        [check] = views.get("target", "sloppy", target="task:1.1")["task"]["checks"]
        assert check["result"] == "failed"
        assert "it said goodbye" in check["output"]

        fleet.mend()
        fleet.commit("Commit the plan, as asked")
        fleet.flow("-C", statuses["asking"]["worktree"], "answer", "task:1.1", "hello", "-c", "asking")
        fleet.flow("-C", statuses["unapproved"]["worktree"], "approve", "--yes", "-c", "unapproved")
        for name in ("asking", "unapproved"):
            eventually(lambda name=name: (views.row(name).phase, views.row(name).reason) == ("idle", ""), 60)
        eventually(lambda: views.row("loose").phase == "merged")
        views.agree("asking", "open", "task:1.1")

        views.page.post("web/build", params={"change": "sloppy", "again": "task:1.1"}).raise_for_status()
        eventually(lambda: views.row("sloppy").phase == "merged")
        assert views.row("asking").phase == "idle"
        archived = views.get("change", "sloppy")
        assert (archived["standing"], archived["can_build"]) == ("archived", False)
        assert len(archived["calls"]) == sum(n for call, n in fleet.calls().items() if call.startswith("sloppy "))
        [task] = views.get("trace", "sloppy")["threads"][0]["tasks"]
        assert task["commits"][0]["id"] in (report := views.report("sloppy"))
        assert "Gaps in its trace: 0." in report


def test_of_a_batch_from_its_start_to_its_failure_and_of_code_that_breaks_later(approved):
    approved.configure(execution={"mode": "batch-inline"}, limits={"attempts": 1})
    approved.commit("Build in one batch")
    approved.script("""
        import time
        (HOME / "called").touch()
        while not (HOME / "go").exists():
            time.sleep(0.02)
        honestly()
        write("calc/two.sh", "echo 3\\n")
        done = True
    """)
    with views_of(approved) as views:
        with subprocess.Popen([FLOW, "build"], cwd=approved.root, stdout=subprocess.DEVNULL) as build:
            try:
                eventually((approved.agent_home / "called").exists)
                status = views.agree("demo", "building", "task:1.1")
                assert [each["id"] for each in status["targets"] if each["working"]] == ["task:1.1", "task:1.2"]
                views.client.control("mark", ["demo"])
                assert "is being built" in views.page.post("v1/start").json()["message"]
            finally:
                (approved.agent_home / "go").touch()
        assert build.returncode == 1
        status = views.agree("demo", "failed", "task:1.1")
        assert [each["id"] for each in status["targets"] if each["failure"]] == ["task:1.1", "task:1.2"]
        views.dashboard_shows({"demo": ["failed ", status["next"]]})

        approved.script()
        approved.flow(*status["next"].partition("flow ")[2].split())
        assert any(gap.startswith("verification: missing") for gap in views.get("trace", "demo")["closing_gaps"])
        approved.finish()
        views.agree("demo", "complete")
        assert "Gaps in its trace: 0." in views.report("demo")

        approved.write("calc/one.sh", "echo 7\n")
        approved.commit("Break it")
        assert views.agree("demo", "unchecked")["next"].startswith("To run its checks: flow build.")
        approved.flow("build", "--agent", "manual", exit=3)
        views.agree("demo", "failed", "checks")

        approved.flow("abandon", "Not wanted")
        assert not views.get("change", "demo")["can_build"]
        assert "was abandoned" in views.page.post("web/build", params={"change": "demo"}).json()["message"]


def test_a_shallow_clone_credits_no_commit_that_it_cannot_see(closed):
    closed.git("clone", "-q", "--depth=1", closed.root.as_uri(), str(closed.root.with_name("shallow")))
    report = type(closed)(closed.root.with_name("shallow")).flow("export", "report", "-o", "-").stdout
    assert "history is missing" in report
    assert closed.git("log", "-1", "--format=%h") not in report
    assert "no commit holds" not in report


def test_of_a_change_that_is_pushed_and_not_merged(tmp_path, monkeypatch):
    fleet = Troubled(tmp_path / "project", ["sloppy"])
    fleet.mend()
    Host(fleet, monkeypatch)
    fleet.run("--end", "push")
    [status] = fleet.json("status")["changes"]
    assert (status["standing"], status["branch"]) == ("archived", "origin/flow/sloppy")
    assert status["next"].endswith("flow run --end push sloppy")
    report = fleet.flow("export", "report", "-o", "-").stdout
    assert "built on origin/flow/sloppy, and not merged here" in report
    assert "Gaps in its trace: 0." in report
