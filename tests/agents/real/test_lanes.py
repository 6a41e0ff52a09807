"""Each real program goes on with one conversation from one piece of work to the next."""

import re

from tests.agents.real.model_server import Answer, Say, Write
from tests.agents.real.programs import SETTINGS
from tests.support.sflow import CHANGE, CONTRACT

REPORT = "---\nstatus: passed\n---\n\n# Verification\n\nBoth functions are proven.\n"


def approved_with_a_shared_file(scenario, program):
    scenario.write("shared.txt", "What the tasks have in common.\n" + "A line that both builders need.\n" * 500)
    scenario.start(["one", "two"], execution={"mode": "auto"}).plan()
    for name in ("one", "two"):
        scenario.replace(CONTRACT, f'covers: ["calc/{name}"]', f'covers: ["calc/{name}"]\n    reads: [shared.txt]')
    scenario.configure(agents={"default": SETTINGS[program]}, execution={"mode": "auto"})
    scenario.approve()


def building(name, value):
    test = f'test "$(sh calc/{name}.sh)" = {value}\n'
    return [Write(f"tests/{name}.sh", test), Write(f"calc/{name}.sh", f"echo {value}\n"), Say(f"Built {name}.")]


def plan(prompt):
    return {
        "task:1.1": building("one", 1),
        "task:1.2": building("two", 2),
        "review": [Write("calc/one.sh", "echo 9\n"), Answer({"verdict": "pass", "findings": []})],
        "verification": [Write(f"{CHANGE}/VERIFICATION.md", REPORT), Say("Verified.")],
    }[re.findall(r"^# (\S+), for the change in ", prompt, re.MULTILINE)[-1]]


def test_a_second_task_goes_on_in_the_same_conversation(program, model, scenario):
    approved_with_a_shared_file(scenario, program)
    model.plan = plan
    scenario.flow("build", "task:1.2", "task:1.1")
    assert (scenario.read("calc/one.sh"), scenario.read("calc/two.sh")) == ("echo 1\n", "echo 2\n")
    assert model.heard("Built one.")
    assert model.heard("# task:1.2, for the change in")
    assert str(model.requests[-1]).count("What the tasks have in common.") == 1
    assert str(model.requests[-1]).count("You build one task of an approved change.") == 1


def test_claude_keeps_the_start_of_its_requests_the_same_and_its_reviewer_still_cannot_write(model, scenario):
    approved_with_a_shared_file(scenario, "claude")
    model.plan = plan
    assert "rejected" not in scenario.flow("build", "closing").output
    starts = [(request["tools"], request["system"][1:]) for request in model.requests]
    builders, reviewers = starts[:6], starts[6:]
    assert builders == [builders[0]] * 6
    assert reviewers == [reviewers[0]] * 4
    assert "You build one task" in str(builders[0])
    assert model.heard("# review, for the change in")
    assert not model.heard("Built one.")
    assert scenario.read("calc/one.sh") == "echo 1\n"
