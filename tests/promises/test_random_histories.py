"""Whatever a person does, no text is lost, nothing is wrongly fresh, and nothing is paid for twice."""

import copy
import json
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, note, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from dodo_flow.base.errors import Exit
from dodo_flow.engine.build import BuildOptions, build
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.accept import accept
from dodo_flow.ops.approve import approve, pending_approval
from dodo_flow.ops.views.overview import overview
from tests.promises import oracle
from tests.promises.effort import LONG, SEED
from tests.promises.oracle import DOCUMENTS
from tests.promises.trial import assert_own_work_is_intact, begin_own_work
from tests.support.sflow import CHANGE, Scenario

WITNESS = f"""
texts = {{name: read(CHANGE / file) for name, file in {DOCUMENTS!r}.items()}}
code = "".join(read(path) for path in os.environ["FLOW_OUTPUTS"].split() if path.endswith(".sh"))
with (HOME / "seen.jsonl").open("a") as log:
    log.write(json.dumps(dict(target=target, role=role, attempt=attempt, texts=texts, code=code)) + "\\n")
"""
AGENTS = {
    "honest": "",
    "crashes once": "if attempt == 1 and role != 'code-reviewer': sys.exit(1)",
    "crashes after its work": "honestly(); sys.exit(role != 'code-reviewer')",
    "drops what it did not write": """
if target in ("brief", "proposal", "design", "tasks"):
    (CHANGE / f"{target}.md").unlink(missing_ok=True)
""",
    "writes wrong code": """
if role == "build-executor":
    honestly()
    write(os.environ["FLOW_OUTPUTS"].split()[0], "echo wrong")
    done = True
""",
}

functions = st.sampled_from(["one", "two", "three"])
numbers = st.sampled_from([1, 2, 3])
documents = st.sampled_from(["design", "tasks", "contract", "proposal", "brief"])
agents = st.sampled_from(["honest"] * 8 + list(AGENTS))
builds = st.sampled_from(["build"] * 3 + ["build, but do not approve", "wait"])


class History(RuleBasedStateMachine):
    def __init__(self, closed, folder):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self.project = Scenario(shutil.copytree(closed.root, self.folder / "0"))
        self.witnessed = self.project.agent_home / "seen.jsonl"
        self.authorship, self.ledger = oracle.Authorship(), oracle.Ledger()
        self.edits, self.commits, self.serial, self.has_failed = [], [], 0, False
        for name, text in self.texts().items():
            self.authorship.flow_wrote(name, text)
        self.ledger.done = {oracle.work_for(name, self.texts()) for name in self.fresh() if name != "checks"}
        self.note_what_is_built()
        self.commit()

    def teardown(self):
        shutil.rmtree(self.folder)

    @rule(name=functions, value=numbers, then=builds, agent=agents)
    def edit_a_requirement(self, name, value, then, agent):
        self.edit("specs", re.sub(rf"(?<=`{name}\(\)` SHALL return )\d+", str(value), self.texts()["specs"]))
        self.carry_on(then, agent)

    @rule(wanted=st.dictionaries(functions, numbers, min_size=1), then=builds, agent=agents)
    def edit_the_request(self, wanted, then, agent):
        self.edit("request", "".join(f"{name}() SHALL return {value}.\n" for name, value in wanted.items()))
        self.carry_on(then, agent)

    @rule(name=documents, then=builds, agent=agents)
    def add_a_note(self, name, then, agent):
        if text := self.texts()[name]:
            mine = f"Note {self.next_number()} is mine."
            self.edit(name, f"{mine}\n\n{text}" if name == "contract" else f"{text}\n{mine}\n")
        self.carry_on(then, agent)

    @precondition(lambda self: self.edits)
    @rule(then=builds)
    def take_an_edit_back(self, then):
        name, before, after = self.edits.pop()
        text = self.texts()[name]
        notes = set(oracle.lines(after)) - set(oracle.lines(before))
        kept = "".join(line for line in text.splitlines(keepends=True) if line.strip() not in notes)
        if text:
            self.save(name, before if name in ("request", "specs") else kept)
        self.carry_on(then)

    @rule(name=st.sampled_from(list(DOCUMENTS)[1:]), then=builds, agent=agents)
    def delete_a_document(self, name, then, agent):
        self.authorship.typed.pop(name, None)
        (self.project.root / CHANGE / DOCUMENTS[name]).unlink(missing_ok=True)
        self.carry_on(then, agent)

    @rule(box=st.sampled_from(["[x]", "[ ]"]), then=builds)
    def set_every_box(self, box, then):
        if text := self.texts()["tasks"]:
            self.save("tasks", re.sub(r"\[[ x]\]", box, text))
        self.carry_on(then)

    @rule(name=st.sampled_from(list(DOCUMENTS)))
    def save_in_another_editor(self, name):
        if text := self.texts()[name]:
            self.save(name, "\ufeff" + f"{text}\n\n".replace("\n", "\r\n"))
        self.carry_on("build")

    @rule()
    def clone(self):
        self.commit()
        self.project = self.project.clone(str(self.next_number()))
        self.commits.clear()
        begin_own_work(self.project)
        self.ledger.moved_to_another_machine()
        self.note_what_is_built()

    @rule(squash=st.booleans())
    def rebase_onto_a_teammates_commit(self, squash):
        self.commit()
        git, number = self.project.git, self.next_number()
        git("rm", "-qf", "notes.txt")
        branch, base = git("branch", "--show-current"), git("log", "-1", "--format=%H", "--grep=^Start")
        if squash:
            git("reset", "-q", "--soft", base)
            git("commit", "-q", "-m", "Squashed")
        git("switch", "-q", "--detach", base)
        git("add", self.project.write(f"teammate-{number}.txt", "Theirs.\n"))
        git("commit", "-q", "-m", "Start something else")
        git("rebase", "-q", "HEAD", branch)
        begin_own_work(self.project)
        self.carry_on("build")

    @precondition(lambda self: self.commits)
    @rule(back=st.integers(0, 5))
    def branch_from_an_earlier_commit(self, back):
        commit, authorship = self.commits[-1 - back % len(self.commits)]
        self.commit()
        self.project.git("switch", "-q", "-c", f"branch-{self.next_number()}", commit)
        self.authorship, self.edits = copy.deepcopy(authorship), []
        self.carry_on("build")

    @precondition(lambda self: self.stuck())
    @rule(choice=st.sampled_from(["take the candidate", "keep mine"]))
    def decide(self, choice):
        target = self.stuck()[0]
        if target.status != "waiting":
            self.build("honest", forced=[target.id])
        elif choice == "keep mine" and target.id == "design":
            texts = self.texts()
            accept(self.change(), target.id, candidate=False)
            work = oracle.work_for(target.id, texts)
            self.ledger.done |= {work, (work, oracle.lines(texts[target.id]))}
        else:
            accept(self.change(), target.id, candidate=True)
            self.authorship.typed.pop(target.id, None)
            self.authorship.flow_wrote(target.id, self.texts()[target.id])
        self.carry_on("build")

    @invariant()
    def no_text_is_gone(self):
        self.authorship.assert_all_is_there(self.texts())
        assert_own_work_is_intact(self.project)

    @invariant()
    def nothing_is_wrongly_fresh(self):
        texts = self.texts()
        for name in self.fresh():
            oracle.assert_rightly_fresh(name, texts, self.ledger, lambda path: self.project.git("show", f"HEAD:{path}"))

    def carry_on(self, then, agent="honest"):
        if then == "wait":
            return
        self.nothing_is_wrongly_fresh()
        self.build(agent)
        if then == "build" and any(each.id == "approval" and each.status == "waiting" for each in self.targets()):
            approve(pending_approval(self.change()))
            self.ledger.done.add(oracle.work_for("approval", self.texts()))
            self.build(agent)
        before = self.project.contents()
        assert self.build("honest") == [], "a second build made calls"
        assert self.project.contents() == before, "a second build changed files"

    def build(self, agent, forced=()):
        self.project.script(WITNESS + AGENTS[agent])
        self.witnessed.write_text("")
        before = self.texts()
        options = BuildOptions(targets=forced, force=bool(forced), keep_going=True)
        outcome = build(Project.open(self.project.root), "demo", options)
        calls = [json.loads(line) for line in self.witnessed.read_text().splitlines()]
        ends = [f"{each.kind} {each.target}" for each in outcome.events if each.kind not in ("working", "state")]
        note(f"    {outcome.exit.name}: {', '.join(ends)}")
        for call in calls:
            self.ledger.record(call, forced=call["target"] in forced)
        self.has_failed |= bool(calls) and agent in ("crashes after its work", "writes wrong code")
        assert outcome.exit in (Exit.OK, Exit.WAITING) or self.has_failed, list(map(str, outcome.stopped.values()))
        for name, text in self.texts().items():
            if oracle.lines(text) != oracle.lines(before[name]):
                self.authorship.flow_wrote(name, text)
        self.note_what_is_built()
        return calls

    def note_what_is_built(self):
        texts = self.texts()
        for name in set(self.fresh()) - {"checks"}:
            self.ledger.found_built(name, texts)

    def edit(self, name, text):
        if (before := self.texts()[name]) != text:
            self.edits.append((name, before, text))
            self.save(name, text)

    def save(self, name, text):
        self.authorship.person_wrote(name, self.texts()[name], text)
        self.project.write(f"{CHANGE}/{DOCUMENTS[name]}", text.encode())

    def commit(self):
        self.project.git("add", "-A", CHANGE)
        self.project.git("commit", "-q", "--allow-empty", "-m", "Plan", "--", CHANGE)
        self.commits.append((self.project.git("rev-parse", "HEAD"), copy.deepcopy(self.authorship)))

    def texts(self):
        files = {name: self.project.root / CHANGE / file for name, file in DOCUMENTS.items()}
        return {name: file.read_text("utf-8-sig") if file.exists() else "" for name, file in files.items()}

    def change(self):
        return Change.of(Project.open(self.project.root), "demo")

    def targets(self):
        return overview(self.project.root, "demo", fold=False).changes[0].targets

    def fresh(self):
        return [each.id for each in self.targets() if each.status == "fresh" and not each.skipped]

    def stuck(self):
        return [
            each
            for each in self.targets()
            if (each.status == "waiting" and each.id != "approval") or "used up" in " ".join(each.reasons)
        ]

    def next_number(self):
        self.serial += 1
        return self.serial


@pytest.mark.slow
def test_the_promises_hold_through_random_histories(scenario, tmp_path):
    scenario.start(limits={"calls": 10_000}).plan().approve().finish()
    begin_own_work(scenario)
    run_state_machine_as_test(
        seed(SEED)(lambda: History(scenario, tmp_path)),
        settings=settings(
            max_examples=30 if LONG else 3,
            stateful_step_count=20 if LONG else 10,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
        ),
    )
