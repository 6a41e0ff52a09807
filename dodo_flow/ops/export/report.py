"""`flow export report`: the graph, trace and evidence of changes, and the main specs, as one page with no script."""

from pathlib import Path
from typing import Literal

import jinja2
from msgspec import Struct

from dodo_flow.base.errors import FlowError
from dodo_flow.base.files import bundled, write_atomically
from dodo_flow.documents.markdown.escaping import markdown_text
from dodo_flow.graph.checkout_keys import CheckoutKeys
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.export.diagram import as_mermaid
from dodo_flow.ops.export.layout import draw
from dodo_flow.ops.page.change import ChangeDetail, change_detail
from dodo_flow.ops.page.main_specs import CapabilityDetail, capability_details
from dodo_flow.ops.views.reading import active_or_archived
from dodo_flow.ops.views.trace import CheckOutcome, Trace, trace

Format = Literal["html", "markdown"]

_MARK = "<!-- flow export report -->"
_TEMPLATES: dict[Format, str] = {"html": "report.html.in", "markdown": "report.md.in"}


class ReportedChange(Struct):
    change: ChangeDetail
    trace: Trace
    mermaid: str


def format_of(file: str) -> Format:
    return "markdown" if file == "-" or file.casefold().endswith((".md", ".markdown")) else "html"


def report(project: Project, name: str | None, form: Format) -> str:
    """The report on one change, active or archived, or else on every active one and on the main specs.

    A change that cannot be read is reported as such. Among several, one that is all ticked and that flow never built
    has no evidence to show, and is only named.
    """
    sections, unreadable, claimed = [], {}, []
    names = [name] if name else project.change_ids()
    checkout = CheckoutKeys(project)
    for each in names:
        try:
            change = active_or_archived(project, each)
            if len(names) > 1 and change.is_claimed_done:
                claimed.append(each)
                continue
            assessment = Assessment(change, checkout if change.project is project else None)
            sections.append(ReportedChange(change_detail(assessment), trace(assessment), as_mermaid(assessment)))
        except FlowError as error:
            if name:
                raise
            unreadable[each] = str(error)
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(bundled("templates") / "report"),
        autoescape=form == "html",
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"text": markdown_text, "summary": _summary, "whole": _whole, "draw": draw}
    templates.filters |= {"headline": _headline, "tally": _tally, "needs_attention": _needs_attention}
    capabilities = [] if name else capability_details(project)
    page = templates.get_template(_TEMPLATES[form])
    return f"{_MARK}\n" + page.render(
        project=project.root.name, sections=sections, unreadable=unreadable, claimed=claimed, capabilities=capabilities
    )


def write_report(file: Path, text: str, *, force: bool) -> None:
    """Write the report. Unforced, it replaces only an earlier report or an empty file, such as CI's for a summary."""
    if file.exists() and not file.is_file():
        raise FlowError(f"{file} is not a file", "Name a file with -o, or print the report: -o -")
    if not force and file.is_symlink():  # A repository can hold a link of the default name, which may lead anywhere.
        raise FlowError(f"{file} is a link", "Name another file with -o, or write where it leads: --force")
    if not force and file.exists() and (old := file.read_bytes()).strip() and not old.startswith(_MARK.encode()):
        raise FlowError(f"{file} exists, and may hold your work", "Name another file with -o, or replace it: --force")
    write_atomically(file.resolve(), text.encode())


def _whole(check: CheckOutcome) -> str:
    return check.command + (f" ({check.expects})" if check.expects else "")


def _tally(capabilities: list[CapabilityDetail]) -> str:
    proven, total = sum(each.proven for each in capabilities), sum(len(each.requirements) for each in capabilities)
    return f"{proven} of {total} requirements are proven. This report runs no check; flow check proof does."


def _needs_attention(capability: CapabilityDetail) -> bool:
    return any(each.status in ("stale", "invalid") for each in capability.requirements)


def _summary(section: ReportedChange) -> str:
    change, ticks, spent = section.change, section.change.tasks, section.change.cost
    sentences = [f"{ticks.done} of {ticks.total} tasks ticked." if ticks.total else "It has no tasks yet."]
    if ticks.done and not change.managed:
        sentences.append("flow did not build it, so those ticks are claimed, not proven.")
    if section.trace.threads or change.managed:
        sentences.append(f"Gaps in its trace: {section.trace.gaps}.")
    if spent.calls:
        price = "an unknown cost" if spent.usd is None else f"${spent.usd:.2f}"
        sentences.append(f"Agent calls on this machine: {spent.calls}, at {price}.")
    return " ".join(sentences)


def _headline(change: ChangeDetail) -> str:
    return (
        change.summary.removeprefix(f"{change.state}, ")
        if change.standing in ("complete", "unchecked")
        else change.summary
    )
