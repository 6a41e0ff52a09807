"""What `acp` and `command` share: either may start a known program, to which flow can give no flag."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from dodo_flow.agents import house_rules
from dodo_flow.agents.adapter import Adapter
from dodo_flow.agents.adapters.opencode import OpenCode
from dodo_flow.base.errors import UsageError
from dodo_flow.base.settings.agents import KNOWN_PROGRAMS

_K = TypeVar("_K")
_V = TypeVar("_V")


class Wrapper(Adapter):
    """Gives the user's rules to the program underneath, in the workspace's files and in the environment."""

    rewrites = OpenCode.rewrites

    def environment(self) -> dict[str, str]:
        site, env = self.job.site, self.job.request.env | self.job.agent.env
        variables = self._for_each(lambda name: house_rules.wrapped_variables(site, env, name))
        # Gemini reads its settings before this flag, and so passes over the project's, with the rules in them.
        if "--skip-trust" in (*self.job.agent.run, *self.job.agent.options):
            variables["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        return super().environment() | variables

    def workspace_files(self) -> dict[Path, bytes | Path]:
        return self._for_each(lambda name: house_rules.wrapped_files(self.job.site, name))

    def _for_each(self, restate: Callable[[str], dict[_K, _V]]) -> dict[_K, _V]:
        """A wrapper that names no program may start any."""
        restated: dict[_K, _V] = {}
        for program in self.job.programs or KNOWN_PROGRAMS:
            try:
                restated |= restate(program)
            except UsageError:
                # The broken settings of a program that may never run stop nothing.
                if self.job.programs:
                    raise
        return restated
