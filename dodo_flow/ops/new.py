"""Starting a change."""

import re
from datetime import date

from dodo_flow.base import yaml_file
from dodo_flow.base.errors import UsageError
from dodo_flow.base.layout import CHANGES, LOCK, METADATA, REQUEST
from dodo_flow.base.workflow_language import as_list
from dodo_flow.documents.openspec_files import BUILT_IN_SCHEMA, SCHEMAS, Metadata
from dodo_flow.engine.landing import write_files
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.workflows import resolve, workflow_names
from dodo_flow.store import lock
from dodo_flow.store.journal import Edit

_ID = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_MAX_ID_LENGTH = 200


def new_change(project: Project, name: str, request: str, workflow: str | None) -> Change:
    if not _ID.fullmatch(name) or len(name) > _MAX_ID_LENGTH or name == "archive":
        usable = "-".join(re.findall(r"[a-z0-9]+", name.lower())[:5])[:60].strip("-")
        example = usable if usable and usable != "archive" else "add-due-dates"
        raise UsageError(f"'{name}' cannot name a change", f"Use lower-case words joined by hyphens: {example}")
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

    schema = project.config.schema or BUILT_IN_SCHEMA
    if workflow in project.tree.folders(SCHEMAS) and workflow not in workflow_names(project.settings.workflows):
        schema, workflow = workflow or schema, None
    targets = project.workflow_for(Metadata(schema, workflow)).targets.values()
    has_specs = any(output.startswith("specs/") for spec in targets for output in as_list(spec.outputs))
    metadata = {
        "schema": schema,
        "created": date.today().isoformat(),
        "workflow": workflow,
        "skip_specs": not has_specs,
    }
    files = {
        METADATA: yaml_file.dump({key: value for key, value in metadata.items() if value}).encode(),
        REQUEST: existing[REQUEST] or f"{request.strip()}\n".lstrip().encode(errors="replace"),
        LOCK: lock.render({}),
    }
    write_files(project, [Edit(f"{folder}/{file}", existing[file], data) for file, data in files.items()])
    return project.reread().change(name)


def suggested_workflow(project: Project, request: str) -> tuple[str, str] | None:
    """The name and description of the workflow whose `suits` has most of the request's words, if any has one."""
    words, own = set(re.findall(r"\w+", request.casefold())), project.settings.workflows
    specs = {name: resolve(name, own) for name in workflow_names(own)}
    best = max(specs, key=lambda name: len(words.intersection(specs[name].suits)))
    return (best, specs[best].description) if words.intersection(specs[best].suits) else None
