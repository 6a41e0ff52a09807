"""What a reviewer sees of flow's work: messages, formatting, and locks that are folded away."""

import os
import shutil
import subprocess

import pytest

from dodo_flow.engine.landing.messages import from_template, with_trailers
from tests.support.project import SOURCE
from tests.support.sflow import CHANGE, DESIGN

LONG = "1.1 Teach the parser to read due dates in every format that the design lists, and to refuse the rest."


def hook(project, name, script):
    project.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)


@pytest.fixture
def tool(monkeypatch):
    def on_path(folder, program):
        monkeypatch.setenv("PATH", f"{SOURCE}/.tools/{folder}/node_modules/.bin{os.pathsep}{os.environ['PATH']}")
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed; `make test-long` installs it")

    return on_path


def run(project, *argv):
    done = subprocess.run(argv, cwd=project.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("template", ["{change}: {summary}", "{type}({change}): {summary} [{target}]"])
@pytest.mark.parametrize("change", ["dates", "a-long-name" * 18])
@pytest.mark.parametrize("summary", [LONG, "x" * 200])
def test_a_subject_fits_and_keeps_its_remark(template, change, summary):
    (subject,) = from_template(template, change, "task:1.1", summary, "feat", " (revised)").splitlines()
    assert len(subject) <= 72
    assert "... (revised)" in subject


def test_a_subject_is_cut_between_words_and_follows_the_convention():
    cut = from_template("{change}: {summary}", "dates", "task:1.1", LONG, "feat")
    assert cut == "dates: 1.1 Teach the parser to read due dates in every format that the...\n"
    assert from_template("{type}: {summary}", "fix", "fix", "Totals are wrong.", "fix") == "fix: totals are wrong\n"
    assert from_template("{type}: {summary}", "fix", "fix", "API is down", "fix") == "fix: `API` is down\n"


def test_git_reads_the_trailers_whole_beside_those_of_the_template():
    message = with_trailers("Subject\n\nRefs: 7\n", [("Task", f"{LONG}\nReviewed-by: Nobody")])
    parsed = subprocess.run(["git", "interpret-trailers", "--parse"], input=message, capture_output=True, text=True)
    assert parsed.stdout.splitlines() == [f"Task: {LONG} Reviewed-by: Nobody", "Refs: 7"]
    assert max(map(len, message.splitlines())) <= 72


@pytest.mark.slow
def test_a_message_is_tried_before_the_call_and_names_requirement_and_proof(approved):
    hook(approved, "commit-msg", 'grep -q "^feat(" "$1"')
    assert "git.message" in approved.flow("build", "task:1.1", exit=1).output
    assert approved.calls() == []
    approved.configure(git={"message": "{type}({change}): {summary}"})
    hook(approved, "commit-msg", 'grep -q "^feat(" "$1" && echo "Seen: $(grep -c ^Proof: "$1")" >> "$1"')
    approved.flow("build", "task:1.1")
    assert approved.git("log", "-1", "--format=%B").splitlines() == [
        "feat(demo): 1.1 Build one",
        "",
        "Task: 1.1 Build one",
        "Covers: calc/one",
        "Check: sh tests/one.sh",
        "Proof: red, then green",
        "Seen: 1",
    ]


@pytest.mark.slow
@pytest.mark.parametrize("then", ["", "git diff --quiet"], ids=["passing", "failing once it has formatted"])
def test_a_plan_is_committed_as_the_hook_formats_it_and_stays_approved(planned, tool, then):
    tool("prettier", "prettier")
    planned.write(DESIGN, planned.read(DESIGN).replace("- ", "*   "))
    hook(planned, "pre-commit", f"prettier --write {CHANGE}/*.md {CHANGE}/specs\n{then}")
    planned.approve()
    run(planned, "prettier", "--check", f"{CHANGE}/**/*.md")
    assert planned.git("status", "--porcelain") == ""
    assert planned.statuses()["approval"] == "fresh"


@pytest.mark.slow
def test_a_hook_cannot_reword_what_was_approved(planned):
    hook(planned, "pre-commit", f"echo 'Use a database.' >> {DESIGN}")
    planned.approve()
    assert "database" not in planned.git("show", f"HEAD:{DESIGN}") + planned.read(DESIGN)


@pytest.mark.slow
def test_prettier_and_vitest_pass_over_work_that_is_handed_out(repository, tool):
    tool("prettier", "prettier")
    tool("runners", "vitest")
    repository.write("sum.test.js", 'test("adds", () => {});\n')
    repository.flow("init", "--agent", "claude", "--check", 'vitest run -t "adds"')
    repository.commit("Add a test")
    repository.flow("new", "demo", "Say it")
    workspace = repository.json("next")["work"]["workspace"]
    repository.write(f"{workspace}/half.js", "let   half")
    run(repository, "prettier", "--check", ".")
    assert run(repository, "vitest", "list", "--filesOnly").split() == ["sum.test.js"]
    assert run(repository, "vitest", "list", "--filesOnly", "--root", workspace).split() == ["sum.test.js"]


@pytest.mark.parametrize(
    ("subjects", "rules", "template"),
    [
        (["Add a", "fix: b"], None, "{change}: {summary}"),
        (["feat(a): b", "fix!: c"], None, "{type}({change}): {summary}"),
        ([], "extends: ['@commitlint/config-conventional']", "{type}({change}): {summary}"),
        ([], "rules: {scope-enum: [2, always, [web]]}", "{type}: {summary}"),
    ],
)
def test_init_follows_the_convention_of_the_repository(repository, subjects, rules, template):
    for subject in subjects:
        repository.git("commit", "--allow-empty", "-qm", subject)
    if rules:
        repository.write(".commitlintrc.yml", rules)
    repository.flow("init")
    assert repository.json("config", "git.message")["values"][0]["value"] == template


@pytest.mark.slow
@pytest.mark.parametrize("options", [(), ("--agent", "codex"), ("--check", "make test")])
def test_prettier_accepts_the_first_settings(repository, tool, options):
    tool("prettier", "prettier")
    repository.flow("init", *options)
    run(repository, "prettier", "--check", "flow.yaml")


def test_init_marks_the_locks_of_every_root_as_generated_and_keeps_other_rules(repository):
    repository.write(".gitattributes", "*.png binary")
    repository.flow("init")
    locks = [f"{CHANGE}/flow.lock", "packages/app/openspec/specs/calc/flow.lock"]
    assert repository.git("check-attr", "linguist-generated", *locks).count(": set") == len(locks)
    assert repository.git("check-attr", "binary", "a.png").endswith(": set")


@pytest.mark.slow
def test_an_unattended_archive_is_committed_formatted(closed, tool):
    tool("prettier", "prettier")
    hook(closed, "pre-commit", "prettier --write openspec\ngit diff --quiet")
    assert "Merged 1" in closed.flow("run").stdout
    run(closed, "prettier", "--check", "openspec")
    assert "2 proven" in closed.flow("check", "proof").stdout
