"""A role's prompt: the built-in one, as the user's settings replace it, add to it and give it skills."""

from pathlib import Path

from dodo_flow.base.errors import UsageError
from dodo_flow.base.files import bundled
from dodo_flow.base.patterns import leaves_project
from dodo_flow.base.settings.agents import RoleSettings
from dodo_flow.base.settings.shape import Settings
from dodo_flow.base.tree import Checkout, Tree

_SKILL_FOLDERS = tuple(f".{tool}/skills" for tool in ("agents", "claude", "codex", "opencode", "gemini"))
_MEANINGS = {"release-archivist": "verifies that each requirement is met"}


def in_words(role: str) -> str:
    """A role's name, with what the role does where the name does not say."""
    return f"{role}, which {_MEANINGS[role]}" if role in _MEANINGS else role


def own_prompt(settings: Settings, tree: Tree, role: str) -> str:
    """The user's own words for a role, which are an input of the role's targets. Skills only inform, so are not."""
    own = settings.roles.get(role)
    return "" if own is None else _paragraphs(_replacement(own, tree, role) or "", own.append)


def role_prompt(settings: Settings, tree: Tree, role: str) -> str:
    own = settings.roles.get(role, RoleSettings())
    prompt = _replacement(own, tree, role)
    if prompt is None:
        prompt = Checkout(bundled("templates"), trusted=True).text(f"roles/{role}.md") or ""
    return _paragraphs(prompt, own.append, *(_skill(name, tree, role) for name in own.skills))


def _replacement(own: RoleSettings, tree: Tree, role: str) -> str | None:
    if own.prompt_file is None:
        return own.prompt
    if (text := tree.text(own.prompt_file)) is None:
        fix = f"Create it, or correct roles.{role}.prompt_file."
        raise UsageError(f"The prompt file '{own.prompt_file}' does not exist", fix)
    return text


def _skill(name: str, tree: Tree, role: str) -> str:
    """A skill's text, as a section of the prompt. Text in the prompt reaches an agent wherever it keeps skills."""
    installed = [f"{folder}/{name}/SKILL.md" for folder in _SKILL_FOLDERS]
    home = Checkout(Path.home(), trusted=True)
    own = ["../" * up + path for up in range(tree.depth + 1) for path in (*installed, f"{name}/SKILL.md", name)]
    places = [(tree, "", own), (home, "~/", installed)]
    for files, prefix, paths in () if leaves_project(name) else places:
        for path in paths:
            if (text := files.text(path)) is not None:
                return f"## Skill: {name} ({prefix}{path})\n\n{text}"
    fix = f"Put it in {installed[0]}, or correct roles.{role}.skills."
    raise UsageError(f"There is no skill '{name}'", fix)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(text.strip() for text in texts if text.strip())
