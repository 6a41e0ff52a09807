"""The title and description of a change's pull request, from its documents and with no call."""

import re

from dodo_flow.base.layout import REQUEST, undated
from dodo_flow.base.settings.shape import Git
from dodo_flow.base.settings.workflow_language import SHIP, as_list
from dodo_flow.documents.markdown.front_matter import without_front_matter
from dodo_flow.documents.markdown.structure import LIST_MARKER, section
from dodo_flow.documents.openspec.yaml_files import read_metadata
from dodo_flow.engine.landing.messages import from_template
from dodo_flow.graph.project import Project

_USUAL_DOCUMENTS = ("proposal.md", "VERIFICATION.md")
_MARKUP = re.compile(rf"^\s*(#+|{LIST_MARKER})\s+|\*\*")


def description_of(project: Project, folder: str) -> tuple[str, str]:
    """The title and the body for the change in `folder`, which may be in the archive."""

    def read(written: str) -> str:
        paths = project.tree.glob(written[1:] if written.startswith("/") else f"{folder}/{written}")
        return "\n".join(without_front_matter(project.tree.text(path) or "") for path in paths)

    request = read(REQUEST)
    title = _first_line(request) or _first_line(section(read("proposal.md"), "What Changes") or "", skip="#")
    body = "\n".join(map(read, _documents(project, folder))).strip()
    change, convention = undated(folder.rpartition("/")[2]), project.settings.git.message
    title = title or change.replace("-", " ").capitalize()
    # A squash makes the title a commit's subject, so it follows any convention that the project has for those.
    if convention != Git().message:
        title = from_template(convention, change, "ship", title, "feat").partition("\n")[0]
    return title, body or request


def _documents(project: Project, folder: str) -> list[str]:
    """What the workflow's shipping target reads and needs. A workflow need not have one."""
    targets = project.workflow_for(read_metadata(project.tree, folder)).targets
    for spec in targets.values():
        if as_list(spec.run)[:1] == [SHIP]:
            needed = (targets[name].outputs for name in as_list(spec.needs) if name in targets)
            return [path for paths in (spec.inputs, *needed) for path in as_list(paths)]
    return list(_USUAL_DOCUMENTS)


def _first_line(text: str, *, skip: str | tuple[()] = ()) -> str:
    lines = (line for line in text.splitlines() if line.strip() and not line.startswith(skip))
    return _MARKUP.sub("", next(lines, "")).strip().removesuffix(".")
