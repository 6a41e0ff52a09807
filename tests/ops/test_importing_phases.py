"""A GSD plan among others, and its steps for a person."""

import pytest

from dodo_flow.base.errors import FlowError
from dodo_flow.documents.plans.formats import read_plan
from dodo_flow.graph.project import Project
from dodo_flow.ops.import_plan import import_plan, import_plans

PHASE = ".planning/phases/03-sync"


def plan(file="a.txt", front="", verify="", top="", end=""):
    return (
        f"---\nphase: 03-sync\n{front}\n---\n{top}\n<task><name>Task 1: Write {file}</name><files>{file}</files>\n"
        f"<verify><automated>test -f {file}</automated>\n{verify}</verify></task>\n{end}"
    )


def write(folder, number, **parts):
    return folder.write(f"{PHASE}/{number}-PLAN.md", plan(f"{number}.txt", **parts).encode())


def dependencies(folder):
    imports, left_out = import_plans(Project.open(folder.root), [folder.root / PHASE])
    return {each.change.id: each.change.dependencies for each in imports}, left_out


@pytest.mark.parametrize(
    "front",
    [
        'depends_on: ["03-02"]',
        "depends_on: [02]",
        "depends_on: 2",
        "depends_on:\n  - 03-02-PLAN.md",
        "depends_on: [3-2 (the store)]",
        "depends_on: [03-sync-02]",
        "wave: 2",
    ],
)
def test_a_phase_is_imported_in_the_order_of_its_plans(folder, front):
    write(folder, "03-01", front=front)
    write(folder, "03-02", front="wave: 1")
    assert dependencies(folder) == ({"03-01-sync": ["03-02-sync"], "03-02-sync": []}, [])


def test_nothing_waits_for_a_plan_that_is_done_or_superseded(folder):
    write(folder, "03-01")
    folder.write(f"{PHASE}/03-01-SUMMARY.md", "Done.\n")
    write(folder, "03-02", front="status: superseded")
    write(folder, "03-03")
    write(folder, "03-04", front="depends_on: [01, 02, 02-01]\nsupersedes: [03-03]")
    earlier = folder.write(".planning/phases/02-store/02-01-PLAN.md", plan().encode())
    import_plan(Project.open(folder.root), earlier, "store")
    found, left_out = dependencies(folder)
    assert found == {"03-04-sync": ["store"]}
    assert [each.split()[1:3] for each in left_out] == [["was", "carried"], ["is", "superseded"], ["is", "superseded"]]


def test_a_plan_that_is_imported_later_is_waited_for_under_its_own_name(folder):
    first, second = write(folder, "03-01"), write(folder, "03-02", front="depends_on: [01]")
    change = import_plan(Project.open(folder.root), second).change
    assert change.dependencies == ["03-01-sync"]
    import_plan(Project.open(folder.root), first, "store")
    assert change.reread().dependencies == ["store"]


def test_a_phase_with_a_broken_plan_imports_nothing(folder):
    write(folder, "03-01")
    folder.write(f"{PHASE}/03-02-PLAN.md", "Prose.\n")
    before = folder.contents()
    with pytest.raises(FlowError, match=r"03-02-PLAN\.md has no tasks"):
        dependencies(folder)
    assert folder.contents() == before


@pytest.mark.slow
def test_a_run_builds_a_phase_in_order(scenario):
    scenario.git("init", "-q", "-b", "main")
    scenario.configure()
    write(scenario, "03-01", front="depends_on: [02]")
    write(scenario, "03-02")
    assert "flow run 03-01-sync 03-02-sync" in scenario.flow("import", PHASE).output
    scenario.commit("Start")
    scenario.script("""
        if target.startswith("task:"):
            name = CHANGE.name[:5]
            write(f"{name}.txt", str(Path("03-02.txt").exists())); done = True
    """)
    scenario.flow("run", "03-01-sync", "03-02-sync", "--afk")
    assert scenario.read("03-01.txt") == "True"


@pytest.mark.parametrize(
    "parts",
    [
        {"front": "status: Superseded"},
        {"front": "superseded_by: 03-05"},
        {"front": "superseded: true"},
        {"top": "> **SUPERSEDED** by 03-05"},
        {"top": "**DEPRECATED**: see 03-05"},
        {"top": "<!-- This plan is superseded. -->"},
        {"top": "# Sync\n\n**Status:** abandoned"},
    ],
)
def test_a_superseded_plan_is_refused(folder, parts):
    with pytest.raises(FlowError, match="is superseded"):
        import_plan(Project.open(folder.root), write(folder, "03-01", **parts))


@pytest.mark.parametrize(
    "parts",
    [
        {"front": "superseded: false"},
        {"front": "superseded_by: none"},
        {"top": "<objective>Close superseded sockets</objective>"},
        {"top": "<objective>DEPRECATED_API is no longer called</objective>"},
        {"top": "# CANCELLED orders are grey"},
    ],
)
def test_a_plan_that_only_has_the_word_is_imported(folder, parts):
    assert import_plan(Project.open(folder.root), write(folder, "03-01", **parts)).plan


@pytest.mark.parametrize(
    ("parts", "name"),
    [
        ({"verify": "<human-check><test>Use a phone</test><expected>It fits</expected></human-check>"}, "1-human"),
        ({"verify": "<human-check>Use a phone"}, "1-human"),
        ({"verify": "<human-check>None of the buttons overlap. Use a phone</human-check>"}, "1-human"),
        ({"verify": "<human-check>Console errors: none. Use a phone</human-check>"}, "1-human"),
        ({"verify": "<human-check>Optional fields are grey. Use a phone</human-check>"}, "1-human"),
        ({"verify": "- Manually open the page. Use a phone"}, "1-human"),
        ({"verify": "<manual>Use a phone</manual>"}, "1-human"),
        ({"verify": "Manual check:\n- Use a phone"}, "1-human"),
        ({"end": "<verification><human_check>Use a phone</human_check></verification>"}, "human"),
        ({"end": "<verification>\n1. Human verifies: Use a phone\n2. It builds\n</verification>"}, "human"),
    ],
)
def test_a_human_check_is_a_task_for_a_person(parts, name):
    built, asked = read_plan("PLAN.md", plan(**parts)).tasks
    assert (asked.id, asked.kind, asked.after, asked.blocking) == (name, "manual", (built.id,), False)
    assert "Use a phone" in asked.text
    assert "<" not in asked.text


@pytest.mark.parametrize(
    ("verify", "kinds"),
    [
        ("<human-check>None needed.</human-check>", []),
        ("**Manual check:** N/A", []),
        ("<human-check>Optional: use a phone</human-check>", ["deferred"]),
        ("<manual>Manual check (optional): use a phone</manual>", ["deferred"]),
    ],
)
def test_nobody_waits_for_a_human_check_that_is_empty_or_optional(verify, kinds):
    assert [task.kind for task in read_plan("PLAN.md", plan(verify=verify)).tasks[1:]] == kinds


@pytest.mark.slow
def test_the_verification_waits_for_a_human_check(scenario):
    scenario.git("init", "-q", "-b", "main")
    scenario.configure()
    scenario.write("PLAN.md", plan(verify="<human-check>Use a phone</human-check>").encode())
    scenario.commit("Start")
    scenario.script('if target.startswith("task:"):\n    write("a.txt", "x"); done = True')
    assert "flow accept task:1-human" in scenario.flow("build", "-f", "PLAN.md", "--afk", exit=3).output
    scenario.flow("accept", "task:1-human")
    scenario.flow("build")
    assert scenario.calls() == ["task:1", "review"]
