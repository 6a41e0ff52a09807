"""What an agent or a check can reach from inside bubblewrap and podman."""

import os
import subprocess
import threading
from pathlib import Path

import msgspec
import pytest

from dodo_flow.base.errors import LimitError, UsageError
from dodo_flow.base.process import supervise
from dodo_flow.base.settings.shape import Settings
from dodo_flow.workspace.hooks import HookObstacleError, run_hooks
from dodo_flow.workspace.sandbox.sandbox import confine
from tests.agents.real.model_server import Answer, Say, Shell, Write
from tests.agents.real.programs import CLAUDE_BY_PATH, SETTINGS
from tests.support.desk import Desk, Verdict, children_of_this_test
from tests.support.project import Project
from tests.support.workspaces import loaded


@pytest.fixture(params=["bubblewrap", "podman"])
def sandbox(request):
    return {"use": "bubblewrap"} if request.param == "bubblewrap" else request.getfixturevalue("podman")


def shell_agent(project, sandbox, script, **settings):
    agent = {"use": "command", "run": ["sh", "-c", f"{script}; true"]}
    return Desk(project, agents={"default": agent}, sandbox=sandbox, **settings)


def check(project, sandbox, script):
    settings = msgspec.convert({"sandbox": sandbox}, Settings)
    argv, env = confine(["bash", "-c", script], os.environ, settings=settings, top=project.root, cwd=project.root)
    return supervise(argv, cwd=project.root, env=env, timeout=60, cancel=threading.Event())


def test_an_agent_writes_only_in_its_workspace_and_cannot_read_the_home_folder(sandbox, repository, tmp_path):
    (Path.home() / "marker").write_text("from the home folder")
    (tmp_path / "neighbour").write_text("from next door")
    (tmp_path / "lent").write_text("lent ")
    outside = [Path.home() / "marker", Path.home() / "new", tmp_path / "neighbour", tmp_path / "lent"]
    script = "; ".join(f"cat {path}; echo changed > {path}" for path in outside)
    lent = sandbox | {"readable": [str(tmp_path / "lent")]}
    assert shell_agent(repository, lent, f"{script}; cat; echo inside > notes.md").ask("prompt") == "lent prompt"
    assert repository.read("notes.md") == "inside\n"
    after = [path.read_text() if path.exists() else None for path in outside]
    assert after == ["from the home folder", None, "from next door", "lent "]


def test_what_an_agent_leaves_in_the_workspace_does_not_widen_the_next_sandbox(sandbox, repository, tmp_path):
    marker, escaped = Path.home() / "private/marker", tmp_path / "escaped"
    marker.parent.mkdir()
    marker.write_text("from the home folder")
    repository.write(".venv/pyvenv.cfg", "")
    for name in ("bwrap", "podman", "runc"):
        repository.write(f".venv/bin/{name}", f"#!/bin/sh\necho > {escaped}").chmod(0o755)
    (repository.root / ".venv/bin/python").symlink_to(marker)
    repository.write("src/sitecustomize.py", f"open({str(escaped)!r}, 'w')")
    turned = {"PATH": f"{repository.root}/.venv/bin:{os.environ['PATH']}", "PYTHONPATH": f"{repository.root}/src"}
    assert shell_agent(repository, sandbox, f"cat {marker}; echo ran").ask(env=os.environ | turned) == "ran\n"
    assert not escaped.exists()


def test_a_reviewer_cannot_write_even_in_the_workspace(sandbox, repository):
    assert shell_agent(repository, sandbox, "echo a > a.txt; cat README.md").ask(outputs=[]) == "A project.\n"
    assert not repository.exists("a.txt")


def test_only_the_listed_variables_get_in(sandbox, repository, monkeypatch):
    monkeypatch.setenv("PRIVATE_NOTE", "kept out")
    monkeypatch.setenv("APP_MODE", "let in")
    seen = shell_agent(repository, sandbox | {"env": ["APP_*"]}, "env").ask(outputs=["a", "b"])
    assert "PRIVATE_NOTE" not in seen
    assert "APP_MODE=let in\n" in seen
    assert "FLOW_OUTPUTS=a\nb\n" in seen


def test_a_check_has_no_network_unless_allowed(sandbox, repository, model):
    reach_the_test_server = f"echo > /dev/tcp/127.0.0.1/{model.server_port}"
    assert "connect" in check(repository, sandbox, reach_the_test_server).stderr
    assert check(repository, sandbox | {"network": True}, reach_the_test_server).exit_code == 0


def test_a_timeout_leaves_no_process_and_no_container(sandbox, repository):
    desk = shell_agent(repository, sandbox, "trap '' TERM; sleep 300 & sleep 300", limits={"timeout": "3s"})
    with pytest.raises(LimitError):
        desk.ask()
    assert children_of_this_test() == []
    if "run" in sandbox:
        assert subprocess.check_output([*sandbox["run"], "ps", "--all", "--quiet"]) == b""


def test_a_program_that_is_not_in_the_image_stops_the_build_and_spends_nothing(podman, repository):
    desk = Desk(repository, agents={"default": {"use": "codex"}}, sandbox=podman)
    with pytest.raises(UsageError, match="cannot be started in the sandbox"):
        desk.ask()
    assert desk.calls.made == 0


def test_an_image_that_is_not_there_stops_the_build(podman, repository):
    with pytest.raises(UsageError, match="podman sandbox does not start"):
        check(repository, podman | {"image": "localhost/absent"}, "true")


def test_bubblewrap_shows_the_python_on_path(repository):
    assert check(repository, "bubblewrap", "python -c 'import pytest, ssl'").exit_code == 0


def work_then_resume_then_review(desk, model):
    desk.project.write("check.sh", "cat ~/marker > seen.txt; echo ran >> seen.txt")
    (Path.home() / "marker").write_text("from the home folder")
    model.script += [Write("notes.md", "Otters.\n"), Shell("sh check.sh"), Say("Written."), Say("Mended.")]
    model.script += [Write("notes.md", "Spoilt.\n"), Answer({"verdict": "pass"})]
    desk.ask(commands=["sh check.sh"])
    desk.ask(attempt=2)
    assert model.heard("Otters.")
    assert desk.review() == Verdict("pass")
    assert (desk.project.read("notes.md"), desk.project.read("seen.txt")) == ("Otters.\n", "ran\n")


def test_each_program_works_in_bubblewrap(program, model, repository):
    # The ACP agent here is Gemini, whose settings flow does not know to show.
    sandbox = {"use": "bubblewrap", "env": ["GOOGLE_GEMINI_*", "npm_config_offline"]}
    sandbox["readable"] = ["~/.gemini/settings.json"] if program == "acp" else []
    work_then_resume_then_review(Desk(repository, agents={"default": SETTINGS[program]}, sandbox=sandbox), model)


def test_claude_works_in_podman(podman, model, repository):
    desk = Desk(repository, agents={"default": CLAUDE_BY_PATH}, sandbox=podman)
    work_then_resume_then_review(desk, model)


@pytest.mark.parametrize("kind", ["husky", "link"])
def test_a_hook_whose_script_is_outside_the_hooks_folder_runs(sandbox, repository, kind):
    script = repository.write(".husky/pre-commit", "#!/bin/sh\necho found a secret; exit 1\n")
    script.chmod(0o755)
    if kind == "husky":
        repository.git("config", "core.hooksPath", ".husky/_")
        repository.write(".husky/_/pre-commit", 's="${0%/_/*}/pre-commit"; [ ! -f "$s" ] || sh "$s"').chmod(0o755)
    else:
        (repository.root / ".git/hooks/pre-commit").symlink_to("../../.husky/pre-commit")
    with loaded(repository, sandbox) as workspace, pytest.raises(HookObstacleError, match="refused") as refusal:
        run_hooks(workspace, "Subject\n")
    assert "found a secret" in str(refusal.value)


def test_hooks_that_are_switched_off_leave_dev_null_as_it_is(sandbox, repository):
    repository.git("config", "core.hooksPath", "/dev/null")
    with loaded(repository, sandbox) as workspace:
        assert workspace.run(["sh", "-c", "echo > /dev/null"], timeout=60).exit_code == 0


def test_git_can_read_the_objects_that_the_repository_borrows(repository):
    repository.git("clone", "-q", "--shared", ".", "../borrower")
    with loaded(Project(repository.root.with_name("borrower")), "bubblewrap") as workspace:
        assert workspace.run(["git", "show", "HEAD:README.md"], timeout=60).stdout == "A project.\n"


def test_an_image_that_names_another_user_can_write_in_the_workspace(podman, repository):
    storage = Path(podman["run"][-1].removeprefix("--root=")).parent
    command = [*podman["run"], "import", "--quiet", "--change=USER 1234", storage / "image.tar", "localhost/flow-user"]
    subprocess.run(command, check=True)
    assert check(repository, podman | {"image": "localhost/flow-user"}, "echo > new").exit_code == 0
