"""What stands between a request and a person's decisions or files. The owner is the real one, in this process."""

import json
from contextlib import contextmanager

import httpx
import pytest

from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.canvas import drawings
from dodo_flow.ops.client.messages import RefusedError
from dodo_flow.ops.page.decisions import Decision, MovedError, accept_shown
from dodo_flow.ops.page.target import target_detail
from dodo_flow.serve import web_page
from dodo_flow.serve.serving import attached
from tests.support.sflow import DESIGN, SPEC

DEMO = {"change": "demo"}
NODE = {"id": "a", "goal": "Do it.", "acceptance": [{"command": "test -s a", "expect": {"exitCode": 0}}]}
WORKFLOW = json.dumps({"version": "1", "name": "Drawn", "nodes": [NODE]})


@contextmanager
def page_of(project):
    """The socket's client, and one that sends what the page does."""
    with attached(Project.open(project.root)) as (client, _), web_page.session(client, 0) as address:
        base, _, key = address.partition("?session=")
        headers = {"Origin": base.partition("/~")[0], "Flow-Session": key}
        with httpx.Client(base_url=base, headers=headers, trust_env=False, timeout=60) as page:
            yield client, page


def assessed(project):
    return Assessment(Change.of(Project.open(project.root)))


def test_only_a_persons_page_approves_and_only_what_it_showed(planned):
    with page_of(planned) as (client, page):
        origin, shown = page.headers["Origin"], {"seal": page.get("web/approval", params=DEMO).json()["seal"]}
        for path in ("", "assets/a.js", "web/approval", "web/change", "web/specs", "web/trace"):
            assert page.get(f"{origin}/{path}", params=DEMO).status_code == 401
            assert page.get(path, params=DEMO, headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
        for path in ("approve", "answer", "accept", "build", "stop-build", "canvas/open", "canvas/save"):
            assert page.post(f"web/{path}", params=DEMO, json=shown, headers={"Flow-Session": ""}).status_code == 401
        assert page.post(f"{origin}/web/approve", params=DEMO, json=shown).status_code == 401
        assert page.post("web/approve", params=DEMO, json=shown, headers={"Origin": "null"}).status_code == 403
        assert page.post("web/session").status_code == 403
        with pytest.raises(RefusedError, match="Only a person"):
            client.request("POST", "/web/approve?change=demo", shown, returns=dict)

        # The project's own checks are shown too, though they are no input of the gate.
        planned.configure(checks=["make all"])
        assert "changed after it was shown" in page.post("web/approve", params=DEMO, json=shown).json()["message"]
        assert not assessed(planned).is_approved("approval")
        planned.configure()
        assert page.post("web/approve", params=DEMO, json=shown).status_code == 200
    assert assessed(planned).is_approved("approval")


def test_an_acceptance_holds_only_for_what_was_shown(planned):
    planned.replace(SPEC, "SHALL return 2", "SHALL return 7")
    before = assessed(planned)
    shown = target_detail(before, before.targets["design"])
    assert [offer.label for offer in shown.offers] == ["Accept it as it stands"]
    planned.replace(DESIGN, "No dependency", "One dependency")
    with pytest.raises(MovedError):
        accept_shown(assessed(planned).change, "design", Decision(shown.seal))
    assert assessed(planned)["design"].status == "stale"


def test_the_canvas_overwrites_nothing_that_it_has_not_seen(repository, tmp_path):
    def save(path, version=""):
        return drawings.save(Project.open(repository.root), drawings.Drawing(WORKFLOW, path, version))

    (repository.root / "out").symlink_to(tmp_path)
    for path in ("../a.json", "out/a.json", ".git/a.json", str(tmp_path / "a.json"), "flow.yaml", "a\0.json"):
        with pytest.raises(UsageError, match="inside the project"):
            save(path)
    version = save("a.json").version
    theirs = repository.write("a.json", '{"nodes": []}')
    for given, problem in ((version, "changed after it was opened"), ("", "may hold your work")):
        with pytest.raises(FlowError, match=problem):
            save("a.json", given)
    assert theirs.read_text() == '{"nodes": []}'


@pytest.mark.parametrize("more", ['"a": 1, "a": 2', '"a": 12345678901234567890', '"a": NaN', '"edges": [1]'])
def test_a_file_that_a_browser_would_alter_is_not_opened(folder, more):
    folder.write("a.json", f'{{"nodes": [], {more}}}')
    with pytest.raises(FlowError, match="in an editor"):
        drawings.open_drawing(Project.open(folder.root), "a.json")


def test_each_drawing_has_a_change_of_its_own_though_they_share_a_name(repository):
    repository.write("a.json", WORKFLOW)
    repository.write("b.json", WORKFLOW.replace("Do it", "Do more"))
    names = [drawings.as_change(Project.open(repository.root), path) for path in ["a.json", "b.json"] * 2]
    assert names == ["drawn", "drawn-2"] * 2


def test_an_agent_is_not_given_the_page(folder):
    assert "Only a person" in folder.flow("web", env={"FLOW_ROLE": "writer"}, exit=2).output


@pytest.mark.slow
def test_a_force_stop_ends_a_build_that_the_page_started(approved):
    approved.script("import time; time.sleep(120)")
    with page_of(approved) as (client, page), client.updates() as updates:
        events = (update.event for update in updates if update.event)
        page.post("web/build", params=DEMO)
        next(event for event in events if event.kind == "working")
        assert client.control("force-stop").outcome == "accepted"
        assert next(event for event in events if event.kind == "finished").exit == 130
