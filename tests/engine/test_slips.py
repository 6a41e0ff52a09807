"""A slip, by a person or an agent, is named, and costs nothing that it need not."""

from threading import Event

import pytest

from dodo_flow.base.commands import Check
from dodo_flow.base.process import Finished
from dodo_flow.engine.actions.new_changes import with_keys
from dodo_flow.engine.checks import shortfall
from dodo_flow.engine.jobs import deviations
from dodo_flow.engine.jobs.evidence import with_evidence
from dodo_flow.engine.jobs.reviews import Review
from dodo_flow.store.notes import Attempt
from tests.support.sflow import CHANGE


def start_with(scenario, targets, **settings):
    return scenario.start(workflow="notes", workflows={"notes": {"targets": targets}}, **settings)


@pytest.mark.parametrize(
    ("expected", "result"),
    [
        ({"stdout_matches": "^é$", "stdout_not_matches": "warned", "stderr_matches": "warned"}, None),
        ({"stdout_matches": "warned"}, "printed nothing that matches /warned/"),
        ({"stdout_not_matches": "é"}, "printed something that matches /é/"),
        ({"stderr_matches": "é"}, "printed nothing on stderr that matches /é/"),
        (
            {"stdout_not_matches": "(a+)+$", "timeout": "0.1s"},
            "printed what could not be matched against /(a+)+$/ within 0.1s",
        ),
    ],
)
def test_a_checks_patterns_are_matched_within_its_time(expected, result):
    done = Finished(0, f"{'a' * 60}!\né\n", "warned", 0)
    assert shortfall(Check("true", **expected), done, Event()) == result


@pytest.mark.slow
def test_a_question_in_prose_goes_to_a_person_and_other_last_words_are_shown(scenario):
    start_with(scenario, {"note": {"out": "note.md"}}, limits={"attempts": 1, "calls": 2})
    scenario.script("done = True; print('I have no shell.' if 'A: ' in prompt else 'I read it.\\n\\nWhich zone?')")
    assert "the agent asks: Which zone?" in scenario.flow("build", exit=3).output
    assert "flow answer note 'Use UTC'" in scenario.flow("answer", "Use UTC", exit=2).stderr
    scenario.flow("answer", "note", "Use UTC")
    assert "It said: I have no shell." in scenario.flow("build", exit=1).output
    assert "in an earlier build, so it was not called again" in scenario.flow("build", exit=1).output
    assert scenario.calls() == ["note", "note"]
    forecast = scenario.json("build", "-n", "-B")
    assert (forecast["most"], forecast["limit"]) == (0, "limits.calls")


@pytest.mark.slow
def test_an_output_outside_the_change_is_revised_and_not_adopted(scenario):
    scenario.write("CHANGELOG.md", "- An earlier change\n")
    start_with(scenario, {"log": {"in": ["request.md"], "out": "/CHANGELOG.md"}})
    scenario.script("done = True; write(Path('CHANGELOG.md'), '- An earlier change\\n- This one\\n')")
    scenario.flow("build")
    assert [call["mode"] for call in scenario.all_calls()] == ["revise"]
    assert "one() SHALL return 1." in scenario.last_prompt("log")
    assert scenario.read("CHANGELOG.md") == "- An earlier change\n- This one\n"


def test_a_persons_report_with_no_status_is_no_failed_verdict(scenario):
    start_with(scenario, {"judged": {"type": "verdict", "out": "report.md"}}, agents={})
    scenario.flow("build", exit=3)
    scenario.write(f"{CHANGE}/report.md", "Looks fine\n")
    assert "has no valid status" in scenario.flow("build", exit=3).output
    scenario.write(f"{CHANGE}/report.md", "---\nstatus: passed\n---\nLooks fine\n")
    scenario.flow("build")


def test_a_changes_name_is_no_reason_to_abandon_it_and_starting_it_again_keeps_its_metadata(repository):
    assert "project-wide" in repository.flow("new", "project", exit=2).stderr
    repository.flow("new", "demo", "Mend it")
    assert "flow abandon -c demo" in repository.flow("abandon", "demo", exit=2).stderr
    repository.replace(f"{CHANGE}/.openspec.yaml", "schema:", "# Ask first.\ndependencies: [other]\nschema:")
    repository.flow("new", "demo", "--workflow", "hotfix")
    assert repository.read(f"{CHANGE}/.openspec.yaml").startswith("# Ask first.\ndependencies: [other]\nschema:")


def test_a_key_of_the_metadata_is_replaced_however_the_file_was_saved():
    saved = '\ufeffworkflow: tweak\r\n"skip_specs": true\r\nparent: a'.encode()
    assert with_keys(saved, {"workflow": "sflow", "skip_specs": False}) == b"parent: a\nworkflow: sflow\n"


def test_a_serious_finding_counts_wherever_its_severity_stands():
    assert not Review("pass", [{"file": "a.py", "severity": "critical", "what": "It loses data"}]).passes
    assert Review("pass", [{"file": "a.py", "severity": "minor"}]).passes


@pytest.mark.parametrize(("rule", "asks"), [("3", False), ('"Rule 2"', False), ('"4, not 1"', True), ("12", True)])
def test_a_deviation_is_as_serious_as_any_rule_that_it_names(rule, asks):
    assert bool(deviations.structural(Attempt("", f'{{"deviations": [{{"rule": {rule}}}]}}'))) == asks


def test_a_note_below_the_evidence_outlives_the_loss_of_the_closing_marker():
    report = with_evidence(b"Report\n", "old").rpartition(b"<!--")[0] + b"My note\n"
    assert b"My note" in with_evidence(report, "new")


@pytest.mark.slow
def test_a_command_that_crashed_is_called_again_only_when_that_is_asked_for(approved):
    approved.script("sys.exit('a typo')")
    approved.flow("build", "task:1.1", exit=1)
    assert approved.calls()
    approved.script()
    assert "flow build -B task:1.1" in approved.flow("build", "task:1.1", exit=1).stderr
    assert approved.calls() == []
    approved.flow("build", "-B", "task:1.1")
    assert approved.calls() == ["task:1.1", "task:1.1/review"]
