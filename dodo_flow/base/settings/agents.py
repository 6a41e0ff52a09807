"""The part of `flow.yaml` that says which agent does the work, at what price, and in which sandbox."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

AgentKind = Literal["manual", "command", "claude", "codex", "opencode", "gemini", "acp"]
Profile = Literal["mechanical", "standard", "strong", "review"]
SandboxKind = Literal["none", "bubblewrap", "podman", "docker"]
Dollars = Annotated[float, Meta(ge=0, description="a number of dollars, such as 25")]

# These need no entry under `agents`: their name is enough to run them.
KNOWN_PROGRAMS: tuple[AgentKind, ...] = ("claude", "codex", "opencode", "gemini")


class AgentSettings(Struct, forbid_unknown_fields=True):
    """One way to call a model. `default` serves every role, and one named for a profile serves its roles."""

    use: AgentKind = "manual"
    run: list[str] = []
    model: str | None = None
    options: list[str] = []
    env: dict[str, str] = {}
    fallback: list[str] = []
    escalate: str | None = None


class Route(Struct, forbid_unknown_fields=True):
    """Who works on a target."""

    agent: str | None = None
    profile: Profile | None = None
    fallback: list[str] = []
    model: str | None = None
    options: list[str] = []


class RoleSettings(Route, forbid_unknown_fields=True):
    """Who plays a role. `prompt` or `prompt_file` replaces the role's own prompt, and `append` adds to it."""

    prompt: str | None = None
    prompt_file: str | None = None
    append: str = ""
    skills: list[str] = []


class Shell(Struct, forbid_unknown_fields=True):
    """What a writer of code may run besides the checks. Each entry is the start of a command, and `deny` wins.

    `usual` is the project's own tools, such as its test runner, formatter and package manager.
    """

    usual: bool = True
    allow: list[str] = []
    deny: list[str] = []


class Price(Struct, forbid_unknown_fields=True):
    """Dollars per million tokens. Cached input costs the same as other input unless `cached` is given."""

    input: Dollars
    output: Dollars
    cached: Dollars | None = None


class Sandbox(Struct, forbid_unknown_fields=True):
    """Where agents and checks run. `network` is for checks; `readable` and `env` name what else they see."""

    use: SandboxKind = "none"
    image: str | None = None
    network: bool = False
    readable: list[str] = []
    env: list[str] = []
    run: list[str] = []
    options: list[str] = []
