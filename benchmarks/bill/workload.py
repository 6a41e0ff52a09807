"""The project, and every file that the coder will write in it. Both sides get the very same text."""

import random
from dataclasses import dataclass
from functools import cache

NAME = "pricing"
CHANGE = f"openspec/changes/{NAME}"
SPEC = f"{CHANGE}/specs/{NAME}/spec.md"
DOCUMENTS = {
    "brief": f"{CHANGE}/brief.md",
    "proposal": f"{CHANGE}/proposal.md",
    "specs": SPEC,
    "design": f"{CHANGE}/design.md",
    "tasks": f"{CHANGE}/tasks.md",
    "contract": f"{CHANGE}/execution-contract.md",
    "verification": f"{CHANGE}/VERIFICATION.md",
}
ALL_TESTS = "python -m unittest discover -s tests -t ."

_MODULES_TO_PLAN, _MODULES_OF_A_TASK, _NEW_FILE_BYTES = 12, 3, 2500
_WORDS = "order price customer basket discount total line rate keeps reads returns each the of with for when and a"


def _prose(seed: str, size: int) -> str:
    """Lines that no other seed gives, so that a text is in a context only if that very text was put there."""
    dice, words = random.Random(seed), _WORDS.split()
    lines = [" ".join(dice.choices(words, k=30))[: min(size, 99)].strip().capitalize() for _ in range(size // 100 or 1)]
    return ".\n".join(lines) + "."


@cache
def _python(seed: str, size: int, head: str = "") -> str:
    dice, text = random.Random(seed), head
    while len(text) < size - 80:
        name = f"{dice.choice(_WORDS.split())}_{dice.randrange(10**6)}"
        text += f'\n\ndef {name}(amount, rate):\n    """{_prose(name, 60)}"""\n'
        text += f"    return round(amount * rate + {dice.randrange(10**4)}, 2)\n"
    return text.lstrip()


@dataclass(frozen=True)
class Task:
    number: int
    modules: tuple[str, ...]
    value: int

    @property
    def id(self) -> str:
        return f"1.{self.number}"

    @property
    def name(self) -> str:
        return f"rule_{self.number:02}"

    @property
    def code(self) -> str:
        return f"shop/{self.name}.py"

    @property
    def test(self) -> str:
        return f"tests/test_{self.name}.py"

    @property
    def check(self) -> str:
        return f"python -m unittest {self.test}"

    @property
    def item(self) -> str:
        return f"{self.id} Add `{self.name}()` in {self.code}, for Fee {self.number}: done when {self.test} passes"

    @property
    def statement(self) -> str:
        return f"`{self.name}()` SHALL return a fee of {self.value}."

    @property
    def requirement(self) -> str:
        scenarios = "".join(
            f"\n#### Scenario: {title} {self.number}\n\n- **WHEN** {_prose(f'when {title}{self.id}', 60)}\n"
            f"- **THEN** {_prose(f'then {title}{self.id}', 60)}\n"
            for title in ("Usual order", "Empty order")
        )
        return f"### Requirement: Fee {self.number}\n\n{self.statement}\n{_prose(self.id, 100)}\n{scenarios}"

    @property
    def files(self) -> dict[str, str]:
        test = (
            f"import unittest\n\nfrom shop.{self.name} import {self.name}\n\n\nclass Fee(unittest.TestCase):\n"
            f"    def test_fee(self):\n        self.assertEqual({self.name}(), {self.value})\n"
        )
        code = f"def {self.name}():\n    return {self.value}  # {self.name}\n"
        return {path: _python(path, _NEW_FILE_BYTES, head) for path, head in ((self.test, test), (self.code, code))}


@dataclass(frozen=True)
class Workload:
    size: int
    module_bytes: int = 10_000
    apart: bool = False
    """Each task has three modules of its own. Otherwise it draws three of the twelve."""
    chained: bool = False
    """Each task needs the one before."""
    slow_approval: bool = False
    """The cache expires while the person reads the plan."""
    one_tool_a_turn: bool = False
    """Otherwise the coder asks at once for all the files that it lacks."""
    edited: bool = False

    @property
    def modules(self) -> dict[str, str]:
        count = max(_MODULES_TO_PLAN, self.size * _MODULES_OF_A_TASK * self.apart)
        paths = (f"shop/module_{number:02}.py" for number in range(1, count + 1))
        return {path: _python(path, self.module_bytes) for path in paths}

    @property
    def modules_to_plan(self) -> list[str]:
        return list(self.modules)[:_MODULES_TO_PLAN]

    @property
    def tasks(self) -> list[Task]:
        paths, dice, tasks = list(self.modules), random.Random(1), []
        for number in range(1, self.size + 1):
            own = paths[(number - 1) * _MODULES_OF_A_TASK : number * _MODULES_OF_A_TASK]
            modules = own if self.apart else sorted(dice.sample(paths, _MODULES_OF_A_TASK))
            is_edited = self.edited and number == self._edited_number
            tasks.append(Task(number, tuple(modules), 1000 + number + 500 * is_edited))
        return tasks

    @property
    def edited_task(self) -> Task:
        return self.tasks[self._edited_number - 1]

    @property
    def _edited_number(self) -> int:
        return (self.size + 1) // 2

    @property
    def request(self) -> str:
        return f"Add {self.size} pricing rules to the shop. {_prose('request', 300)}"

    @property
    def project(self) -> dict[str, str]:
        return {".gitignore": "__pycache__/\n", "shop/__init__.py": "", "tests/__init__.py": "", **self.modules}

    @property
    def files(self) -> dict[str, str]:
        """All the files, as they are once the work is done."""
        documents = {DOCUMENTS[name]: text for name, text in self._documents().items()}
        return self.project | documents | {path: text for task in self.tasks for path, text in task.files.items()}

    def _documents(self) -> dict[str, str]:
        tasks = self.tasks
        decisions = "".join(
            f"### Decision {name}\n\n- Choice: {_prose(f'choice {name}', 100)}\n"
            f"- Reason: {_prose(f'reason {name}', 90)}\n- Instead of: {_prose(f'instead {name}', 90)}\n\n"
            for name in "ABC"
        )
        parts = "".join(f"- `{task.name}()` in {task.code} builds on {', '.join(task.modules)}.\n" for task in tasks)
        rows = "".join(
            f"| {NAME}/Fee {task.number} | met | {task.code} gives {task.value} | {task.test} test_fee |\n"
            for task in tasks
        )
        return {
            "brief": f"# Brief: Pricing\n\n## Today\n\n- {_prose('today', 700)}\n\n"
            f"## Decisions\n\n- {_prose('decided', 500)}\n\n## Open Questions\n\nNone.\n",
            "proposal": f"# Proposal: Pricing\n\n## Why\n\n{_prose('why', 500)}\n\n"
            f"## What Changes\n\n- {_prose('what', 700)}\n\n## Out of Scope\n\n- {_prose('scope', 200)}\n\n"
            f"## Capabilities\n\n### New Capabilities\n\n- `{NAME}`: the fees of an order\n\n"
            f"## Impact\n\n{_prose('impact', 300)}\n\nUser interface: none\n",
            "specs": f"## Purpose\n\n{_prose('purpose', 100)}\n\n## ADDED Requirements\n\n"
            + "\n".join(task.requirement for task in tasks),
            "design": f"# Design: Pricing\n\n## Context\n\n{_prose('context', 600)}\n\n"
            f"## Constraints\n\n- {_prose('constraints', 400)}\n\n## Architecture\n\n{_prose('shape', 800)}\n\n"
            f"{parts}\n## Decisions\n\n{decisions}## Risks\n\n- {_prose('risks', 300)}\n",
            "tasks": "# Tasks\n\n## 1. Rules\n\n" + "".join(f"- [ ] {task.item}\n" for task in tasks),
            "contract": f"# Execution Contract: Pricing\n\n## Intent Lock\n\n{_prose('intent', 200)}\n\n"
            "## Approved Behavior\n\nAs specified.\n\n## Design Constraints\n\n- As designed.\n\n"
            "## Test Obligations\n\nNone.\n\n"
            f"## Task Batches\n\n```yaml\ntasks:\n{''.join(map(self._entry, tasks))}```\n",
            "verification": f"---\nstatus: passed\n---\n\n# Verification: Pricing\n\n{_prose('verified', 100)}\n\n"
            f"## Requirements\n\n| Requirement | Result | Code | Test |\n|---|---|---|---|\n{rows}\n"
            "## Gaps\n\nNone.\n\n## For a Person to Confirm\n\nNone.\n",
        }

    def _entry(self, task: Task) -> str:
        after = f'    after: ["1.{task.number - 1}"]\n' if self.chained and task.number > 1 else ""
        return (
            f'  - id: "{task.id}"\n    covers: ["{NAME}/Fee {task.number}"]\n{after}'
            f"    reads: [{', '.join(task.modules)}]\n    writes: [{task.code}, {task.test}]\n"
            f"    tests: [{task.test}]\n    checks:\n      - run: {task.check}\n"
        )
