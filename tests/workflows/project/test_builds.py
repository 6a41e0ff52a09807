import pytest

from tests.workflows.project.reports import CHECK, CITED, CODE, FILES, FIRST, SECOND, answer, archive, report

TEST_FAILED = (
    ("status: passed", "status: gaps_found"),
    ("Security | skipped", "Security | failed"),
    ("| Minor | functional", "| Critical | security"),
)


def standing(project, name):
    targets = project.json("status", "-c", "project")["changes"][0]["targets"]
    return next(target["status"] for target in targets if target["id"] == name)


def approve(project):
    project.flow("approve", "-c", "project", "--yes")


@pytest.mark.slow
def test_reports_are_paid_for_once_and_make_each_other_no_staler(project):
    names = ["test", "audit", "health", "intel", "architecture"]
    project.flow("build", "intel")
    assert project.calls() == ["intel"]
    project.flow("build", *names)
    assert sorted(project.calls()) == ["architecture", "audit", "health", "test"]
    assert "calc/one.sh" in project.read(FILES["test"]).partition("## Evidence")[2]

    project.configure(checks=[CHECK], limits={"attempts": 2})
    project.write("openspec/changes/next/request.md", "More.\n")
    project.commit("Add the reports")
    clone = project.clone()
    clone.flow("build", *names)
    assert clone.calls() == []
    assert clone.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_a_test_report_cannot_pass_when_a_command_failed(project):
    project.configure(checks=[CHECK], tests={"security": ["echo one advisory; exit 7"]})
    answer(project, test=[report("test"), report("test", *TEST_FAILED)])
    project.flow("build", "test", exit=1)
    prompt = project.last_prompt("test")
    assert "one advisory\n[exited 7]" in prompt
    assert "the status cannot be passed when `echo one advisory; exit 7` exited 7" in prompt
    assert "exited 7" in project.read(FILES["test"]).partition("## Evidence")[2]
    assert project.calls() == ["test", "test"]

    project.flow("build", "test", exit=1)
    assert project.calls() == []


@pytest.mark.slow
def test_a_passed_test_report_does_not_outlive_its_commands(project, tmp_path):
    project.configure(checks=[CHECK], tests={"security": [f"test ! -e {tmp_path}/advisory"]})
    answer(project, test=[report("test", ("Security | skipped", "Security | passed"))])
    project.flow("build", "test")
    project.commit("Add the report")

    (tmp_path / "advisory").touch()
    answer(project, test=[report("test", *TEST_FAILED)])
    clone = project.clone()
    clone.flow("build", "test", exit=1)
    assert "status: gaps_found" in clone.read(FILES["test"])


@pytest.mark.slow
def test_with_no_test_command_a_person_is_needed_and_proposed_commands_are_not_run(project, tmp_path):
    project.configure()
    edits = [("Functional | passed", "Functional | reviewed"), ("Commands\n", f"Commands\n\n`touch {tmp_path}/ran`\n")]
    answer(project, test=[report("test", *edits), report("test", *edits, ("status: passed", "status: human_needed"))])
    project.flow("build", "test", exit=3)
    assert "flow ran no functional test" in project.last_prompt("test")
    assert not (tmp_path / "ran").exists()


def test_an_unknown_tier_and_an_unusable_command_are_refused_before_any_call(project):
    project.configure(tests={"securty": ["true"], "functional": [{"run": "true", "stdout_matches": "("}]})
    output = project.flow("build", "test", exit=2).output
    assert project.flow("status", exit=2).output == output
    assert "Did you mean 'security'?" in output
    assert "not a regular expression" in output
    assert project.calls() == []


@pytest.mark.slow
def test_an_audit_with_a_critical_finding_fails_and_asking_again_changes_nothing(project):
    critical = ("| Minor |", "| Critical |")
    failed = [("status: passed", "status: gaps_found"), ("quality | passed", "quality | failed")]
    answer(project, audit=[report("audit", critical), report("audit", critical, *failed)])
    project.flow("build", "audit", exit=1)
    assert "a Critical finding stands" in project.last_prompt("audit")
    assert "The library SHALL handle one." in project.last_prompt("audit")
    project.calls()

    answer(project, audit=[report("audit")])
    project.flow("build", "audit", exit=1)
    assert project.calls() == []
    project.replace(CODE, "first", "mended")
    project.flow("build", "audit")


@pytest.mark.slow
def test_context_with_an_invented_citation_never_lands(project):
    answer(project, intel=[report("intel", (CITED, "`calc/invented.sh:4`"))])
    assert "calc/invented.sh does not exist" in project.flow("build", "intel", exit=1).output
    assert not project.exists(FILES["intel"])


@pytest.mark.slow
def test_a_code_edit_makes_context_stale_and_its_revision_must_cite_the_new_lines(project):
    project.flow("build", "intel")
    project.replace(FILES["intel"], "## Overview\n", "## Overview\n\nAsk before deploying.\n")
    project.write(CODE, "echo 1\n")
    assert standing(project, "intel") == "stale"

    unmended = project.read(FILES["intel"])
    mended = project.read(FILES["intel"]).replace(CITED, f"`{CODE}:1`")
    answer(project, intel=[unmended, mended])
    project.flow("build", "intel")
    assert project.read(FILES["intel"]) == mended
    assert f" {CODE}" in project.last_prompt("intel").partition("Changed:")[2]


def test_a_persons_own_architecture_document_is_adopted_as_it_is(project):
    project.write(FILES["architecture"], "# How it works\n\nOne script for each constant.\n")
    project.flow("build", "architecture")
    assert project.calls() == []


@pytest.mark.slow
def test_architecture_informs_later_prompts_and_keeps_every_decision(project):
    project.flow("build", "architecture")
    project.write("calc/two.sh", "echo 2\n")
    answer(project, architecture=[report("architecture", ("ADR-1", "ADR-2"))], audit=[report("audit")])
    assert "ADR-1 was removed" in project.flow("build", "architecture", exit=1).output
    assert project.read(FILES["architecture"]) == report("architecture")

    project.flow("build", "audit")
    assert "### ADR-1" in project.last_prompt("audit")


@pytest.mark.slow
def test_the_health_trend_must_agree_with_the_earlier_report(project):
    project.flow("build", "health")
    project.write("calc/two.sh", "echo 2\n")
    steady = report("health").replace("| - | new |", "| 2 | same |")
    versions = [steady.replace("| 2 | 2 | same |", f"| 3 | {row} |", 1) for row in ("4 | better", "2 | worse")]
    answer(project, health=versions)
    project.flow("build", "health")
    assert "security is 'better', from '4' to 3, but the earlier report gave it a 2" in project.last_prompt("health")
    assert project.read(FILES["health"]) == versions[1]
    assert standing(project, "health") == "fresh"


@pytest.mark.slow
def test_evolve_appends_only_what_a_person_agreed_to_from_newly_archived_changes(project):
    first = report("takeaways", ("Some words", "One script a constant.\n- Prohibition: No loops."))
    answer(project, takeaways=[first], intel=[report("intel")])
    project.flow("build", "intel")
    project.flow("build", "evolve", exit=3)
    assert "Constants are shell scripts." in project.last_prompt("takeaways")
    assert not project.exists(FILES["evolve"])

    project.replace(FILES["takeaways"], "- Prohibition: No loops.\n", "")
    project.write("openspec/changes/next/request.md", "Not ready.\n")
    approve(project)
    assert project.git("ls-files", "openspec/changes/next") == ""
    project.flow("build", "evolve")
    assert project.read(FILES["evolve"]).endswith(f"## {FIRST}\n\n- Decision: One script a constant.\n")
    assert project.calls() == ["intel", "takeaways"]
    assert standing(project, "intel") == "stale"

    project.replace(FILES["evolve"], "a constant.", "a constant, always.")
    before = project.read(FILES["evolve"])
    archive(project, SECOND, "Tests use plain sh.")
    draft, entry = project.read(FILES["takeaways"]), f"\n## {SECOND}\n\n- Dependency: No test runner.\n"
    answer(project, takeaways=[draft, draft + entry])
    project.flow("build", "evolve", exit=3)
    prompt = project.last_prompt("takeaways")
    assert "+Tests use plain sh." in prompt
    assert "+Constants are shell scripts." not in prompt
    assert f"{SECOND} has no section" in prompt
    assert project.read(FILES["evolve"]) == before

    approve(project)
    project.flow("build", "evolve")
    assert project.read(FILES["evolve"]) == before + entry


@pytest.mark.slow
def test_a_change_whose_section_a_person_struck_is_not_asked_for_again(project):
    project.flow("build", "evolve", exit=3)
    project.write(FILES["takeaways"], "# Takeaways\n")
    archive(project, SECOND, "Tests use plain sh.")
    answer(project, takeaways=[report("takeaways", (FIRST, SECOND), ("Decision: Some words", "Contract: Plain sh"))])
    project.flow("build", "evolve", exit=3)
    approve(project)
    project.flow("build", "evolve")
    assert SECOND in project.read(FILES["evolve"])
    assert FIRST not in project.read(FILES["evolve"])


@pytest.mark.slow
def test_an_edit_that_is_taken_back_brings_back_the_earlier_reports_for_free(project):
    project.flow("build", "health", "test")
    project.write("calc/two.sh", "echo 2\n")
    answer(project, health=[report("health").replace("| - | new |", "| 2 | same |")], test=[report("test")])
    project.flow("build", "health", "test")
    project.calls()
    (project.root / "calc/two.sh").unlink()
    project.flow("build", "health", "test")
    assert project.calls() == []
    assert project.read(FILES["health"]) == report("health")


@pytest.mark.slow
def test_a_stale_report_stops_no_commit_and_can_be_accepted(project):
    project.flow("build", "intel")
    project.commit("Add the context")
    project.write("calc/two.sh", "echo 2\n")
    project.git("add", "-A")
    project.flow("check", "--staged")
    project.flow("check")
    project.flow("check", "intel", exit=1)
    project.flow("accept", "intel")
    project.flow("check", "intel")
    assert project.calls() == ["intel"]


def test_evolve_costs_nothing_while_nothing_is_archived(project):
    project.git("rm", "-rq", "openspec/changes/archive")
    project.flow("build", "evolve")
    assert project.calls() == []
    assert not project.exists(FILES["evolve"])
