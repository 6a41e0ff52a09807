"""The files with which a change starts, and the changes that a plan asks for."""

import re
from collections.abc import Mapping
from datetime import date

from dodo_flow.base import yaml_file
from dodo_flow.base.errors import UsageError
from dodo_flow.base.files import decode
from dodo_flow.base.layout import CHANGES, LOCK, METADATA, REQUEST
from dodo_flow.base.settings.workflow_language import as_list
from dodo_flow.documents.openspec.dependencies import change_folders
from dodo_flow.documents.openspec.yaml_files import BUILT_IN_SCHEMA, SCHEMAS, Metadata
from dodo_flow.engine.landing.checkout import Rewrite, replacing
from dodo_flow.graph.definition.workflow import workflow_names
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import Target
from dodo_flow.store import lock
from dodo_flow.workflows.planned_changes import read_changes, validate


def starting_files(
    project: Project, request: str, workflow: str | None, earlier: bytes = b"", **more: object
) -> dict[str, bytes]:
    """A new change's files, by name. The metadata has the other keys of `earlier`, then the usual ones and `more`."""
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
    return {
        METADATA: with_keys(earlier, metadata | more),
        REQUEST: f"{request.strip()}\n".lstrip().encode(errors="replace"),
        LOCK: lock.render({}),
    }


def with_keys(metadata: bytes, values: Mapping[str, object]) -> bytes:
    """`metadata` with these one-line keys set, or removed where the value is empty. Other keys and comments stay."""
    keys = "|".join(values)
    rest = re.sub(rf"""(?m)^["']?({keys})["']? *:.*\n?""", "", decode(METADATA, metadata)).rstrip("\n")
    return f"{rest}\n{yaml_file.dump({key: value for key, value in values.items() if value})}".lstrip("\n").encode()


def planned_changes(assessment: Assessment, target: Target) -> tuple[list[str], dict[str, Rewrite]]:
    """The ids and files of the planned changes that do not exist yet. An existing change is left alone."""
    change = assessment.change
    paths = [each.path for each in assessment.inputs(target).values() if each.path]
    # The ids become paths, so they are checked here even if the workflow names no validator.
    if faults := validate(change, paths):
        raise UsageError("The changes cannot be created", "Mend these:", faults)
    existing = change_folders(change.tree)
    new = [each for path in paths for each in read_changes(change.tree.text(path) or "") if each.id not in existing]
    rewrites = {}
    for each in new:
        files = starting_files(
            change.project, each.request, each.workflow, parent=change.id, dependencies=each.dependencies
        )
        for name, data in files.items():
            path = f"{CHANGES}/{each.id}/{name}"
            rewrites[path] = replacing(path, None, data)
    return [each.id for each in new], rewrites
