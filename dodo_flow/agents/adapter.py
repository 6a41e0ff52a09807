"""What is particular to one agent program: its command line, and the meaning of its events."""

import re
import signal
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

import msgspec
from msgspec import Struct, field

from dodo_flow.agents import house_rules, permissions
from dodo_flow.agents.call import Request, Turn, Usage
from dodo_flow.agents.choice import Agent
from dodo_flow.agents.failures import classify, stated_wait
from dodo_flow.agents.site import Site
from dodo_flow.base.process import Finished
from dodo_flow.base.settings.agents import KNOWN_PROGRAMS
from dodo_flow.base.user_folders import variables_moving

Json = dict[str, Any]

# For programs that work with any provider.
PROVIDER_KEYS = tuple(
    f"{provider}_API_KEY" for provider in ("ANTHROPIC", "OPENAI", "GEMINI", "GOOGLE_GENERATIVE_AI", "OPENROUTER")
)

# Claude Code would send the provider any file that a spec or a patch names as `@~/path`, whatever the permissions.
# Every program is given this, since an ACP agent or a command may be Claude Code underneath.
_NO_FILE_MENTIONS = "CLAUDE_CODE_DISABLE_FILE_MENTIONS"
_SUBJECTS = ("command", "pattern", "file_path", "filePath", "path", "dir_path")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LAST_CHARACTERS = 1500


class Invocation(Struct, kw_only=True):
    """One run of an agent's program."""

    request: Request
    agent: Agent
    site: Site
    commands: permissions.Commands = permissions.Commands()
    scratch: Path
    """A folder for files that the command line names."""
    session: str | None = None
    """The conversation to go on with."""
    earlier_usage: Usage = field(default_factory=Usage)
    earlier_usd: float = 0
    """What that conversation has used so far, since some programs report only its running total."""
    usd: float | None = None
    """The most that this run may spend."""
    home: Path | None = None
    """In a sandbox, the folder that stands in for the user's home folder."""

    @property
    def sandboxed(self) -> bool:
        return self.home is not None

    def kept_at(self, usual: str) -> Path:
        """Where this run of the program keeps what is usually at this path in the home folder."""
        return self.home / usual if self.home else self.site.in_home(usual)

    @property
    def model(self) -> str:
        return (self.agent.model or "").partition("#")[0]

    @property
    def variant(self) -> str:
        return (self.agent.model or "").partition("#")[2]

    @property
    def private_tmp(self) -> dict[str, str]:
        """The environment for a temporary folder that ends with this run, as a sandbox's does."""
        return {} if self.sandboxed else {"TMPDIR": str(self.scratch)}

    @property
    def editable(self) -> list[str]:
        return permissions.editable(self.request)

    @property
    def schema(self) -> Json | None:
        """None in a lane. A schema goes ahead of the history, so the next turn would find none of that in the cache."""
        return None if self.request.lane else self.request.schema

    @property
    def runnable(self) -> list[str]:
        return self.commands.runnable

    @property
    def programs(self) -> list[str]:
        """The known programs that this agent is. An ACP agent or a command may be one underneath, by its name."""
        if self.agent.use in KNOWN_PROGRAMS:
            return [self.agent.use]
        words = " ".join(Path(word).name for word in self.agent.run)
        return [name for name in KNOWN_PROGRAMS if name in words]


class Adapter(ABC):
    """Builds one command line and reads what that run prints. It starts, waits for and retries nothing."""

    converses: ClassVar[bool] = True
    """Whether it prints events as it works, so that silence and an empty turn mean something."""
    reports_cost: ClassVar[bool] = False
    reports_steps: ClassVar[bool] = False
    """Whether its events say what each model request used, so that it can surely be stopped at a limit."""
    keeps_to_budget: ClassVar[bool] = False
    caches_preamble: ClassVar[bool] = False
    """Whether a new conversation can read a request's preamble from the cache that another conversation wrote."""
    login_variables: ClassVar[tuple[str, ...]] = ()
    login_file: ClassVar[str | None] = None
    """Relative to the home folder. The program rewrites it whenever it refreshes the login."""
    settings_files: ClassVar[tuple[str, ...]] = ()
    rewrites: ClassVar[tuple[str, ...]] = ()
    """Project files that the program itself changes when it starts."""
    login_fix: ClassVar[str] = "Log in to it, then build again."
    package: ClassVar[str | None] = None
    tested_version: ClassVar[str | None] = None

    def __init__(self, job: Invocation) -> None:
        self.job = job
        self.turn = Turn()
        self.wants_to_stop = False

    @classmethod  # noqa: B027
    def require_libraries(cls) -> None:
        """Raise UsageError if an optional dependency is absent."""

    @abstractmethod
    def arguments(self) -> list[str]:
        """What follows the program's name."""

    def environment(self) -> dict[str, str]:
        """A hook of flow's, installed for the person's own assistant, keeps quiet where FLOW_ROLE is set."""
        request = self.job.request
        return {"FLOW_ROLE": request.role, _NO_FILE_MENTIONS: request.env.get(_NO_FILE_MENTIONS, "1")}

    def home_files(self) -> dict[Path, Path]:
        """For each usual place of its settings, where a sandbox shows it, the file that this user really has."""
        rules = (usual for program in self.job.programs for usual in house_rules.IN_THE_HOME_FOLDER.get(program, ()))
        return {Path.home() / usual: self.job.site.in_home(usual) for usual in (*self.settings_files, *rules)}

    def misleading_variables(self) -> set[str]:
        """Those to keep from it in a sandbox, which shows its files at their usual places."""
        usual = filter(None, (self.login_file, *self.settings_files))
        return variables_moving(*usual) if self.job.sandboxed else set()

    def hidden_paths(self) -> list[Path]:
        """What the user's settings hide from it, and it cannot hide for itself inside a sandbox."""
        return []

    def workspace_files(self) -> dict[Path, bytes | Path]:
        """What is laid over the workspace while it runs."""
        return house_rules.project_files(self.job.site, self.job.agent.use)

    def phrase(self, prompt: str) -> str:
        """The prompt as this program is to be given it."""
        return prompt + permissions.shell_rules(self.job.commands)

    def outside_sandbox(self, argv: list[str]) -> list[str]:
        """The whole command line, given the part that the sandbox has wrapped."""
        return argv

    @abstractmethod
    def read(self, event: Json) -> None:
        """Bring `turn` up to date."""

    def narrate(self, event: Json) -> str:
        """The words or the tool call in an event, for a person who watches. It may end in the middle of a line."""
        return ""

    def is_worth_keeping(self, line: str) -> bool:
        """Whether a line belongs in the history."""
        return True

    def hear(self, line: str) -> str:
        """Read a line, and narrate it.

        Programs add events and keys in every release, and print other things between them.
        """
        try:
            event = msgspec.json.decode(line, type=Json)
            self.read(event)
            return self.narrate(event)
        except (msgspec.DecodeError, LookupError, TypeError, AttributeError, ValueError, OSError):
            return ""

    def conclude(self, finished: Finished) -> None:
        """Settle the outcome of a program that ended by itself."""
        self.turn.killed = finished.exit_code - 128 in (signal.SIGKILL, signal.SIGTERM)
        if self.turn.outcome is None and finished.exit_code:
            self.fail(last_words(finished))
        elif self.turn.outcome is None:
            self.turn.outcome, self.turn.detail = "unfinished", "it stopped before the end of its turn"

    def fail(self, message: str, status: int | None = None) -> None:
        self.turn.outcome = classify(message, status)
        self.turn.detail = message
        self.turn.retry_after = stated_wait(message) or self.turn.retry_after


def tool_line(name: str, arguments: Json) -> str:
    """A tool call on a line of its own, with what it acts on."""
    subject = next((str(arguments[key]) for key in _SUBJECTS if arguments.get(key)), "")
    first_line = f"{name} {subject.strip()}".partition("\n")[0]
    return f"\n> {first_line}\n"


def last_words(finished: Finished) -> str:
    said = _COLOUR.sub("", finished.stderr).strip()
    if len(said) > _LAST_CHARACTERS:
        # From the start of a word, since half of a secret would not be known for one.
        said = " ".join(said[-_LAST_CHARACTERS:].split(maxsplit=1)[1:])
    return f"it exited {finished.exit_code}" + (f": {said}" if said else "")
