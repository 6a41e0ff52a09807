import json
import re
import tomllib
from pathlib import Path

import pytest

from dodo_flow.graph.project import Project
from dodo_flow.ops.install.json_settings import with_item
from dodo_flow.ops.install.skills import install_skills

ALL = ("claude", "codex", "opencode", "gemini")
KEYS = ("hooks", "SessionStart")


def test_users_files_and_edits_are_left_alone_and_flows_own_are_kept_current(repository):
    repository.write(".claude/agents/flow-writer.md", "Mine.\n")
    settings = repository.write(".gemini/settings.json", "{ // mine\n}\n").read_text()
    shown = repository.flow("install", "skills", *ALL).stdout
    assert (repository.read(".claude/agents/flow-writer.md"), shown.count("Left ")) == ("Mine.\n", 2)
    assert repository.read(".gemini/settings.json") == settings
    assert "{{args}}" in tomllib.loads(repository.read(".gemini/commands/flow/hotfix.toml"))["prompt"]
    before = repository.contents()
    install_skills(Project.open(repository.root), ALL)
    assert repository.contents() == before

    repository.replace(".claude/skills/flow/SKILL.md", "lightest", "safest")
    repository.write("flow.yaml", "workflows: {post: {description: A blog post., targets: {draft: {out: draft.md}}}}")
    install_skills(Project.open(repository.root), ALL)
    assert "`post`: A blog post." in repository.read(".agents/skills/flow/SKILL.md")
    assert "safest" in repository.read(".claude/skills/flow/SKILL.md")

    repository.write("flow.yaml", "")
    repository.replace(".opencode/commands/flow/post.md", "A blog post", "My post")
    repository.write(".claude/commands/flow/mine.md", "Mine.\n")
    removed = [
        each.path for each in install_skills(Project.open(repository.root), ALL).files if each.result == "removed"
    ]
    assert [Path(path).name for path in removed] == ["post.md", "post.toml"]
    assert [path for path in repository.contents() if "/post." in str(path)] == [".opencode/commands/flow/post.md"]
    assert repository.exists(".claude/commands/flow/mine.md")


def test_no_skill_decides_for_the_person(repository):
    for placed in install_skills(Project.open(repository.root), ALL).files:
        instructions, _, limits = Path(placed.path).read_text().partition("## What is the person's")
        assert not re.search(r"flow (approve|accept|answer)\b|gates resolve|--afk", instructions), placed.path
        assert ("Never run `flow approve`" in limits) == placed.path.endswith("SKILL.md")


def test_a_link_out_of_the_project_is_not_followed_but_a_users_own_is(repository, tmp_path):
    (outside := tmp_path / "dotfiles").mkdir()
    (repository.root / ".claude").symlink_to(outside)
    install_skills(Project.open(repository.root), ["claude"])
    assert list(outside.iterdir()) == []

    (Path.home() / ".claude").mkdir()
    (Path.home() / ".claude/settings.json").symlink_to(outside / "settings.json")
    repository.flow("install", "skills", "claude", "--global")
    assert json.loads((outside / "settings.json").read_text())["hooks"]["SessionStart"][0]["matcher"] == "compact"
    assert (Path.home() / ".claude/skills/flow-next/SKILL.md").exists()


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        '\ufeff{\r\n\t"model": "é}",\r\n\t"allow": [1,  2]\r\n}\r\n',
        '{"x": {"hooks": 1}, "hooks": {"Stop": []}}',
        '{\n  "hooks": {\n    "SessionStart": [\n      {"mine": true}\n    ]\n  }\n}\n',
    ],
)
def test_a_hook_is_added_to_settings_by_inserting_text_only(text):
    merged, expected = with_item(text, KEYS, {"new": 1}), json.loads(text.lstrip("\ufeff"))
    expected.setdefault("hooks", {}).setdefault("SessionStart", []).append({"new": 1})
    assert json.loads(merged.lstrip("\ufeff")) == expected
    assert any(merged.startswith(text[:cut]) and merged.endswith(text[cut:]) for cut in range(len(text)))
