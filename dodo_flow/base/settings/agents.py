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
    """The kind of agent."""
    run: list[str] = []
    """The program and its first arguments. A relative path starts at the project's root."""
    model: str | None = None
    """`model`, `model#variant` or, for OpenCode, `provider/model#variant`. An ACP agent must offer that choice."""
    options: list[str] = []
    """More arguments, passed as they are."""
    env: dict[str, str] = {}
    """More environment variables."""
    fallback: list[str] = []
    """The agents that take over when this one cannot answer."""
    escalate: str | None = None
    """The agent for the attempt after a failed one. `--agent` and `--model` turn this off."""


class Route(Struct, forbid_unknown_fields=True):
    """Who works on a target."""

    agent: str | None = None
    """An entry under `agents`, or the name of a known program."""
    profile: Profile | None = None
    """Use the agent of this name, if there is one."""
    fallback: list[str] = []
    """The agents that take over when the chosen one cannot answer."""
    model: str | None = None
    """Ignored if an entry that takes precedence names the agent, so no program gets another's model."""
    options: list[str] = []
    """More arguments, under the same rule as `model`."""


class RoleSettings(Route, forbid_unknown_fields=True):
    """Who plays a role. `prompt` or `prompt_file` replaces the role's own prompt, and `append` adds to it."""

    prompt: str | None = None
    prompt_file: str | None = None
    append: str = ""
    skills: list[str] = []
    """Paths, or names of skills in `.agents`, `.claude`, `.codex`, `.opencode` or `.gemini`. They are no inputs."""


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
    """The container image, with the agent and the project's tools."""
    network: bool = False
    readable: list[str] = []
    env: list[str] = []
    run: list[str] = []
    """Replaces the sandbox's program."""
    options: list[str] = []
    """More arguments for that program."""
