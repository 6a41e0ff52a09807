"""A small project, and sound reports on it, made by filling in the templates."""

import re

from dodo_flow.base.files import bundled
from tests.support.specs import requirement, spec

CODE = "calc/one.sh"
CITED = f"`{CODE}:2`"
CHECK = f'test "$(sh {CODE})" = 1'
FIRST, SECOND = "2026-01-05-one", "2026-02-09-two"
TEMPLATES = {
    "test": "project-test.md",
    "audit": "project-audit.md",
    "health": "project-health.md",
    "intel": "project-context.md",
    "architecture": "project-architecture.md",
    "takeaways": "project-takeaways.md",
}
FILES = {
    "test": "openspec/reports/test.md",
    "audit": "openspec/reports/audit.md",
    "health": "openspec/reports/health.md",
    "intel": "openspec/CONTEXT.md",
    "architecture": "openspec/ARCHITECTURE.md",
    "takeaways": "openspec/reports/takeaways.md",
    "evolve": "openspec/EVOLUTION.md",
}
_VALUES = {
    "path:line": CITED,
    "passed, gaps_found or human_needed": "passed",
    "passed, failed or reviewed": "passed",
    "passed, failed, reviewed or skipped": "skipped",
    "passed, failed or skipped": "passed",
    "passed or failed": "passed",
    "Critical, Major or Minor": "Minor",
    "tier": "functional",
    "round": "code quality",
    "capability": "calc",
    "met or gap": "met",
    "1 to 5": "2",
    "Critical, Scheduled or Monitored": "Monitored",
    "dimension": "coverage",
    "file or folder": "calc/",
    "Active, Draft, Superseded or Deprecated": "Draft",
    "archived change, or none": "none",
    "archived change": FIRST,
    "Abstraction, Decision, Contract, Dependency or Prohibition": "Decision",
}


def skeleton(target):
    return (bundled("templates") / "documents" / TEMPLATES[target]).read_text()


def report(target, *edits):
    """The filled template, with the first `old` of each pair replaced by its `new`."""
    text = re.sub(r"FLOW-FILL\((.*?)\)", lambda match: _VALUES.get(match[1], "Some words"), skeleton(target))
    for old, new in edits:
        assert old in text
        text = text.replace(old, new, 1)
    return text


def archive(project, name, decision):
    project.write(f"openspec/changes/archive/{name}/design.md", f"# Design\n\n## Decisions\n\n{decision}\n")


def set_up(scenario):
    scenario.git("init", "-q", "-b", "main")
    scenario.configure(checks=[CHECK])
    scenario.write(CODE, "# The first constant.\necho 1\n")
    scenario.write("openspec/specs/calc/spec.md", spec(requirement("One")))
    archive(scenario, FIRST, "Constants are shell scripts.")
    scenario.commit("Start")
    return scenario


def answer(scenario, **versions):
    """What the agent writes for each target: a version for each attempt, the last for any more."""
    scenario.script(
        f"versions = {versions!r}[target]\n"
        "write(os.environ['FLOW_OUTPUTS'].strip(), versions[min(attempt, len(versions)) - 1])\n"
        "done = True\n"
    )
