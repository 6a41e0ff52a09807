import re
import shutil
import subprocess

import pytest

from dodo_flow.documents.markdown.front_matter import front_matter

REPORTS = ("test", "audit", "health", "intel", "architecture", "evolve")


@pytest.mark.slow
def test_each_project_target_has_a_command_whose_flow_commands_work(repository):
    repository.write("flow.yaml", "checks: ['true']\n")
    repository.flow("install", "skills", "claude", "gemini", "opencode")
    repository.commit("Install")
    for name in REPORTS:
        assert repository.exists(f".gemini/commands/flow/{name}.toml")
        assert repository.exists(f".opencode/commands/flow/{name}.md")
        asked = repository.read(f".claude/commands/flow/{name}.md")
        repository.flow(*re.search(r"`flow (revise \w+) ", asked)[1].split(), "Be brief", "-c", "project")
        handed = repository.json(*re.search(r"`flow (next .*) --json`", asked)[1].split())
        # There is no archived change to draw takeaways from.
        assert (handed["status"] == "done") if name == "evolve" else (handed["work"]["target"] == name)


def test_a_workflow_keeps_its_command_beside_a_report_of_the_same_name(repository):
    repository.write("flow.yaml", "workflows: {audit: {extends: tweak}}")
    repository.flow("install", "skills", "claude")
    assert "the workflow `audit`" in repository.read(".claude/commands/flow/audit.md")


def test_no_skill_claims_a_request_for_having_an_openspec_folder(repository):
    repository.flow("install", "skills", "claude")
    for name in ("flow", "flow-next"):
        about = front_matter(name, repository.read(f".claude/skills/{name}/SKILL.md")).data["description"]
        assert "openspec/" not in about
        assert re.search(r"(not use when|unless) .*OpenSpec", about)


@pytest.mark.slow
def test_all_that_is_installed_passes_prettier(repository):
    prettier = shutil.which("prettier") or pytest.skip("prettier is not installed")
    repository.write("flow.yaml", 'workflows:\n  note:\n    description: "Notes: short ones"\n    extends: tweak\n')
    repository.flow("install", "skills", "claude", "codex", "opencode", "gemini")
    checked = subprocess.run([prettier, "--check", "."], cwd=repository.root, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr
