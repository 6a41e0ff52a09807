"""What a run is asked to do."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from dodo_flow.agents.choice import Choice
from dodo_flow.base.advice import FlowCommand
from dodo_flow.base.settings.run import Ending
from dodo_flow.graph.project import Project
from dodo_flow.store.journal import Edit, Move

Mover = Callable[[Project, str], tuple[Sequence[Edit], Move]]
"""What moving a change would do. It writes nothing, and raises if the change cannot be moved."""


class Archiver(Struct, frozen=True):
    """Moves a change into the archive, and out again."""

    archive: Mover
    reopen: Mover


class RunOptions(Struct, frozen=True, kw_only=True):
    """A run's options. None stands for what the settings say."""

    jobs: int | None = None
    calls: int | None = None
    usd: float | None = None
    afk: int = 0
    choice: Choice = Choice()
    ending: Ending | None = None
    retry: bool = False
    """Give new attempts to whatever has used its own up."""
    fetch: bool = False
    """Take up what jobs on other machines have pushed."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers do the building."""

    def ending_in(self, project: Project) -> Ending:
        return self.ending or project.settings.run.end

    def again(self, change: str) -> FlowCommand:
        """The command that takes the change further, with the options that say where its work is and where it goes."""
        options = [f"--end {self.ending}"] * bool(self.ending) + ["--fetch"] * (self.fetch or bool(self.scheduler))
        return FlowCommand(" ".join(["run", *options]), change)
