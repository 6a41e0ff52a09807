"""The projects that the manual's examples take for granted, with the names that it uses."""

import functools
import json
import subprocess
import sys
import textwrap

import pytest
import yaml

from dodo_flow.serve.web_page import FOLDER as WEB_PAGE
from tests.living.old_code import describe, old_project
from tests.manual.shown import block_with
from tests.support.code_host import Host
from tests.support.plans import GSD, node, workflow
from tests.support.project import SOURCE
from tests.support.sflow import AGENT
from tests.support.specs import delta, requirement, spec, write_change
from tests.workflows.project import reports
from tests.workflows.ui.bakery import DESIGN as UI_DESIGN

CHANGE = "openspec/changes/due-dates"


def kept(situation):
    """For one that takes a build to reach."""
    return functools.wraps(situation)(lambda reader: reader.reach_once(situation))


def _agent_does(reader, condition, code):
    """The scripted agent runs this in place of its usual work."""
    file = reader.project.agent_home / "script.py"
    before = file.read_text() if file.exists() else ""
    file.write_text(f"{before}\nif {condition}:\n{textwrap.indent(textwrap.dedent(code), '    ')}\n    done = True\n")


def _commit_everything(reader):
    reader.project.git("init", "-q", "-b", "main")
    reader.project.commit("Start")


def _add_a_remote(reader):
    Host(reader.project, reader.monkeypatch)


# Before any change


def without_flow(reader):
    """A project that has no flow.yaml. The scripted agent overrides whichever one is chosen in it."""
    reader.project.write("services/api/openspec/specs/todo/spec.md", spec(requirement("Items")))
    reader.project.write("openspec/specs/todo/spec.md", spec(requirement("Items"), requirement("Due dates")))
    _commit_everything(reader)
    settings = reader.project.agent_home / "flow.yaml"
    agent = {"use": "command", "run": [sys.executable, "-S", str(AGENT)]}
    settings.write_text(yaml.safe_dump({"agents": {"default": agent}}))
    reader.monkeypatch.setenv("FLOW_CONFIG", str(settings))
    _agent_does(reader, "target == 'brief'", "write(CHANGE / 'brief.md', 'one() SHALL return 1.')")


def set_up(reader):
    project = reader.project
    project.configure(workflows=yaml.safe_load(block_with("docs/workflows.md", "notes:"))["workflows"])
    project.write("ci.yaml", "limits: {usd: 5}\n")
    project.write("ticket.md", "Let a task have a due date.\n")
    project.write("plan.md", "Staging first.\n")
    project.write("openspec/specs/todo/spec.md", spec(requirement("Items"), requirement("Due dates")))
    _commit_everything(reader)


def with_a_bug(reader):
    reader.project.configure(checks=["sh tests/total.sh"])
    reader.project.write("total.sh", "echo none\n")
    reader.project.write("tests/total.sh", "sh total.sh\n")
    _commit_everything(reader)
    _agent_does(
        reader, "target == 'fix'", "write('total.sh', 'echo 0'); write('tests/total.sh', 'sh total.sh | grep 0')"
    )


def with_old_code(reader):
    project = reader.project
    describe(old_project(project))
    project.git("switch", "-q", "-c", "refunds")
    for path in ("src/billing/refunds.py", "src/tax.py"):
        project.write(path, "RATE = 20\n")
    project.commit("Refund")


def with_other_tools_plans(reader):
    set_up(reader)
    project = reader.project
    for phase in ("01-core/01", "03-sync/03"):
        project.write(f".planning/phases/{phase}-01-PLAN.md", GSD.replace("02-constants", phase.partition("/")[0]))
    project.write("03-01-PLAN.md", GSD)
    for feature in ("001-photo-albums", "004-add-command"):
        project.write(f"specs/{feature}/tasks.md", f"# Tasks: {feature}\n\n## Phase 1: Core\n\n- [ ] T001 Build one\n")
    project.write("workflow.json", workflow(node("lint")))
    project.commit("Plan elsewhere")
    _agent_does(
        reader,
        "target == 'contract'",
        """
        contract()
        task = {"id": "T001", "writes": ["calc/one.sh"], "checks": ["sh calc/one.sh"]}
        file = CHANGE / "execution-contract.md"
        write(file, read(file).replace("tasks:", f"tasks: [{json.dumps(task)}]"))
        """,
    )


# One change, due-dates, on its way


@kept
def requested(reader):
    set_up(reader)
    reader.project.flow("new", "due-dates", "one() SHALL return 1. two() SHALL return 2.")


@kept
def planned(reader):
    requested(reader)
    reader.project.plan()


@kept
def approved(reader):
    planned(reader)
    reader.project.approve()


@kept
def complete(reader):
    approved(reader)
    reader.project.finish()


def archived(reader):
    complete(reader)
    reader.project.flow("archive", "due-dates", "--yes")


def with_three_task_lists(reader):
    set_up(reader)
    for name, marks in {"base": "  ", "ours": "x ", "theirs": " x"}.items():
        reader.project.write(f"{name}.md", f"- [{marks[0]}] 1.1 Store\n- [{marks[1]}] 1.2 Show\n")


def designing(reader):
    planned(reader)
    reader.project.flow("revise", "design", "say where it is stored")


@kept
def edited(reader):
    complete(reader)
    reader.project.replace(f"{CHANGE}/specs/calc/spec.md", "return 2", "return 3")


@kept
def revised(reader):
    designing(reader)
    reader.project.plan()


def reworded(reader):
    complete(reader)
    reader.project.replace(f"{CHANGE}/proposal.md", "every day", "daily")


def much_built(reader):
    edited(reader)
    reader.project.flow("build", "--afk")


def undone(reader):
    revised(reader)
    reader.project.flow("undo", "design")


@kept
def asked(reader):
    designing(reader)
    reader.project.flow("team", "gates", "park", "design", "Which store?", "-o", "Postgres", "-o", "Redis")


def with_a_candidate(reader):
    designing(reader)
    design = f"{CHANGE}/design.md"
    reader.project.write(design, reader.project.read(design) + "\nMy own line.\n")
    _agent_does(reader, "target == 'design'", "(CHANGE / 'design.md').unlink(); design()")
    reader.project.plan()


def with_a_manual_task(reader):
    planned(reader)
    project = reader.project
    project.write(f"{CHANGE}/tasks.md", project.read(f"{CHANGE}/tasks.md") + "- [ ] 3.1 Try it (manual)\n")
    project.flow("build", "--afk", exit=3)


def past_mending(reader):
    approved(reader)
    reader.project.configure(checks=["false"], limits={"attempts": 1})
    _agent_does(reader, "role == 'bug-investigator'", "write('calc/one.sh', 'echo 1 # Again.')")
    reader.project.flow("build", exit=3)


def with_a_damaged_lock(reader):
    complete(reader)
    reader.project.replace(f"{CHANGE}/flow.lock", "targets:\n", "targets:\n<<<<<<< ours\n=======\n>>>>>>> theirs\n")


def with_work_out(reader):
    approved(reader)
    workspace = reader.project.json("next", "task:1.2")["work"]["workspace"]
    work = "mkdir -p calc tests; echo 'echo 2' > calc/two.sh; echo 'sh calc/two.sh' > tests/two.sh"
    subprocess.run(work, shell=True, cwd=workspace, check=True)


def with_a_review_out(reader):
    complete(reader)
    reader.project.flow("revise", "review", "look again")
    reader.project.flow("next", "review")


def with_a_note(reader):
    set_up(reader)
    reader.project.flow("team", "notes", "write", "rollout", "Staging first.")


@kept
def _with_evidence(reader):
    complete(reader)
    reader.project.flow("team", "units", "set", "due-dates", "--pr", "42")
    reader.project.flow("team", "ledger", "record", "42", "HEAD", "unit-test-verified", "They passed")


def with_a_pull_request(reader):
    _with_evidence(reader)
    reader.own_words["9fceb02"] = reader.project.git("rev-parse", "HEAD")
    _add_a_remote(reader)


def at_home(reader):
    complete(reader)
    (reader.home / "work").mkdir()
    (reader.home / "work/shop").symlink_to(reader.project.root)


def in_a_job(reader):
    two_approved(reader)
    reader.monkeypatch.setenv("GITHUB_OUTPUT", str(reader.project.root / "step-output"))


def with_the_web_page(reader):
    if not (WEB_PAGE / "index.html").exists():
        pytest.skip("The web page is not built. Run: make web")
    complete(reader)


def clashing(reader):
    """The main spec and the change have each edited one requirement."""
    set_up(reader)
    project = reader.project
    theirs, ours, both = (requirement("Due dates", f"It SHALL warn {when}.") for when in ("early", "late", "twice"))
    write_change(project, "due-dates", delta(modified=ours), "todo")
    project.commit("Propose")
    project.write("openspec/specs/todo/spec.md", spec(requirement("Items"), theirs))
    project.commit("Warn early")
    _agent_does(reader, "role == 'spec-merger'", f"write(os.environ['FLOW_OUTPUTS'].strip(), {both!r})")


# Two changes, for `flow run`


@kept
def two_approved(reader):
    approved(reader)
    reader.project.flow("new", "tags", "three() SHALL return 3.")
    reader.project.flow("build", "-c", "tags", exit=3)
    reader.project.flow("approve", "-c", "tags", "--yes")


def two_uncommitted(reader):
    """As after `flow init` and two `flow new`: git has neither the settings nor the changes."""
    reader.project.write("README.md", "A project.\n")
    _commit_everything(reader)
    reader.project.configure(workflow="hotfix")
    for name, function in (("due-dates", "one"), ("tags", "two")):
        reader.project.flow("new", name, f"{function}() SHALL return 1.")


def hosted(reader):
    complete(reader)
    _add_a_remote(reader)


def start_an_owner(reader):
    reader.enter("flow run --stay --port 8080").wait_for("127.0.0.1")


def owned(reader):
    complete(reader)
    start_an_owner(reader)


def under_way(reader):
    owned(reader)
    reader.project.flow("client", "mark", "due-dates")
    reader.project.flow("client", "start")


# The examples


def _todo(reader):
    reader.project.copy_from(SOURCE / "examples/todo")
    (reader.project.root / "python").chmod(0o755)


def todo_without_flow(reader):
    """The example's prepared answers, from an agent that can also take feedback."""
    _todo(reader)
    reader.project.write("pytest.ini", "[pytest]\ntestpaths = tests\n")  # The prepared answers hold tests too.
    (reader.project.root / "flow.yaml").unlink()
    without_flow(reader)
    (reader.project.agent_home / "script.py").unlink()
    _agent_does(
        reader,
        "role != 'code-reviewer'",
        """
        from runpy import run_path
        example = run_path("replay/agent.py")
        answer = example["ANSWERS"] / target.replace(":", "-")
        if target.startswith("task:"):
            example["replay"](answer, Path(), example["days_asked_for"](CHANGE))
        elif mode == "create" or target == "verification":
            example["replay"](answer, CHANGE)
        elif target == "design" and feedback() not in read(CHANGE / "design.md"):
            write(CHANGE / "design.md", read(CHANGE / "design.md") + feedback())
        """,
    )


def todo_planned(reader):
    _todo(reader)
    _commit_everything(reader)
    reader.project.flow("new", "due-dates", "Give items due dates")
    reader.project.plan()


def widen_due_soon(reader):
    reader.project.replace(f"{CHANGE}/specs/due-dates/spec.md", "within 3 days", "within 7 days")


def narrow_the_window_in(path):
    return lambda reader: reader.project.replace(path, "SOON_DAYS = 7", "SOON_DAYS = 2")


def shown_a_draft(reader):
    reader.project.copy_from(SOURCE / "examples/bakery")
    _commit_everything(reader)
    reader.project.flow("new", "weekly-loaves", "Show which loaves we bake on which day")
    reader.project.plan()


def a_frontend(reader):
    reader.project.write("site/styles.css", "body { margin: 0 }\n")
    set_up(reader)
    design = f"{UI_DESIGN}\n## Old and New\n\n| text | oklch(0.3 0.03 55) | oklch(0.27 0.03 55) |\n"
    task = {
        "id": "1.1",
        "covers": "ui-design.md",
        "writes": "site/styles.css",
        "red": False,
        "checks": ["test -d site"],
    }
    _agent_does(reader, "target == 'ui-design'", f"write(CHANGE / 'ui-design.md', {design!r})")
    _agent_does(
        reader,
        "target == 'plan'",
        f"""
        contract()
        file = CHANGE / "execution-contract.md"
        write(file, read(file).replace("tasks:", {f"tasks: [{json.dumps(task)}]"!r}))
        write(CHANGE / "tasks.md", "- [ ] 1.1 Darken the page")
        """,
    )


def wordcount(reader):
    """The example's prepared answers, for any request."""
    reader.project.copy_from(SOURCE / "examples/wordcount")
    reader.project.configure()
    _commit_everything(reader)
    _add_a_remote(reader)
    _agent_does(
        reader,
        "True",
        """
        import shutil
        answer = Path("replay/cycle-1", target.replace(":", "-"))
        shutil.copytree(answer, Path() if target.startswith("task:") else CHANGE, dirs_exist_ok=True)
        print(read(answer.with_suffix(".json")))
        """,
    )


# Playbooks and reports


def explorable(reader):
    set_up(reader)
    _agent_does(
        reader, "role == 'explorer'", r"write(os.environ['FLOW_OUTPUTS'].strip(), '## Facts\n- At `ci.yaml:1`.')"
    )
    _agent_does(reader, "target == 'plan'", "values = lambda text: {'one': 1}; plan()")


def split(reader):
    explorable(reader)
    changes = block_with("docs/playbooks.md", "### Change:")
    _agent_does(reader, "target == 'split'", f"write(CHANGE / 'changes.md', {changes!r})")
    reader.project.flow("new", "notes", "Keep and search notes", "--workflow", "orchestrate")
    reader.project.flow("build", exit=3)


def surveyed(reader):
    project = reports.set_up(reader.project)
    reports.answer(project, **{target: [reports.report(target)] for target in reports.TEMPLATES})
    project.flow("build", "intel")
