"""Asking whether tests that were altered still prove their main requirements."""

from collections.abc import Sequence

import msgspec

from dodo_flow.agents.call import Request
from dodo_flow.base.files import protocol
from dodo_flow.documents.openspec.spec import folded
from dodo_flow.engine.jobs.prompts import Prompt
from dodo_flow.engine.jobs.recipe import Product, Start
from dodo_flow.engine.jobs.reviews import Review
from dodo_flow.engine.living.capability_job import CapabilityJob, key_for
from dodo_flow.engine.session import Session
from dodo_flow.graph.living.specs import MainRequirement
from dodo_flow.store import proof_lock
from dodo_flow.workspace.git import Repository, literal
from dodo_flow.workspace.workspace import Workspace

REVIEWER = "proof-reviewer"


class ProofReview(Review):
    proven: list[str] = []  # noqa: RUF012
    """After a failure, the requirements that hold all the same."""

    def upholds(self, requirement: MainRequirement) -> bool:
        return self.passes or (self.verdict == "fail" and folded(requirement.name) in map(folded, self.proven))


class AlteredTestsJob(CapabilityJob[ProofReview]):
    """`versions` names the tests as they are now."""

    role = REVIEWER

    def __init__(
        self, session: Session, requirements: Sequence[MainRequirement], start: Start, versions: Sequence[str]
    ) -> None:
        super().__init__(session, requirements, start)
        self.key = key_for(self.role, versions)

    def prompt(self) -> Prompt:
        prompt, repository = self.prompt_on_requirements(), self.session.repository
        files: dict[str, set[str]] = {}
        for each in self.requirements:
            assert each.proof is not None
            facts = [f"Its tests: {', '.join(each.proof.tests)}", f"Its code: {', '.join(each.proof.files)}"]
            prompt.add_list(f"The proof of: {each.name}", [*facts, *each.reasons])
            files.setdefault(proving_commit(repository, each), set()).update(each.proof.test_files)
        for commit, paths in files.items():
            places = literal(repository.prefix + path for path in sorted(paths))
            diff = repository.git("diff-tree", "-r", "-p", "--no-renames", commit, self._start.tree, "--", *places)
            prompt.quote_diff(f"How the tests have changed since {commit[:7]}", diff)
        prompt.add("Your answer", protocol("altered-proofs"))
        return prompt

    def ask(self, request: Request, workspace: Workspace) -> str:
        return msgspec.json.encode(self.session.calls.ask_for(request, workspace, ProofReview)).decode()

    def finish(self, workspace: Workspace, product: Product) -> ProofReview:
        return msgspec.json.decode(product.attempt.reply, type=ProofReview)


def proving_commit(repository: Repository, requirement: MainRequirement) -> str:
    """The commit that recorded the requirement's proof, or HEAD if the proof is not committed yet."""
    lock = literal([repository.prefix + proof_lock.path_of(requirement.capability)])
    when = requirement.proof.at if requirement.proof else ""
    found = when and repository.git.maybe("log", "--format=%H", f"-S{when}", "HEAD", "--", *lock)
    return found.split()[-1] if found else repository.head()
