"""What a person can do next, as data. The commands are spelt out only when the advice is shown."""

from msgspec import Struct


class FlowCommand(Struct, frozen=True):
    """`verb` may hold options. `change` is empty where it need not be named, and `place` where it is this folder."""

    verb: str
    target: str = ""
    change: str = ""
    place: str = ""

    def __str__(self) -> str:
        import shlex

        place, change = ["-C", self.place] * bool(self.place), ["-c", self.change] * bool(self.change)
        return shlex.join(["flow", *place, *self.verb.split(), *filter(None, [self.target]), *change])


class Advice:
    """Sentences with commands in them. A command that stands alone is simply to be run."""

    def __init__(self, *parts: "str | FlowCommand | Advice") -> None:
        flat = (each for part in parts for each in (part.parts if isinstance(part, Advice) else [part]))
        self.parts: list[str | FlowCommand] = list(filter(None, flat))

    @property
    def commands(self) -> list[FlowCommand]:
        return [part for part in self.parts if isinstance(part, FlowCommand)]

    @property
    def is_one_command(self) -> bool:
        return len(self.parts) == len(self.commands) == 1

    def __bool__(self) -> bool:
        return bool(self.parts)

    def __str__(self) -> str:
        return "Run: " * self.is_one_command + "".join(map(str, self.parts))


CHOOSING_AN_AGENT = Advice("To have an agent do such work, choose one, as in: ", FlowCommand("init --agent claude"))
