"""What is asked of a branch that has the base merged in: which checks it must pass, and which code is its own."""

import re
from collections.abc import Sequence

from xxhash import xxh3_128_hexdigest

from dodo_flow.base.advice import Advice
from dodo_flow.base.commands import Check, as_checks
from dodo_flow.base.layout import CHANGES, LESSONS, SPECS
from dodo_flow.engine.checks import failures
from dodo_flow.engine.proof.trials import Trials
from dodo_flow.engine.session import Session
from dodo_flow.graph.inputs import plan_inputs
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.subjects import Subject
from dodo_flow.graph.targets import Target, commands_of
from dodo_flow.workspace.git import Repository
from dodo_flow.workspace.workspace import Workspace


def all_of(assessment: Assessment) -> list[Check]:
    """The checks of the change's tasks and `check` targets, and the project's own."""
    change = assessment.change
    own = [check for each in _proofs(assessment) for check in commands_of(change, each)]
    return as_checks([*own, *change.project.settings.checks])


def subject_named(assessment: Assessment, name: str) -> Subject:
    """A subject for work on the whole branch. It waits like the last target with commands, so for every approval."""
    change, proofs = assessment.change, _proofs(assessment)
    return Subject(name, plan_inputs(change, name), Advice(), proofs[-1].predecessors if proofs else ())


def failing(session: Session, workspace: Workspace, tree: str, checks: Sequence[Check]) -> list[str]:
    subject = subject_named(session.assess(), "checks")
    return failures(Trials(session, subject, workspace, session.repository.head(), exact_setup=True).on(tree, checks))


def own_patch(repository: Repository, base: str, *options: str, tip: str = "HEAD") -> bytes:
    """The diff that the branch would add to the base, less its plan."""
    return repository.git("diff-tree", "-p", *options, base, tip, "--", *_without_plans(repository))


def own_patch_id(repository: Repository, base: str) -> str:
    """A hash of the branch's own patch, which stays the same however the base moves the lines around it."""
    return _patch_id(own_patch(repository, base, "-U0", "--binary"))


def placement_id(repository: Repository, base: str) -> str:
    """A hash of where the branch's lines stand among their neighbours, to which `own_patch_id` is blind.

    It is taken at the branch's last edit, so that merging the base in leaves it as it was. Archiving and
    reopening are no edits, though they write the main specs.
    """
    options = ("-1", "--no-merges", "--topo-order", "HEAD", "--not", base)
    code = (*_without_plans(repository), f":(exclude,glob)**/{SPECS}/**")
    if not (edit := repository.git.line("rev-list", *options, "--", *code)):
        return ""
    return _patch_id(own_patch(repository, repository.git.line("merge-base", base, edit), "-U1", tip=edit))


def _patch_id(patch: bytes) -> str:
    return xxh3_128_hexdigest(re.sub(rb"(?m)^(index|@@) .*\n", b"", patch))


def _without_plans(repository: Repository) -> tuple[str, str]:
    return f":(exclude,glob)**/{CHANGES}/**", f":(exclude,literal){repository.prefix}{LESSONS}"


def _proofs(assessment: Assessment) -> list[Target]:
    return [
        each
        for each in assessment.targets.values()
        if not assessment.is_ruled_out(each)
        and (each.task.kind in ("code", "check") if each.task else each.kind == "check" and not each.spec.optional)
    ]
