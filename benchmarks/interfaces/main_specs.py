"""The part of the session about living specs. All of the sample's requirements are proven from here on."""

import subprocess
import sys

from benchmarks.commands import SOURCE
from benchmarks.interfaces.session import WAITING, Session

_RULES = [f"rule{number}" for number in range(10)]
_SPEC = "openspec/specs/rules/spec.md"
_FINDER = f"""
leads = [
    dict(requirement=name, files=[f"calc/{{name}}.sh"], tests=[f"tests/{{name}}.sh"], checks=[f"sh tests/{{name}}.sh"])
    for name in {_RULES}
]
print(json.dumps(dict(proofs=leads)))
done = True
"""


def find_proofs(session: Session) -> None:
    session.time("build proof -n", "before the sample has proofs")
    # In a process of its own, since a child's peak memory starts at its parent's.
    subprocess.run([sys.executable, "-m", "benchmarks.interfaces.proofs", session.root], cwd=SOURCE, check=True)
    text = "## Purpose\n\nSome more constants, which were written by hand and have no proof yet.\n\n## Requirements\n\n"
    for value, name in enumerate(_RULES):
        _write_code_and_test(session, name, value)
        text += f"### Requirement: {name}\n\n`{name}()` SHALL return {value}.\n\n"
        text += "#### Scenario: Called\n\n- **WHEN** it is called\n- **THEN** it answers\n\n"
    session.write(_SPEC, text)
    session.commit("Add rules")
    with session.scripted(_FINDER):
        session.time("build proof", f"finding tests for {len(_RULES)} requirements", exits=WAITING)
    session.time("approve proof --yes")
    session.time("build proof", "knocking their code out")
    session.commit("Prove the rules")


def keep_proofs(session: Session) -> None:
    session.time("check proof --strict")
    session.time("check proof --strict", "again")
    session.time("build proof", "with nothing to do")
    for line in ("status -c project", "why calc/one.sh", "why spec:rules/rule1"):
        session.time(line)
    session.time("status", "with every requirement proven")
    session.time("export report -o FILE", "with every requirement proven", FILE=session.home / "proven.html")
    session.replace("tests/rule1.sh", "= 1", "-eq 1")
    session.run("git add tests")
    session.time("check --staged", "with a proof's test altered")
    session.time("accept spec:rules/rule1")
    session.commit("Compare numbers")
    session.time("check proof --since HEAD~")
    session.replace("tests/rule2.sh", "= 2", "-eq 2")
    with session.scripted("print(json.dumps(dict(verdict='pass')))\ndone = True\n"):
        session.time("build proof", "reviewing an altered test")
    session.commit("Compare more numbers")
    session.write("tests/samples/broken.sh", "false\n")
    session.write("calc/one.sh", "false\n")
    session.time("check proof", "with the sample's requirements and one more failing", exits=(1,))
    session.run("git reset -q --hard && git clean -fdq")
    session.replace(_SPEC, "return 3", "return 30")
    session.time("build proof", "opening a change for an edited requirement", exits=WAITING)
    session.run("git reset -q --hard && git clean -fdq")


def adopt_code(session: Session) -> None:
    session.time("new adopted --from-code PATH", PATH="calc/one.sh")
    session.time("new compared --from-diff HEAD~2..HEAD")
    session.run("git clean -fdq")


def _write_code_and_test(session: Session, name: str, value: int) -> None:
    session.write(f"calc/{name}.sh", f"echo {value}\n")
    session.write(f"tests/{name}.sh", f'test "$(sh calc/{name}.sh)" = {value}\n')
