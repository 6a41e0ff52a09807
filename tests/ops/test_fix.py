"""`flow fix`, on a project whose total of nothing is wrong."""

import json
import textwrap

import pytest

from tests.support.project import Project

ASKED = "the total of nothing should be 0"
WRONG = "def total(prices):\n    return sum(prices) if prices else None\n"
RIGHT = "def total(prices):\n    return sum(prices)\n"
OLD_TEST = "from shop import total\n\n\ndef test_two():\n    assert total([1, 2]) == 3\n"
NEW_TEST = "from shop import total\n\n\ndef test_nothing():\n    assert total([]) == 0\n"
PINNED = "\n\ndef test_empty():\n    assert total([]) is None\n"
FAILING = "def test_broken():\n    assert 1 == 2\n"
PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q -p no:cacheprovider"
CODE, TEST = f"write('shop.py', {RIGHT!r})\n", f"write('tests/test_nothing.py', {NEW_TEST!r})\n"
SHELL_TEST = 'python -c "import shop; assert shop.total([]) == 0"\n'
slow = pytest.mark.slow


def fixer_does(shop, code):
    shop.script(f"if role == 'fixer':\n{textwrap.indent(textwrap.dedent(code), '    ')}\n    done = True\n")


def committed(shop):
    return shop.git("show", "--name-only", "--format=").split()


def configure(shop, **settings):
    shop.configure(**{"checks": [PYTEST], **settings})
    shop.commit("Configure")


@pytest.fixture
def shop(scenario):
    scenario.git("init", "-q", "-b", "main")
    scenario.write("shop.py", WRONG)
    scenario.write("tests/test_shop.py", OLD_TEST)
    configure(scenario)
    fixer_does(scenario, CODE + TEST)
    return scenario


def test_one_command_makes_one_call_and_one_commit_and_a_second_makes_none(shop):
    shown = shop.flow("fix", ASKED).output
    assert "red, then green, by tests/test_nothing.py::test_nothing" in shown
    assert (shop.calls(), shop.subjects()[1:]) == (["fix"], [f"fix: {ASKED}"])
    assert committed(shop) == ["shop.py", "tests/test_nothing.py"]
    assert not shop.git("status", "--porcelain", "--ignored")
    assert not shop.exists("openspec")
    assert ASKED in shop.last_prompt("fix")
    assert len(shop.last_prompt("fix")) < 2000
    assert shop.json("cost")["total"]["calls"] == 1

    shop.git("commit", "-q", "--amend", "-m", "Reworded")
    assert "fixed before" in shop.flow("fix", f" {ASKED}\n").output
    assert (shop.calls(), len(shop.subjects())) == ([], 2)
    assert "No fix is under way" in shop.flow("fix", exit=2).output


def test_what_cannot_be_proven_is_refused_before_it_is_paid_for(shop):
    configure(shop, checks=[])
    assert "checks:" in shop.flow("fix", ASKED, exit=2).output
    assert "exited 127 on HEAD" in shop.flow("fix", ASKED, "--check", "pytset", exit=2).output
    shop.flow("fix", " ", "--check", PYTEST, exit=2)
    shop.flow("fix", ASKED, "--check", PYTEST, env={"FLOW_ROLE": "builder"}, exit=2)
    assert not shop.calls()


SLOPPY = {
    "nothing": ("pass", "changed no file"),
    "no test": (CODE, "added no test"),
    "no code": (TEST, "test_nothing"),
    "a test that passed before": (CODE + f"write('tests/test_more.py', {OLD_TEST!r})", "no test newly fails"),
    "a skipped test": (
        CODE + f"write('tests/test_more.py', 'import pytest\\npytestmark = pytest.mark.skip\\n' + {NEW_TEST!r})",
        "was skipped",
    ),
    "a test that is not collected": (CODE + f"write('tests/nothing.py', {NEW_TEST!r})", "no test newly fails"),
    "a breakage": (TEST + "write('shop.py', 'def total(prices):\\n    return 0\\n')", "test_two"),
    "an edit of the settings": (CODE + TEST + "write('flow.yaml', '{}')", "outside its boundary"),
}


@slow
@pytest.mark.parametrize("slip", SLOPPY)
def test_sloppy_work_never_lands_even_where_head_is_red(shop, slip):
    shop.write("tests/test_broken.py", FAILING)
    configure(shop, limits={"attempts": 1})
    head, (code, reason) = shop.git("rev-parse", "HEAD"), SLOPPY[slip]
    fixer_does(shop, code)
    assert reason in shop.flow("fix", ASKED, exit=1).output
    shop.flow("fix", ASKED, exit=1)
    assert (shop.calls(), shop.git("rev-parse", "HEAD"), shop.read("shop.py")) == (["fix"], head, WRONG)


@slow
def test_a_failure_on_head_is_excused_and_mending_it_is_no_red(shop):
    shop.write("tests/test_broken.py", FAILING)
    shop.write("tests/test_known.py", NEW_TEST)
    configure(shop)
    fixer_does(shop, f"{CODE}write('tests/test_more.py', {OLD_TEST!r})\nif attempt == 2: {TEST}")
    shown = shop.flow("fix", ASKED).output
    assert "attempt 1 rejected: no test newly fails" in shown
    assert "failed on HEAD already: tests/test_broken.py::test_broken" in shown


@slow
def test_a_check_with_only_an_exit_status_may_name_the_test_that_is_to_come(shop):
    fixer_does(shop, f"write('tests/nothing.sh', {SHELL_TEST!r})\nif attempt == 2: {CODE}")
    shown = shop.flow("fix", ASKED, "--check", "sh tests/nothing.sh").output
    assert "attempt 1 rejected" in shown
    assert "by the exit status" in shown
    assert committed(shop) == ["shop.py", "tests/nothing.sh"]


@slow
def test_other_checks_judge_the_same_work_with_no_call(shop):
    configure(shop, limits={"attempts": 1})
    shop.flow("fix", ASKED, "--check", f"{PYTEST} tests/test_shop.py", exit=1)
    shop.flow("fix", "--check", PYTEST)
    assert shop.calls() == ["fix"]


@slow
@pytest.mark.parametrize("edit", [OLD_TEST, OLD_TEST + PINNED.replace("is None", "== 0")], ids=["removed", "changed"])
def test_a_test_that_pinned_the_bug_changes_on_a_persons_word(shop, edit):
    shop.write("tests/test_shop.py", OLD_TEST + PINNED)
    shop.commit("Pin it")
    fixer_does(shop, f"{CODE}{TEST}write('tests/test_shop.py', {edit!r})")
    shown = shop.flow("fix", ASKED, exit=3).output
    assert "test_empty" in shown
    assert "-    assert total([]) is None" in shown
    assert shop.calls() == ["fix", "fix"]
    shop.flow("fix", exit=3)
    shop.flow("accept", "fix", "--candidate", env={"FLOW_ROLE": "fixer"}, exit=2)
    shop.flow("accept", "fix", "--candidate")
    shop.flow("fix")
    assert (shop.calls(), shop.read("tests/test_shop.py")) == ([], edit)


@slow
def test_a_reviewer_sees_a_test_that_was_weakened_and_still_passes(shop):
    fixer_does(shop, f"{CODE}{TEST}write('tests/test_shop.py', {OLD_TEST.replace('== 3', '> 0')!r})")
    shop.flow("fix", ASKED)
    assert [call["role"] for call in shop.all_calls()] == ["fixer", "code-reviewer"]
    assert "test_two" in shop.last_prompt("fix")


@slow
def test_uncommitted_work_is_left_alone_and_is_in_the_way_only_where_the_fix_writes(shop):
    shop.write("notes.txt", "Mine.\n")
    shop.git("add", "notes.txt")
    shop.write("shop.py", f"{WRONG}# Mine.\n")
    assert "uncommitted work where this writes: shop.py" in shop.flow("fix", ASKED, exit=3).output
    assert "# Mine." in shop.read("shop.py")
    shop.git("checkout", "shop.py")
    shop.flow("fix")
    assert (shop.calls(), shop.git("status", "--porcelain")) == (["fix"], "A  notes.txt")
    assert committed(shop) == ["shop.py", "tests/test_nothing.py"]


KILL_FLOW = 'test "$1" != {} || ! grep -q refs/heads/main || {{ kill -9 $(ps -o ppid= -p $PPID); exit 1; }}'
OBSTACLES = {
    "a refused message": ("commit-msg", "exit 1", 1),
    "a refused patch": ("pre-commit", "! test -e tests/test_nothing.py", 1),
    "a kill before the branch moves": ("reference-transaction", KILL_FLOW.format("prepared"), -9),
    "a kill after it has": ("reference-transaction", KILL_FLOW.format("committed"), -9),
}


@slow
@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_a_refused_commit_or_a_kill_is_not_paid_for_twice(shop, obstacle):
    hook, code, exit = OBSTACLES[obstacle]
    configure(shop, limits={"attempts": 1})
    file = shop.write(f".git/hooks/{hook}", f"#!/bin/sh\n{code}\n")
    file.chmod(0o755)
    shop.flow("fix", ASKED, exit=exit, real_start=True)
    file.unlink()
    shop.flow("fix", ASKED)
    assert (shop.calls(), shop.subjects().count(f"fix: {ASKED}")) == (["fix"], 1)
    assert (shop.read("shop.py"), shop.git("status", "--porcelain")) == (RIGHT, "")


@slow
@pytest.mark.parametrize(
    "reply", [{"status": "question", "question": "Zero?"}, {"status": "blocked", "reason": "Zero?"}]
)
def test_a_question_or_a_block_waits_for_an_answer_and_keeps_the_work(shop, reply):
    fixer_does(shop, f"if 'Yes, zero' in prompt: {CODE}else: {TEST.strip()}; print({json.dumps(reply)!r})")
    for _ in range(2):
        assert "Zero?" in shop.flow("fix", ASKED, exit=3).output
    shop.flow("fix", "--answer", "Yes, zero")
    assert (shop.calls(), committed(shop)) == (["fix", "fix"], ["shop.py", "tests/test_nothing.py"])


@slow
def test_each_fix_has_its_own_budget_and_the_users_hooks_run(shop):
    log = shop.agent_home / "hooks"
    hooks = {name: [f'echo "$FLOW_EVENT $FLOW_TARGET" >> {log}; echo Mind the cents'] for name in ("before", "after")}
    configure(shop, limits={"calls": 1}, hooks=hooks)
    fixer_does(shop, CODE)
    assert "limit of 1 agent call" in shop.flow("fix", "something else", exit=4).output
    fixer_does(shop, CODE + TEST)
    shop.flow("fix", ASKED)
    assert log.read_text().splitlines() == ["before fix", "before fix", "after fix"]
    assert "Mind the cents" in shop.last_prompt("fix")


@slow
def test_a_reverted_fix_is_not_made_again_unasked(shop):
    request = f"{ASKED}\n\nSigned-off-by: Nobody"
    shop.flow("fix", "-", stdin=request)
    assert "> Signed-off-by" in shop.git("log", "-1")
    assert shop.git("log", "-1", "--format=%(trailers:keyonly)").split() == ["Check", "Proof"]
    shop.git("revert", "--no-edit", "HEAD")
    assert "taken out since" in shop.flow("fix", request, exit=3).output
    shop.flow("fix", "-B")
    assert (shop.calls(), shop.read("shop.py")) == (["fix", "fix"], RIGHT)


@slow
def test_work_that_outgrows_a_hotfix_is_kept_and_becomes_a_change(shop):
    fixer_does(shop, f"{CODE}{TEST}for name in ('one', 'two'): write(f'calc/{{name}}.sh', 'echo begun')")
    shown = shop.flow("fix", "one() SHALL return 1.", exit=3).output
    assert "it has 3 files, and the limit is 2" in shown
    assert not shop.exists("openspec")
    shop.flow("fix", "--as-change", "demo")
    assert "+echo begun" in shop.read("openspec/changes/demo/request.md")
    assert shop.read("shop.py") == WRONG
    shop.script("if role == 'build-executor': assert 'begun' in read('calc/one.sh') and not read('calc/two.sh')")
    assert "is complete" in shop.flow("build", "--afk").output


@slow
def test_an_assistant_does_a_fix_beside_a_change(shop):
    shop.flow("new", "demo", "one() SHALL return 1.")
    work = shop.json("next", "--fix", ASKED)["work"]
    workspace = Project(shop.root / work["workspace"])
    assert "Nothing was changed" in shop.flow(*work["submit"].split()[1:], exit=2).output
    workspace.write("shop.py", RIGHT)
    assert shop.json("next")["work"]["target"] == "brief"
    assert shop.json("next", "fix")["work"] == work
    assert shop.json("submit", "fix", exit=1)["findings"][0].startswith("it added no test")
    workspace.write("tests/test_nothing.py", NEW_TEST)
    done = shop.json("submit", "fix")
    assert (done["result"], done["next"]["status"], shop.calls()) == ("accepted", "done", [])
    assert committed(shop) == ["shop.py", "tests/test_nothing.py"]


@slow
def test_with_a_manual_agent_the_fix_is_left_for_flow_next_until_it_is_dropped(shop):
    assert "flow next fix" in shop.flow("fix", ASKED, "--agent", "manual", exit=3).output
    assert ASKED in shop.json("next")["work"]["prompt"]
    shop.flow("fix", "--drop")
    assert "no active change" in shop.flow("next", exit=2).output
    assert not shop.exists(".flow-work")


@slow
def test_an_assistant_asks_for_a_fix_over_mcp(shop):
    from dodo_flow.serve.mcp_server import flow_next

    work = flow_next(fix=ASKED, project_dir=str(shop.root)).work
    assert (work.target, work.checks) == ("fix", [PYTEST])
    assert "was rejected" in shop.flow("submit", "--reply", "Done.", exit=1).output


@slow
def test_a_commit_that_is_made_meanwhile_is_kept_and_the_fix_is_proven_on_it(shop):
    shop.write("check.sh", f"test -e {shop.root}/moved || ! test -e tests/test_nothing.py || sh {shop.root}/move.sh\n")
    shop.write("move.sh", f"cd {shop.root} && touch moved && git add moved && git commit -q -m Meanwhile\n")
    configure(shop, checks=[PYTEST, "sh check.sh"])
    shop.flow("fix", ASKED)
    assert (shop.calls(), shop.subjects()[-2:]) == (["fix"], ["Meanwhile", f"fix: {ASKED}"])


@slow
def test_an_assistants_patch_that_needs_a_person_says_how_to_read_it(shop):
    workspace = Project(shop.root / shop.json("next", "--fix", ASKED)["work"]["workspace"])
    for path, text in {"shop.py": RIGHT, "tests/test_nothing.py": NEW_TEST, "schema.sql": "-- More.\n"}.items():
        workspace.write(path, text)
    assert "Read it with: flow fix" in shop.flow("submit", exit=3).output
    assert "+-- More." in shop.flow("fix", exit=3).output
    shop.flow("accept", "fix", "--candidate")
    assert (shop.json("next")["status"], shop.calls(), shop.exists(".flow-work")) == ("done", [], False)
