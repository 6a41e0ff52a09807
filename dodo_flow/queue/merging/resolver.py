"""The agent that makes a change fit the base: where their text conflicts, or where together they fail the checks."""

import msgspec
from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from dodo_flow.base.errors import WaitingError
from dodo_flow.engine.jobs import recipe
from dodo_flow.engine.jobs.code import CodeJob
from dodo_flow.engine.jobs.prompts import Prompt
from dodo_flow.engine.jobs.recipe import Product, Start
from dodo_flow.engine.proof.judge import Duties
from dodo_flow.engine.proof.patch import Patch
from dodo_flow.engine.rejection import RejectedError
from dodo_flow.engine.session import Session
from dodo_flow.graph.status.change_graph import input_key
from dodo_flow.queue.merging import integration_checks
from dodo_flow.queue.merging.trial_merge import MARKER
from dodo_flow.workspace import index
from dodo_flow.workspace.git import SUBMODULE
from dodo_flow.workspace.leaks import refuse_leaks
from dodo_flow.workspace.workspace import Workspace

ROLE = "conflict-resolver"
TARGET = "resolve"

# The boundary goes to the agent in one environment variable, which Linux limits to 128 KiB.
_MOST_INCOMING_FILES = 500
_MOST_INCOMING_CHARACTERS = 40_000


class Resolve(Struct, tag=True):
    """A request to fit the base, which `start` has merged in already. The answer is a tree."""

    base: str
    start: Start
    conflicts: list[str] = []
    remarks: list[str] = []
    """git's, on the conflicts."""
    faults: list[str] = []
    """Failed checks."""


class ResolveJob(CodeJob):
    role = ROLE
    mode = "repair"
    needs_exact_setup = True

    def __init__(self, session: Session, asked: Resolve) -> None:
        assessment = session.assess()
        super().__init__(session, assessment, integration_checks.subject_named(assessment, TARGET))
        repository, base, start, conflicts = session.repository, asked.base, asked.start, asked.conflicts
        self._start, self._base, self._conflicts = start, base, conflicts
        self._remarks, self._faults = asked.remarks, asked.faults
        self._tree = ""
        own_commits = repository.git.line("rev-list", "--first-parent", f"{base}..{start.head}").split()
        self._fork = f"{own_commits[-1]}^" if own_commits else base
        incoming = [repository.to_project(each.path) for each in repository.differences(self._fork, base)]
        own = [path for task in self.change.tasks for path in task.writes]
        code = [path for path in incoming if not path.startswith("openspec/")][:_MOST_INCOMING_FILES]
        duties = Duties(integration_checks.all_of(self.assessment))
        self.set_duties([*map(repository.to_project, conflicts), *own, *code], duties)
        # Other merges may come in between, and a resolution that was paid for must still be found.
        subject = self._in_conflict(start.tree) if conflicts else self._failure
        self.key = xxh3_128_hexdigest(msgspec.json.encode([input_key(self.subject.inputs), subject]))

    def tree(self) -> str:
        """Have the agent resolve the trouble, and return a tree that passes the hooks and the checks."""
        repository = self.session.repository
        for path, entry in self._in_conflict(self._start.tree).items():
            is_text = not entry.startswith(SUBMODULE) and b"\0" not in (repository.blob(entry) or b"")
            if not is_text or not self.may_write(repository.to_project(path)):
                raise WaitingError(f"{path} conflicts with the base, and is not for an agent to merge")
        if self.is_manual:
            raise WaitingError(f"It does not fit the base, and no agent is set up\n{self._trouble}")
        try:
            recipe.run(self)
        except WaitingError as error:
            raise WaitingError(f"{error.message}\n{self._trouble}", error.advice) from None
        return self._tree

    def start(self, workspace: Workspace) -> Start:
        return self._start

    def prompt(self) -> Prompt:
        repository, prompt = self.session.repository, self.new_prompt()
        prompt.add_list("Files in conflict", map(repository.to_project, self._conflicts))
        prompt.quote("What git says of them. Not every conflict has markers", "\n".join(self._remarks))
        prompt.quote("What fails now that the base is merged in", "\n\n".join(self._faults))
        incoming = repository.git(
            "diff-tree", "-p", self._fork, self._base, "--", f":!{repository.prefix}openspec/changes"
        )
        prompt.quote_diff("What the base has gained", incoming, most=_MOST_INCOMING_CHARACTERS)
        prompt.add_instructions()
        prompt.add_list("The plan of this change, to read as you need", self.input_paths())
        self.add_rules(prompt)
        return prompt

    def before_call(self, workspace: Workspace) -> None:
        refuse_leaks(workspace)

    def finish(self, workspace: Workspace, product: Product) -> None:
        repository = self.session.repository
        entries = self._in_conflict(product.tree)
        if left := [path for path, entry in entries.items() if MARKER.search(repository.blob(entry) or b"")]:
            raise RejectedError(f"it left conflict markers in {', '.join(left)}")
        if not product.differences and not self._conflicts:
            raise RejectedError("it changed no file", *self._faults)
        product = self.formatted(workspace, product)
        # A file in conflict has no earlier version that runs, so it is no part of what is compared with one.
        start = product.start.tree
        resolved = {each.path: each.after for each in product.differences if each.path in self._conflicts}
        beyond = [each for each in product.differences if each.path not in resolved]
        self.judged(
            workspace, product, Patch(repository, index.tree_with(repository, start, resolved), product.tree, beyond)
        )
        self._tree = product.tree

    def _in_conflict(self, tree: str) -> dict[str, str]:
        return self.session.repository.tree_entries(tree, self._conflicts) if self._conflicts else {}

    @property
    def _failure(self) -> list[str]:
        """The branch's own patch and the commands that fail on it, without their output, which may hold times."""
        headlines = (fault.partition("\n")[0] for fault in self._faults)
        return [integration_checks.own_patch_id(self.session.repository, self._base), *headlines]

    @property
    def _trouble(self) -> str:
        return "\n".join([*(f"{path} is in conflict" for path in self._conflicts), *self._faults])
