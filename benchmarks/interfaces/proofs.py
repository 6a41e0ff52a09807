"""Gives each capability that has no proof a test, and writes for its requirements the proofs that an archive would.

Usage: python -m benchmarks.interfaces.proofs ROOT. The tests are tiny and share one check, so the time is flow's.
"""

import sys
from pathlib import Path

from dodo_flow.base.commands import Check
from dodo_flow.base.tree import Checkout
from dodo_flow.documents.openspec.spec import read_spec
from dodo_flow.graph.living.recording import proof_for
from dodo_flow.store import proof_lock

_CHECKS = [Check("cat tests/samples/*.sh | sh -e")]


def prove(root: Path, capability: str) -> None:
    blocks = read_spec((root / "openspec/specs" / capability / "spec.md").read_text()).requirements
    test, code = (f"{folder}/samples/{capability}.sh" for folder in ("tests", "calc"))
    for path, text in {code: "answer=1\n", test: f'. ./{code}\ntest "$answer" = 1\n'}.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text(text)
    tree = Checkout(root)
    proofs = {block.name: proof_for(tree, block, "checks", _CHECKS, tests=[test], files=[code]) for block in blocks}
    if data := proof_lock.render(proofs):
        (root / proof_lock.path_of(capability)).write_bytes(data)


def main() -> None:
    root = Path(sys.argv[1])
    for spec in root.glob("openspec/specs/*/spec.md"):
        if not (root / proof_lock.path_of(spec.parent.name)).exists():
            prove(root, spec.parent.name)


if __name__ == "__main__":
    main()
