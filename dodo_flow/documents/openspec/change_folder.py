"""What a change's folder holds, as OpenSpec sees it: its schema, its task files, or other changes."""

from functools import cached_property

from dodo_flow.base.errors import Finding, UnreadableError, UsageError
from dodo_flow.base.layout import METADATA
from dodo_flow.base.tree import Tree
from dodo_flow.documents.openspec.yaml_files import (
    Config,
    Schema,
    has_custom_schemas,
    read_config,
    read_metadata,
    read_schema,
)
from dodo_flow.documents.tasks import task_list
from dodo_flow.documents.tasks.checklist import check_has_tasks, check_numbering, tally

_MARKERS = (METADATA, "proposal.md", "tasks.md", "tasks.json", "design.md")
_MAX_NESTING = 3


class ChangeFolders:
    """Answers for any change of one tree, reading the configuration and each schema once."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._schemas: dict[str | None, Schema | None] = {}

    @cached_property
    def config(self) -> Config:
        return read_config(self.tree)

    def progress(self, change_dir: str) -> tuple[int, int]:
        """How many tasks are ticked, and how many there are."""
        counts = [task_list.tally(path, self.tree.text(path) or "") for path in self.task_files(change_dir)]
        return sum(done for done, _ in counts), sum(total for _, total in counts)

    def task_files(self, change_dir: str) -> list[str]:
        tracked = self._tracked(change_dir, self._schema(change_dir)) if self._has_custom_schemas else []
        return tracked or self.tree.glob(f"{change_dir}/tasks.md") or self.tree.glob(f"{change_dir}/tasks.json")

    def check_tasks(self, change_dir: str) -> list[Finding]:
        # Where the schema can only be the built-in one, tasks that satisfy it spare loading YAML at all.
        if not self._has_custom_schemas and not self._check_tasks(change_dir, None):
            return []
        return self._check_tasks(change_dir, self._schema(change_dir))

    @cached_property
    def _has_custom_schemas(self) -> bool:
        return has_custom_schemas(self.tree)

    def _check_tasks(self, change_dir: str, schema: Schema | None) -> list[Finding]:
        try:
            texts = {path: self.tree.text(path) or "" for path in self._tracked(change_dir, schema)}
        except UnreadableError as error:
            return [error.finding]
        findings = []
        if not any(tally(text)[1] for text in texts.values()):
            findings += [each for path, text in texts.items() for each in check_has_tasks(path, text, "WARNING")]
        if schema is None:
            findings += [each for path, text in texts.items() for each in check_numbering(path, text, strict=False)]
        return findings

    def nested(self, change_dir: str) -> list[str]:
        """The changes that this folder merely wraps, as paths from the root."""
        if self.tree.read(f"{change_dir}/tasks.md") is not None:
            return []
        files = self.tree.files(change_dir)
        has_own_file = any("/" not in (name := path[len(change_dir) + 1 :]) and name[0] != "." for path in files)
        return [] if has_own_file or self._is_change(change_dir) else self._changes_in(change_dir, _MAX_NESTING)

    def _changes_in(self, folder: str, depth: int) -> list[str]:
        found = []
        for name in self.tree.folders(folder) if depth else []:
            if not name.startswith("."):
                child = f"{folder}/{name}"
                found += [child] if self._is_change(child) else self._changes_in(child, depth - 1)
        return found

    def _is_change(self, folder: str) -> bool:
        schema = self._schema(folder) if self._has_custom_schemas else None
        outputs = [*_MARKERS, "specs/**", *(artifact.generates for artifact in (schema.artifacts if schema else []))]
        return any(self.tree.glob(f"{folder}/{output}") for output in outputs)

    def _tracked(self, change_dir: str, schema: Schema | None) -> list[str]:
        if schema is None:
            return self.tree.glob(f"{change_dir}/tasks.md")
        for artifact in schema.artifacts:
            if artifact.generates == schema.tracks or (schema.tracks is None and artifact.id == "tasks"):
                return self.tree.glob(f"{change_dir}/{artifact.generates}")
        return []

    def _schema(self, change_dir: str) -> Schema | None:
        """The change's schema, or None for the built-in one. An unusable schema tracks nothing; a build says why."""
        try:
            name = read_metadata(self.tree, change_dir).schema or self.config.schema
            if name not in self._schemas:
                self._schemas[name] = read_schema(self.tree, name)
        except (UnreadableError, UsageError):
            return Schema("", "", [], None, [], "")
        return self._schemas[name]
