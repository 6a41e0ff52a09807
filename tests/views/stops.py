"""One repository with a change for each kind of stop, and a person who does exactly what flow prints."""

import copy
import re
import shlex
import sys

from tests.support.fleet import AGENT, LEAN, Fleet
from tests.support.project import Project

# Each change, with the target that it stops at and how it then stands.
STOPS = {
    "unapproved": ("approval", "waiting"),
    "modeless": ("dp-4", "waiting"),
    "asking": ("task:1.1", "waiting"),
    "blocked": ("task:1.1", "waiting"),
    "handmade": ("task:1.1", "waiting"),
    "sloppy": ("task:1.1", "failed"),
    "agentless": ("task:9.9", "failed"),
    "faulted": ("review", "failed"),
}

_SCRIPT = """
    is_unwell = not (HOME / "mended").exists()
    done = is_unwell and change in ("asking", "blocked", "sloppy", "faulted") and target != "acceptance"
    if done and change == "asking":
        print(json.dumps({"status": "question", "question": "Which greeting?", "options": ["hello", "hi"]}))
    elif done and change == "blocked":
        print(json.dumps({"status": "blocked", "reason": "The moon is wrong"}))
    elif done and change == "sloppy":
        honestly()
        Path("app/sloppy.sh").write_text("echo goodbye\\n")
        Path("tests/sloppy.sh").write_text('echo "it said $(sh app/sloppy.sh)"; test "$(sh app/sloppy.sh)" = hello\\n')
    elif done and role == "code-reviewer":
        finding = {"severity": "CRITICAL", "message": "It is rude"}
        print(json.dumps({"verdict": "fail", "findings": [finding]}))
    elif role == "bug-investigator":
        done = True
        if not is_unwell:
            Path("app/faulted.sh").write_text("# Politely.\\necho hello\\n")
    else:
        done = False
"""
_COMMAND = re.compile(
    r"\bflow (?:-C \S+ )?[a-z]+(?: (?!&&)[^\s`]+?(?=[.,]?(?:\s|$)))*?(?=[.,](?:\s|$)| &&|$)", re.MULTILINE
)


def _lean_with(**targets):
    workflow = copy.deepcopy(LEAN)
    for name, settings in targets.items():
        workflow["targets"].setdefault(name.replace("_", "-"), {}).update(settings)
    workflow["targets"]["code"] = workflow["targets"].pop("code")
    if "review" in workflow["targets"]:
        workflow["targets"]["review"] = workflow["targets"].pop("review")
    return workflow


WORKFLOWS = {
    "lean": LEAN,
    "unapproved": _lean_with(approval={"afk": 3}),
    "modeless": _lean_with(
        dp_4={"type": "gate", "decides": "mode", "needs": ["contract", "approval"], "afk": 3},
        code={"needs": ["approval", "dp-4"]},
    ),
    "faulted": _lean_with(
        review={"type": "verdict", "role": "code-reviewer", "needs": "code", "on_fail": {"role": "bug-investigator"}}
    ),
}


class Troubled(Fleet):
    def __init__(self, root, names=STOPS, **settings):
        self._lost = root.with_name("lost-agent")
        agent = [sys.executable, "-S", str(AGENT), str(root.with_name("fleet-agent"))]
        agents = {"default": {"use": "command", "run": agent}, "lost": {"use": "command", "run": [str(self._lost)]}}
        usual = {"limits": {"attempts": 2}, "targets": {"task:9.9": {"agent": "lost"}}, "checks": []}
        super().__init__(root, workflows=WORKFLOWS, agents=agents, **usual | settings)
        self._agent = agent
        self.script(_SCRIPT)
        for name in names:
            self._plan(name)
        self.commit("Plan them all")

    def mend(self):
        """Remove each cause that is outside flow: the agent behaves, and the lost one is back."""
        (self.home / "mended").touch()
        self._lost.write_text(f"#!/bin/sh\nexec {shlex.join(self._agent)}\n")
        self._lost.chmod(0o755)

    def follow(self, advice):
        """Do as `advice` says, and as each command then says, until one has built. Returns what that one printed."""
        typed, shown = [], ""
        while len(typed) < 5:
            commands = [shlex.split(each)[1:] for each in _COMMAND.findall(advice)]
            assert commands, f"After {typed}, no command is given in: {advice}"
            words = commands[0]
            verb = words[2] if words[0] == "-C" else words[0]
            typed.append(words := [_answer_to(shown) if word == "ANSWER" else word for word in words])
            done = self.flow(*words, exit=None, stdin="y\n" * (verb == "archive"))
            if verb in ("build", "run", "archive") and words[0] != "-C":
                return done
            assert done.returncode in (0, 3), (typed, done.output)
            shown, advice = done.output, done.output.strip().splitlines()[-1]
        raise AssertionError(f"It goes round in circles: {typed}")

    def clone_at(self, branch, remote):
        self.git("clone", "-q", "-b", branch, str(remote), str(self.root.with_name("clone")))
        return Project(self.root.with_name("clone"))

    def _plan(self, name):
        self.plan(name, commit=False)
        folder = f"openspec/changes/{name}"
        if name in WORKFLOWS:
            self.write(f"{folder}/.openspec.yaml", f"schema: spec-driven\nworkflow: {name}\n")
        if name == "agentless":
            for file in ("tasks.md", "execution-contract.md"):
                self.replace(f"{folder}/{file}", "1.1", "9.9")
        if name == "handmade":
            head = self.read(f"{folder}/execution-contract.md").partition("```yaml")[0]
            entry = 'tasks:\n- {id: "1.1", kind: manual, covers: [handmade/Greets]}\n'
            self.write(f"{folder}/execution-contract.md", f"{head}```yaml\n{entry}```\n")


def _answer_to(shown):
    """The first of the options that were listed."""
    return re.search(r"^\s*1\W+(\w[\w-]*)", shown, re.MULTILINE)[1]
