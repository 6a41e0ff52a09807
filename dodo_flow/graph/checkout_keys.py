"""Hashes of what checks run on, as it is at one moment."""

from functools import cached_property

import msgspec

from dodo_flow.graph.project import Project


class CheckoutKeys:
    """Each hash looks at the whole checkout, so whoever assesses many changes at once gives them one of these."""

    def __init__(self, project: Project) -> None:
        self._project = project

    @cached_property
    def code(self) -> str:
        return self._project.machine.code_key()

    @cached_property
    def provided(self) -> str:
        return self._project.machine.provided_key(msgspec.json.encode(self._project.settings.workspace).decode())
