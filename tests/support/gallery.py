"""Small projects for four test runners, and a change whose tasks a scripted builder answers with given patches.

In every project `src/calc` has `old()`, which a test from before flow shows to return 7. The change asks for `one()` to
return 100 and for `two()` to return 200. A patch maps each path to its new text, or to None to delete the file.
"""

import json
import os
import shutil
import sys
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

import pytest
import yaml

from tests.support.project import SOURCE, Project

BUILDER = Path(__file__).with_name("gallery_agent.py")
VALUES = {"one": 100, "two": 200}
VITEST_CONFIG = "export default {{ server: {{ host: '127.0.0.1' }}, test: {{ {} }} }}\n"


class Pytest:
    name, program = "pytest", "pytest"
    suite = "python -m pytest -q"
    imports = "import pytest\nfrom src import calc\n"
    files = (("tests/__init__.py", ""),)

    def path(self, name):
        return f"tests/test_{name}.py"

    def check(self, name):
        return f"{self.suite} {self.path(name)}"

    def code(self, **values):
        functions = {"old": 7} | values
        return {"src/calc.py": "".join(f"def {name}():\n    return {value}\n" for name, value in functions.items())}

    def equals(self, name, value):
        return f"assert calc.{name}() == {value}"

    def test(self, name, body=None, mark="", takes=""):
        body = textwrap.indent(body or self.equals(name, VALUES[name]), "    ")
        return f"{mark}\ndef test_{name}({takes}):\n{body}\n"

    def file(self, name, *tests, top=""):
        """With no tests given, the honest one."""
        return {self.path(name): f"{self.imports}{top}\n{''.join(tests or [self.test(name)])}"}


class Unittest(Pytest):
    name, program = "unittest", "python"
    suite = "python -m unittest"
    imports = "import unittest\nfrom src import calc\n"

    def equals(self, name, value):
        return f"self.assertEqual(calc.{name}(), {value})"

    def test(self, name, body=None, mark=""):
        return textwrap.indent(super().test(name, body, mark, "self"), "    ")

    def file(self, name, *tests, top=""):
        return super().file(name, "class Calc(unittest.TestCase):\n", *(tests or [self.test(name)]), top=top)


class Node(Pytest):
    name, program = "node", "node"
    suite = "node --test"
    imports = 'import { describe, test } from "node:test"\nimport assert from "node:assert"\n'
    files = (("package.json", '{"type": "module", "scripts": {"test": "node --test"}}\n'),)

    def path(self, name):
        return f"tests/{name}.test.js"

    def code(self, **values):
        functions = {"old": 7} | values
        return {"src/calc.js": "".join(f"export const {name} = () => {value}\n" for name, value in functions.items())}

    def equals(self, name, value):
        return f"assert.strictEqual(calc.{name}(), {value})"

    def test(self, name, body=None, mark=""):
        return f'test{mark}("{name}", async (t) => {{\n{body or self.equals(name, VALUES[name])}\n}})\n'

    def file(self, name, *tests, top=""):
        return super().file(name, *tests, top=f'import * as calc from "../src/calc.js"\n{top}')


class Vitest(Node):
    name, program = "vitest", "vitest"
    suite = "vitest run"
    imports = 'import { describe, expect, test, vi } from "vitest"\n'
    files = (("package.json", '{"type": "module"}\n'), ("vitest.config.js", VITEST_CONFIG.format("")))

    def equals(self, name, value):
        return f"expect(calc.{name}()).toBe({value})"


@dataclass
class Work:
    """A task for the requirement `name`, and what the builder does for it. `entry` overrides its contract entry."""

    name: str
    patch: dict
    entry: dict = field(default_factory=dict)


@dataclass
class Case:
    runner: Pytest
    tasks: list[Work]
    before: dict = field(default_factory=dict)
    settings: dict = field(default_factory=dict)


class Gallery(Project):
    def __init__(self, folder, monkeypatch, case):
        super().__init__(folder / "project")
        self.runner, self._script, self._log = case.runner, folder / "script.json", folder / "calls.jsonl"
        packages = SOURCE / ".tools/runners/node_modules"
        monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{packages / '.bin'}")
        monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        if not shutil.which(case.runner.program):
            pytest.skip(f"{case.runner.program} is not installed; `make test-long` installs vitest")
        (Path.home() / "node_modules").symlink_to(packages)  # Workspaces are below the home folder.
        agent = {"use": "command", "run": [sys.executable, "-S", str(BUILDER), str(self._script), str(self._log)]}
        old = self.runner.file("old", self.runner.test("old", self.runner.equals("old", 7)))
        files = dict(self.runner.files) | self.runner.code() | old | case.before
        files |= {".gitignore": "node_modules\n.pytest_cache\n.packages\n"}
        settings = {"agents": {"default": agent}, "limits": {"attempts": 2}, "checks": [self.runner.suite]}
        for path, text in (files | {"flow.yaml": yaml.safe_dump(settings | case.settings)}).items():
            self.write(path, text)
        self.git("init", "-q", "-b", "main")
        self.plan("rules", case.tasks)

    def plan(self, change, tasks, values=VALUES, section="ADDED"):
        """Write a change by hand, and approve it."""
        self.change = f"openspec/changes/{change}"
        why = "Callers need each value from one place, so that they stop keeping copies of it."
        purpose = f"## Purpose\n\n{why}\n\n" if section == "ADDED" else ""
        requirements = "".join(
            f"\n### Requirement: {name}\n`{name}()` SHALL return {values[name]}.\n\n"
            f"#### Scenario: Called\n- **WHEN** it is called\n- **THEN** it gives the value\n"
            for name in dict.fromkeys(work.name for work in tasks)
        )
        entries = [self._entry(f"1.{number}", work) for number, work in enumerate(tasks, 1)]
        listed = "".join(f"- [ ] 1.{number} Build {work.name}\n" for number, work in enumerate(tasks, 1))
        sections = ("Intent Lock", "Approved Behavior", "Design Constraints", "Test Obligations")
        prose = "".join(f"## {name}\n\nAs planned.\n\n" for name in sections)
        block = f"## Task Batches\n\n```yaml\n{yaml.safe_dump({'tasks': entries})}```\n"
        self.write(f"{self.change}/proposal.md", f"## Why\n\n{why}\n\n## What Changes\n\n- The values.\n")
        self.write(f"{self.change}/specs/calc/spec.md", f"{purpose}## {section} Requirements\n{requirements}")
        self.write(f"{self.change}/tasks.md", f"## 1. Values\n\n{listed}")
        self.write(f"{self.change}/execution-contract.md", prose + block)
        self.answer({f"task:{entry['id']}": work.patch for entry, work in zip(entries, tasks, strict=True)})
        self.entries = entries
        self.commit(f"Plan {change}")
        self.approve()

    def approve(self):
        self.flow("build", "closing", exit=3)
        self.flow("approve", "--yes")

    def answer(self, patches):
        self._script.write_text(json.dumps(patches))

    def ticked(self):
        return [line.split()[2] for line in self.read(f"{self.change}/tasks.md").splitlines() if "[x]" in line]

    def prompts(self, target):
        """What the builder was sent for a target."""
        calls = map(json.loads, self._log.read_text().splitlines())
        return [call["prompt"] for call in calls if call["target"] == target]

    def _entry(self, number, work):
        test = self.runner.path(work.name)
        elsewhere = [path for path in work.patch if not path.startswith(("src/", "tests/"))]
        usual = {"covers": [f"calc/{work.name}"], "writes": ["src", "tests", *elsewhere], "tests": [test]}
        return {"id": number, **usual, "checks": [self.runner.check(work.name)], **work.entry}
