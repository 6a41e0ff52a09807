"""What the promises demand of the scripted change, worked out from its files and from what the agent saw.

Nothing here comes from flow: no fingerprint, no receipt, and no status but the one that is being judged.
"""

import re
from collections import defaultdict

DOCUMENTS = {
    "request": "request.md",
    "brief": "brief.md",
    "proposal": "proposal.md",
    "specs": "specs/calc/spec.md",
    "design": "design.md",
    "tasks": "tasks.md",
    "contract": "execution-contract.md",
    "verification": "VERIFICATION.md",
}
_PLAN = ("proposal", "specs", "design", "tasks", "contract")
_MADE_FROM = {
    "brief": ("request",),
    "proposal": ("brief",),
    "specs": ("proposal",),
    "design": ("proposal", "specs"),
    "tasks": ("specs", "design"),
    "contract": _PLAN[:-1],
    "approval": _PLAN,
    "review": _PLAN,
    "verification": _PLAN,
}


def lines(text):
    """What is left of a document when its encoding, spacing and ticks are set aside."""
    return tuple(filter(None, (line.strip("\ufeff ").replace("[x]", "[ ]") for line in text.splitlines())))


def values(text):
    return {name: int(value) for name, value in re.findall(r"(\w+)\(\)`? SHALL return (\d+)", text)}


def task_names(texts):
    return {f"task:{number}": name for number, name in re.findall(r"\] ([\d.]+) Build (\w+)", texts["tasks"])}


def work_for(target, texts):
    """Names what a target is asked to do. A task is known by its function, whatever its number."""
    if name := task_names(texts).get(target):
        return "task", name, values(texts["specs"]).get(name)
    return target, *(lines(texts[name]) for name in _MADE_FROM[target])


class Authorship:
    """Which lines of each document the person typed, and has not taken out again."""

    def __init__(self):
        self.typed = defaultdict(set)
        self._generated = defaultdict(set)

    def person_wrote(self, name, before, after):
        new = set(lines(after)) - set(lines(before)) - self._generated[name]
        self.typed[name] = (self.typed[name] | new) & set(lines(after))

    def flow_wrote(self, name, text):
        self._generated[name] = set(lines(text)) - self.typed[name]

    def assert_all_is_there(self, texts):
        for name, typed in self.typed.items():
            assert typed <= set(lines(texts[name])), f"{name} lost {typed - set(lines(texts[name]))}"


class Ledger:
    """The work that has been done anywhere, and the part of it that this machine need not pay for again."""

    def __init__(self):
        self.done = set()
        self._paid = set()

    def record(self, call, *, forced):
        target, texts = call["target"], call["texts"]
        work, own = work_for(target, texts), texts.get(target, "")
        self.done.add(work)
        # A failed attempt answers for the file that it started from, and a good one for its inputs.
        attempt = (work, call["role"], call["attempt"], lines(own), call["code"])
        receipts = {attempt} if call["role"] != "code-reviewer" or target == "review" else set()
        if call["attempt"] == 1 and receipts:
            assert forced or self._result(target, texts) not in self._paid, f"{target} was paid for twice"
        assert forced or not receipts & self._paid, f"attempt {call['attempt']} at {target} was made twice"
        self._paid |= receipts

    def found_built(self, target, texts):
        self._paid.add(self._result(target, texts))

    def moved_to_another_machine(self):
        self._paid.clear()

    def _result(self, target, texts):
        """No earlier result can serve a document that has other notes in it, or a spec with other values."""
        own = lines(texts.get(target, ""))
        by_hand = own if target == "specs" else tuple(sorted(line for line in own if line.startswith("Note ")))
        return work_for(target, texts), by_hand


def assert_rightly_fresh(target, texts, ledger, committed):
    """`committed` reads a file from HEAD."""
    wanted = values(texts["specs"])
    if target != "checks":
        assert work_for(target, texts) in ledger.done, f"{target} is fresh, but was never built from these inputs"
    if name := task_names(texts).get(target):
        assert committed(f"calc/{name}.sh") == f"echo {wanted[name]}", f"{target} is fresh, with the wrong code"
    elif target == "design":
        stated = {name: int(value) for name, value in re.findall(r"(\w+) is the constant (\d+)", texts["design"])}
        assert stated == wanted or (work_for(target, texts), lines(texts[target])) in ledger.done, "design is behind"
    elif target in ("checks", "review", "verification"):
        built = {name: committed(f"calc/{name}.sh") for name in wanted}
        assert built == {name: f"echo {value}" for name, value in wanted.items()}, f"{target} passes the wrong code"
