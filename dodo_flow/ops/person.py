"""What only a person may do."""

import getpass
import os

from dodo_flow.base.errors import UsageError
from dodo_flow.graph.project import Project


def refuse_agents(verb: str) -> None:
    """Refuse to act under one of flow's agents. This stops a helpful agent; only a sandbox stops a hostile one."""
    if "FLOW_ROLE" in os.environ:
        raise UsageError(f"Only a person can {verb}, and this runs under one of flow's agents", "Run it yourself.")


def name(project: Project) -> str:
    ident = project.repository.git.maybe("var", "GIT_AUTHOR_IDENT") if project.repository else None
    return ident.rsplit(" ", 2)[0] if ident else getpass.getuser()
