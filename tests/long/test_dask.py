"""The same job on a local Dask cluster of separate processes, with a bare remote."""

import json

import psutil
import pytest

from dodo_flow.store.history import History
from tests.support.code_host import Host
from tests.support.fleet import Fleet, eventually

distributed = pytest.importorskip("distributed")


def test_jobs_survive_a_killed_worker_and_the_owner_merges_them(tmp_path, monkeypatch):
    fleet = Fleet(tmp_path / "project", workflow="sflow")
    fleet.plan("first")
    fleet.plan("second", after=["first"], body="sh app/first.sh")
    fleet.plan("victim")
    fleet.plan("hopeless", body="echo never")
    Host(fleet, monkeypatch)
    fleet.script("""
        if (change, target) == ("victim", "review") and not (HOME / "pid").exists():
            (HOME / "pid.new").write_text(str(os.getpid()))
            (HOME / "pid.new").rename(HOME / "pid")
            time.sleep(600)
    """)
    options = {"n_workers": 2, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(processes=True, local_directory=tmp_path, **options) as cluster,
        fleet.begin("--scheduler", cluster.scheduler_address, "--json") as owner,
    ):
        try:
            eventually(lambda: (fleet.home / "pid").exists() or owner.poll() is not None, 400)
            assert owner.poll() is None, owner.stdout.read()
            agent = psutil.Process(int((fleet.home / "pid").read_text()))
            workers = {nanny.pid for nanny in cluster.workers.values()}
            next(each for each in agent.parents() if each.pid in workers).kill()
            output = owner.communicate(timeout=600)[0]
        finally:
            owner.kill()

    rows = {row["id"]: row for row in json.loads(output[output.index("{") :])["changes"]}
    assert sorted(fleet.merges()) == ["first", "second", "victim"], output
    assert rows["hopeless"]["phase"] == "failed"
    assert not agent.is_running()
    assert (fleet.calls()["victim task:1.1"], fleet.calls("end")["victim review"]) == (1, 1)
    assert fleet.failing_commits() == []
    assert {call.target for call in History(fleet.root / ".git/flow").calls()} == {"acceptance"}
