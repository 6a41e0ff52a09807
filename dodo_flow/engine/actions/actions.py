"""Side effects, which happen only when asked for by name: the user's own commands, and flow's built-in ones."""

from collections.abc import Collection

from dodo_flow.base import process
from dodo_flow.base.advice import Advice
from dodo_flow.base.commands import seconds
from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.base.secrets import redact
from dodo_flow.base.settings.workflow_language import CREATE_CHANGES, NEXT_CYCLE, SHIP, as_list
from dodo_flow.engine.actions import cycles
from dodo_flow.engine.landing import commits, receipts
from dodo_flow.engine.landing.checkout import Rewrite, rewrite_files
from dodo_flow.engine.session import Session
from dodo_flow.engine.shipping.branches import shipping_branch
from dodo_flow.engine.shipping.description import description_of
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import Target
from dodo_flow.store.lock import Receipt

_OUTPUT_SHOWN = 4000


def act(session: Session, assessment: Assessment, target: Target, selected: Collection[str]) -> None:
    first = as_list(target.spec.run)[0]
    if first == NEXT_CYCLE:
        _refuse_beside_other_actions(assessment, target, selected)
    built_in = {SHIP: _ship, CREATE_CHANGES: _create_changes, NEXT_CYCLE: cycles.begin_next}
    session.emit("built", target.id, built_in.get(first, _run_commands)(session, assessment, target))


def _run_commands(session: Session, assessment: Assessment, target: Target) -> str:
    """Run the action's commands and record its receipt. The commands are the user's, so run in the user's checkout."""
    change = assessment.change
    env = process.child_environment() | {"FLOW_CHANGE": change.id, "FLOW_CHANGE_DIR": change.dir}
    timeout = seconds(session.settings.limits.timeout)
    for command in as_list(target.spec.run):
        session.emit("working", target.id, f"running {command}")
        done = process.supervise(
            ["sh", "-c", command], cwd=session.project.root, env=env, timeout=timeout, cancel=session.cancel
        )
        if done.exit_code or done.overrun:
            trouble = "ran over limits.timeout" if done.overrun == "timeout" else f"exited {done.exit_code}"
            output = redact(done.stdout + done.stderr).strip()[-_OUTPUT_SHOWN:]
            raise FlowError(
                f"`{command}` {trouble}",
                Advice("Mend that, then run: ", assessment.change.command("build", target.id), f"\n{output}"),
            )
    rewrite_files(session.project, _as_done(assessment, target))
    return "done"


def _ship(session: Session, assessment: Assessment, target: Target) -> str:
    """Push the branch and open its pull request. The receipt keeps the address."""
    from dodo_flow.workspace.code_host import CodeHost

    change, repository = assessment.change, session.repository
    host, branch = CodeHost(repository), shipping_branch(change)
    # The checks ran on the checkout, but it is HEAD that is pushed.
    commits.refuse_if_in_the_way(session, change.landed_files)
    message = commits.message_for(session, target, f"record {target.id}")
    commits.commit(session, target, message, {}, whole=commits.plan_files(assessment))

    title, body = description_of(change.project, change.dir)
    session.emit("working", target.id, f"pushing {branch} to {host.remote}")
    base = _base_for(session, host.upstream.name, branch)
    request = host.publish(repository.head(), branch, title=title, body=body, base=base)
    if (earlier := assessment.receipt(target)) and assessment[target.id].settled and earlier.answer == request.url:
        return f"{request.url} is {request.state}"
    # Only now is the receipt true. It is pushed as well, so that whoever merges the branch gets it.
    commits.commit(session, target, message, _as_done(assessment, target, request.url))
    if request.state == "open":
        host.push(repository.head(), branch)
    return f"{request.url} is {request.state}"


def refuse_if_it_cannot_ship(assessment: Assessment, selected: Collection[str]) -> None:
    """Try the remote and the code host's login before a build that is to end in shipping pays for anything."""
    targets = (assessment.targets[name] for name in selected)
    if any(as_list(each.spec.run)[:1] == [SHIP] and assessment[each.id].status != "fresh" for each in targets):
        from dodo_flow.workspace.code_host import CodeHost

        host, branch = CodeHost(assessment.change.project.require_repository()), shipping_branch(assessment.change)
        host.pull_request(branch)
        host.require_access(branch)


def _base_for(session: Session, remote: str, branch: str) -> str | None:
    """The branch that the work was built on, if the remote has that branch and lacks the work."""
    repository, name = session.repository, session.branch.removeprefix("refs/heads/")
    theirs = repository.git.maybe("rev-parse", "--quiet", "--verify", f"refs/remotes/{remote}/{name}")
    return name if name not in (branch, "HEAD") and theirs not in (None, repository.head()) else None


def _create_changes(session: Session, assessment: Assessment, target: Target) -> str:
    from dodo_flow.engine.actions.new_changes import planned_changes

    names, files = planned_changes(assessment, target)
    message = commits.message_for(session, target, "create the planned changes")
    whole = [*files, *commits.plan_files(assessment)]
    commits.commit(session, target, message, files | _as_done(assessment, target), whole=whole)
    return f"created {', '.join(names)}" if names else "every planned change exists already"


def _refuse_beside_other_actions(assessment: Assessment, target: Target, selected: Collection[str]) -> None:
    for other in (assessment.targets[name] for name in selected):
        if other.kind == "action" and other.id != target.id:
            fix = Advice("Build that first, and then run: ", assessment.change.command("build", target.id))
            raise UsageError(f"'{other.id}' works on the files that this puts away", fix)


def _as_done(assessment: Assessment, target: Target, answer: str = "") -> dict[str, Rewrite]:
    change = assessment.change
    receipt = Receipt(receipts.stamp_and_store(change, assessment.inputs(target)), at=receipts.now(), answer=answer)
    return receipts.in_lock(change, {target.id: receipt})
