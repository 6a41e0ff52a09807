"""A hash of what an agent runs, by which a repaired agent is told from the one that crashed."""

import os
import re
import shutil
from pathlib import Path

import msgspec
from xxhash import xxh3_64

from dodo_flow.agents.choice import Agent
from dodo_flow.agents.programs import command_of
from dodo_flow.base.process import capture, child_environment
from dodo_flow.base.settings.agents import Sandbox

# What a shell command writes to, such as a log, changes with every call and repairs nothing.
_REDIRECTED = re.compile(r">+\s*\S+")
_WORD = re.compile(r"""[^\s"'=;&|()<]+""")


def stamp_of(agents: list[Agent], sandbox: Sandbox, root: Path) -> str:
    """A file of the project counts both as it is on disk and as it is committed, since a workspace may hold either."""
    root = root.absolute()
    stamp = xxh3_64(msgspec.json.encode([agents, sandbox], order="deterministic"))
    files = [file for agent in agents for file in _files_named(agent, root)]
    for file in files:
        stamp.update(b"executable" if os.access(file, os.X_OK) else b"plain")
        stamp.update(file.read_bytes())
    if own := [str(file.relative_to(root)) for file in files if file.is_relative_to(root)]:
        stamp.update(capture(["git", "ls-tree", "HEAD", "--", *own], cwd=root, env=child_environment()).stdout)
    return stamp.hexdigest()


def _files_named(agent: Agent, root: Path) -> list[Path]:
    program, *arguments = [*command_of(agent, root), *agent.options]
    words = [word for argument in arguments for word in _WORD.findall(_REDIRECTED.sub("", argument))]
    names = [shutil.which(program, path=agent.env.get("PATH")) or program, *arguments, *words]
    paths = (os.path.normpath(root / os.path.expanduser(name)) for name in names)
    return [Path(path) for path in dict.fromkeys(paths) if os.path.isfile(path) and os.access(path, os.R_OK)]
