"""What follows when the reviewer of a run rejects a change."""

import textwrap

import pytest

from tests.support.fleet import Fleet, phases

pytestmark = pytest.mark.slow

FINDING = "CRITICAL app/poor.sh:1: it says nothing of its purpose"
MENDS = "os.system(\"echo '# It greets.' >> app/poor.sh\")"


@pytest.fixture
def fleet(tmp_path):
    fleet = Fleet(tmp_path / "project", workflow="sflow", limits={"attempts": 2})
    fleet.plan("poor")
    return fleet


def script(fleet, *, fixes_needed, mender=MENDS):
    fleet.script(f"""
        if done := role == "bug-investigator":
            assert {FINDING!r} in prompt
            {textwrap.dedent(mender)}
        elif done := target == "acceptance" and Path("app/poor.sh").read_text().count("#") < {fixes_needed}:
            print(json.dumps({{"verdict": "fail", "findings": [{FINDING!r}]}}))
    """)


def work(fleet):
    begun = (each for each in fleet.log() if each["edge"] == "begin")
    return ["fix" if each["role"] == "bug-investigator" else each["target"] for each in begun]


JUDGED = ["review", "verification", "acceptance"]


def test_a_rejected_change_is_mended_judged_again_and_merged(fleet):
    script(fleet, fixes_needed=1)

    assert phases(fleet.run()) == {"poor": "merged"}

    assert work(fleet) == ["task:1.1", *JUDGED, "fix", *JUDGED]
    assert fleet.read("app/poor.sh") == "echo hello\n# It greets.\n"
    assert "poor: fix what acceptance found" in fleet.git("log", "--format=%s")


def test_the_rounds_are_bounded_across_runs_until_a_retry(fleet):
    script(fleet, fixes_needed=3)

    row = fleet.run(exit=1)["poor"]

    assert (row["phase"], row["reason"]) == ("rejected", f"{FINDING}\nIts rounds of mending are used up")
    assert work(fleet) == ["task:1.1", *JUDGED, "fix", *JUDGED, "fix", *JUDGED]
    assert phases(fleet.run(exit=1)) == {"poor": "rejected"}
    assert len(work(fleet)) == 12
    assert phases(fleet.run("--retry")) == {"poor": "merged"}


@pytest.mark.parametrize(
    ("mender", "calls", "why"),
    [
        ("Path('app/poor.sh').write_text('echo broken')", 2, "nothing was landed"),
        ("print(json.dumps({'status': 'blocked', 'reason': 'the finding is wrong'}))", 1, "the finding is wrong"),
        ("print(json.dumps({'status': 'question', 'question': 'Which purpose?'}))", 1, "asks: Which purpose?"),
    ],
)
def test_a_fix_that_comes_to_nothing_leaves_it_rejected_and_is_not_paid_for_twice(fleet, mender, calls, why):
    script(fleet, fixes_needed=1, mender=mender)

    for _ in range(2):
        row = fleet.run(exit=1)["poor"]
        assert (row["phase"], work(fleet).count("fix")) == ("rejected", calls)
        assert row["reason"].startswith(FINDING)
        assert row["reason"].endswith(why)
    assert fleet.git("show", "flow/poor:app/poor.sh") == "echo hello"
