"""The skills, commands and role agents in `templates/skills/`, in the form and place that each assistant reads."""

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from dodo_flow.base import yaml_file
from dodo_flow.base.files import bundled
from dodo_flow.base.user_folders import as_moved
from dodo_flow.documents.markdown.front_matter import front_matter, without_front_matter

ASSISTANTS = ("claude", "codex", "opencode", "gemini")

_PROJECT_TARGETS = {
    "test": "Test the whole project in five tiers, and report",
    "audit": "Review the whole project for spec compliance, code quality and UI",
    "health": "Score the health of the project's code and tests",
    "intel": "Survey the project, and write CONTEXT.md",
    "architecture": "Write or update ARCHITECTURE.md",
    "evolve": "Draw takeaways from archived changes into EVOLUTION.md",
}
_REVISED_AS = {"evolve": "takeaways"}
"""No agent writes `evolve`, so feedback goes to the document that it is made from."""


class _Page(Struct):
    name: str
    description: str
    body: str


def own_folder(assistant: str, root: Path | None) -> Path:
    """Where the assistant keeps its settings, for the project at `root` or else for the user."""
    if root:
        return root / f".{assistant}"
    return as_moved(".config/opencode" if assistant == "opencode" else f".{assistant}")


def commands_folder(assistant: str, root: Path | None) -> Path:
    return own_folder(assistant, root) / "commands/flow"


def files_for(assistant: str, root: Path | None, workflows: Mapping[str, str]) -> dict[Path, str]:
    """The text of each file for one assistant, by path. `workflows` has each workflow's description, by name."""
    own, commands = own_folder(assistant, root), commands_folder(assistant, root)
    skills = (own if assistant == "claude" else (root or Path.home()) / ".agents") / "skills"
    parts = {
        "workflows": "\n".join(f"- `{name}`: {about}".rstrip(": ") for name, about in workflows.items()),
        "persons_part": _template("persons-part.md").strip(),
    }
    files = {
        skills / page.name / "SKILL.md": _markdown(
            page.body.format(**parts), name=page.name, description=page.description
        )
        for page in _pages("skills")
    }
    for page in _pages("agents"):
        suffix, text = _AGENT_FORMS[assistant](page)
        files[own / "agents" / f"{page.name}{suffix}"] = text
    starters = (
        _Page(
            name,
            about or f"Start a change with the workflow {name}",
            _template("workflow-command.md").format(workflow=name),
        )
        for name, about in workflows.items()
    )
    reports = (
        _Page(name, about, _template("project-command.md").format(target=name, document=_REVISED_AS.get(name, name)))
        for name, about in _PROJECT_TARGETS.items()
    )
    # Codex has no commands: there, a skill is called by name. A project's own workflow outranks a namesake report.
    for page in (*reports, *starters, *_pages("commands")) if assistant != "codex" else ():
        if assistant == "gemini":
            text = _toml(description=page.description, prompt=page.body.replace("$ARGUMENTS", "{{args}}"))
            files[commands / f"{page.name}.toml"] = text
        else:
            files[commands / f"{page.name}.md"] = _markdown(page.body, description=page.description)
    if assistant == "opencode":
        files[own / "plugins/flow-pickup.js"] = _template("opencode-plugin.js")
    return files


def _template(name: str) -> str:
    return (bundled("templates") / "skills" / name).read_text(encoding="utf-8")


def _pages(folder: str) -> Iterator[_Page]:
    for file in sorted((bundled("templates") / "skills" / folder).glob("*.md")):
        text = file.read_text(encoding="utf-8")
        about = front_matter(file.name, text)
        assert about is not None
        yield _Page(file.stem, about.data["description"], without_front_matter(text))


def _markdown(body: str, **about: str) -> str:
    front = "".join(_front_matter_line(key, value) for key, value in about.items())
    return f"---\n{front}---\n\n{body}"


def _front_matter_line(key: str, value: str) -> str:
    """A line of YAML, with the quotes that Prettier would choose."""
    line = yaml_file.dump({key: value})
    return f"{key}: {json.dumps(value, ensure_ascii=False)}\n" if line.endswith("'\n") and '"' not in value else line


def _toml(**values: str) -> str:
    """The values as TOML. A JSON string is a TOML string too, so long as it holds no escaped surrogate pair."""
    return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items())


def _named_markdown(page: _Page) -> tuple[str, str]:
    return ".md", _markdown(page.body, name=page.name, description=page.description)


_AGENT_FORMS: dict[str, Callable[[_Page], tuple[str, str]]] = {
    "claude": _named_markdown,
    "gemini": _named_markdown,
    "opencode": lambda page: (".md", _markdown(page.body, description=page.description, mode="subagent")),
    "codex": lambda page: (
        ".toml",
        _toml(name=page.name, description=page.description, developer_instructions=page.body),
    ),
}
