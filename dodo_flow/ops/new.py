"""Starting a change."""

import re
from collections.abc import Mapping

from dodo_flow.base.errors import UsageError
from dodo_flow.base.layout import CHANGES, LOCK, METADATA, REQUEST, RESERVED_NAMES, can_name_a_change
from dodo_flow.documents.openspec.stores import refuse_default_store
from dodo_flow.engine.actions.new_changes import starting_files
from dodo_flow.engine.landing.checkout import write_files
from dodo_flow.graph.change import Change
from dodo_flow.graph.definition.workflow import resolve, workflow_names
from dodo_flow.graph.project import Project
from dodo_flow.store import lock
from dodo_flow.store.journal import Edit


def new_change(
    project: Project, name: str, request: str, workflow: str | None, attachments: Mapping[str, bytes] | None = None
) -> Change:
    if name in RESERVED_NAMES:
        raise UsageError(f"'{name}' cannot name a change, as it names {RESERVED_NAMES[name]}", "Choose another.")
    if not can_name_a_change(name):
        usable = "-".join(re.findall(r"[a-z0-9]+", name.lower())[:5])[:60].strip("-")
        example = usable if can_name_a_change(usable) else "add-due-dates"
        raise UsageError(f"'{name}' cannot name a change", f"Use lower-case words joined by hyphens: {example}")
    if name == "change" and can_name_a_change(request):
        problem = "`new change` is OpenSpec's command, and flow's takes the id first"
        raise UsageError(problem, f'Run: flow new {request} "what you want"')
    refuse_default_store(project.tree)
    folder = f"{CHANGES}/{name}"
    existing = {file: project.tree.read(f"{folder}/{file}") for file in (METADATA, REQUEST, LOCK)}
    # A change in which nothing has happened yet may be started again, with the same request and another workflow.
    is_restart = (
        workflow
        and not request
        and existing[LOCK] == lock.render({})
        and len(project.tree.files(folder)) == len(existing)
    )
    if project.tree.files(folder) and not is_restart:
        raise UsageError(f"The change '{name}' exists already", f"See it with: flow status -c {name}")

    files = starting_files(project, request, workflow, existing[METADATA] or b"") | dict(attachments or {})
    files |= {REQUEST: existing[REQUEST] or b""} if is_restart else {}
    write_files(project, [Edit(f"{folder}/{file}", existing.get(file), data) for file, data in files.items()])
    return Change.of(project.reread(), name)


def suggested_workflow(project: Project, request: str) -> tuple[str, str] | None:
    """The name and description of the workflow whose `suits` has most of the request's words, if any has one.

    Only the first sentence counts: a feature is no tweak because it is also to be mentioned in the README.
    """
    opening = re.split(r"[.!?]\s|\n\s*\n", request.strip(), maxsplit=1)[0]
    words, own = set(re.findall(r"\w+", opening.casefold())), project.settings.workflows
    specs = {name: resolve(name, own) for name in workflow_names(own)}
    best = max(specs, key=lambda name: len(words.intersection(specs[name].suits)))
    return (best, specs[best].description) if words.intersection(specs[best].suits) else None
