"""Why an agent's work goes back to the agent."""

from collections.abc import Iterable

from dodo_flow.store.notes import RejectionKind


class RejectedError(Exception):
    """Faults in an agent's work. The first line of each says what it is; any others are evidence.

    The next attempt starts from the rejected work, less its changes to the paths in `undone`.
    """

    def __init__(self, *problems: str, kind: RejectionKind = "fault", undone: Iterable[str] = ()) -> None:
        self.problems = list(problems)
        self.kind = kind
        self.undone = list(undone)
