"""One run of `flow build proof`: the checks, then the agents, then the change for edited requirements."""

from threading import Event

from msgspec import Struct

from dodo_flow.base.advice import Advice, FlowCommand
from dodo_flow.base.errors import Exit
from dodo_flow.base.events import Listener
from dodo_flow.engine.build import BuildOptions, BuildOutcome, build
from dodo_flow.engine.landing.checkout import writing
from dodo_flow.engine.living.capability_job import AFRESH
from dodo_flow.engine.living.mending import Mender
from dodo_flow.engine.living.needs import PROOF_WORK, Needs
from dodo_flow.engine.proof.main_requirements import run_proofs
from dodo_flow.engine.quick_fix.session import FixSession
from dodo_flow.engine.session import Session
from dodo_flow.graph.living.blame import last_touch
from dodo_flow.graph.living.specs import LivingSpecs
from dodo_flow.graph.project import Project
from dodo_flow.ops.archive.kept_proofs import inherited
from dodo_flow.ops.main_specs.survey import ProofTally
from dodo_flow.ops.mending import approving, edits
from dodo_flow.store import proof_lock
from dodo_flow.store.history import History


class ProofOutcome(Struct):
    tally: ProofTally
    written: list[str]
    """The locks that have new proofs, which are the person's to commit."""
    calls: int
    usd: float | None
    exit: Exit
    edits: BuildOutcome | None = None


def build_proof(project: Project, options: BuildOptions, listener: Listener, cancel: Event) -> ProofOutcome:
    with writing(project, PROOF_WORK, cancel=cancel):
        session = FixSession(project, PROOF_WORK, listener=listener, cancel=cancel, choice=options.choice)
        mender = Mender(session, afresh=options.force)
        try:
            needs = _mend(session, mender, options)
        finally:
            History(project.local.path).retire(PROOF_WORK)  # This work never ends, so its limits hold for each run.
    _tell_what_is_left(session, needs)
    built = None
    if edited := needs.having("code"):
        change = edits.change_for(needs.specs, edited)
        for each in edited:
            accept = FlowCommand("accept", each.target)
            session.emit("note", each.target, f"{change.id} builds its edit. If only the wording changed: {accept}")
        wanted = BuildOptions(jobs=options.jobs, choice=options.choice, mode=options.mode, afk=options.afk)
        built = build(change.project, change.id, wanted, listener, cancel)
    written = sorted({proof_lock.path_of(each) for each in mender.recorded})
    status = Exit.FAILED if mender.has_failed else _exit_for(needs, built)
    return ProofOutcome(
        ProofTally.of(each.status for each in needs.specs.all()), written, *session.spent, status, built
    )


def _mend(session: Session, mender: Mender, options: BuildOptions) -> Needs:
    """Returns what is still needed. Judging every requirement is slow, so only a step with work is followed by that."""
    project = session.project
    _run_checks(session, mender)
    needs = Needs(project.reread(), afresh=options.force)
    if needs.having("review") or needs.having("search"):
        mender.review(needs)
        mender.search(needs)
        needs = Needs(project.reread())
    if options.afk and needs.having("approval"):
        approving.record_approval(needs, approving.awaiting_approval(needs.project))
        needs = Needs(project.reread())
    if needs.having("knock-out"):
        mender.knock_out(needs)
        needs = Needs(project.reread())
    return needs


def _run_checks(session: Session, mender: Mender) -> None:
    """Those of all proofs, including the proofs that only the archive still has."""
    project = session.project
    specs = LivingSpecs(project.reread(), with_runs=False)
    if entries := inherited(specs):
        mender.inherit(entries)
        specs = LivingSpecs(project.reread(), with_runs=False)
    run_proofs(project, specs.all(), session.cancel, lambda it: session.emit("working", "proof", f"running {it.run}"))


def _exit_for(needs: Needs, built: BuildOutcome | None) -> Exit:
    if built and built.exit not in (Exit.OK, Exit.WAITING):
        return built.exit
    waiting = [*needs.having("approval"), *needs.having("code")]
    if any(each.status in ("stale", "invalid") and each not in waiting for each in needs.specs.all()):
        return Exit.FAILED
    return Exit.WAITING if needs.having("approval") else built.exit if built else Exit.OK


def _tell_what_is_left(session: Session, needs: Needs) -> None:
    for each in needs.having("fix"):
        reasons = filter(None, [*each.reasons, last_touch(needs.specs, each)])
        session.emit("failed", each.target, f"{'; '.join(reasons)}.\n{each.next}")
    for each in (*needs.having("review"), *needs.having("better tests")):
        refused, accept = needs.refused(each), FlowCommand("accept", each.target)
        said = ["A reviewer found that its tests no longer prove it.", *refused.findings] if refused else []
        advice = Advice("Mend the tests, edit the requirement, or if they do prove it, run: ", accept)
        session.emit("failed", each.target, "\n".join([f"{'; '.join(each.reasons)}.", *said, str(advice)]))
    for each in needs.having("new tests"):
        refuted = (searched := needs.searched(each)) and searched.refuted.partition("\n")[0].rstrip(".")
        why = f"the proof that was found does not hold: {refuted}" if refuted else "no test was found that shows it"
        session.emit("note", each.target, f"{why}. Write a test and build again, or ask afresh: {AFRESH}")
    for capability, group in needs.by_capability("approval").items():
        names, approve = ", ".join(each.name for each in group), FlowCommand("approve", "proof")
        session.emit("waiting", f"spec:{capability}", f"tests were found for {names}. To let them run: {approve}")
