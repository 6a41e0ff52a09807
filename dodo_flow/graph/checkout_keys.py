"""Hashes of what checks run on, as it is at one moment."""

from functools import cached_property

from dodo_flow.graph.project import Project


class CheckoutKeys:
    """Each hash looks at the whole checkout, so whoever assesses many changes at once gives them one of these."""

    def __init__(self, project: Project) -> None:
        self._project = project

    @cached_property
    def code(self) -> str:
        """A hash of the checkout, less the plans and reports."""
        from dodo_flow.workspace.index import code_key

        repository = self._project.repository
        return code_key(repository) if repository else ""

    @cached_property
    def provided(self) -> str:
        from dodo_flow.workspace.provided import provided_key

        repository = self._project.repository
        return provided_key(repository, self._project.settings) if repository else ""
