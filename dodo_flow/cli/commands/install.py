from pathlib import Path

import click

from dodo_flow.cli.options import json_option
from dodo_flow.cli.output import count, say, say_json
from dodo_flow.ops.openspec.items import project_root


@click.group("install")
def command() -> None:
    """Set flow up in git and other tools.

    \b
    Examples:
      flow install hooks
      flow install skills
      flow install brand stripe
    """


@command.command("brand")
@click.argument("name")
def brand(name: str) -> None:
    """Fetch a brand reference for UI design into openspec/brands.

    It comes through npm, from the package getdesign. Nothing else is installed, and none of the package is run.

    \b
    Examples:
      flow install brand stripe
    """
    from dodo_flow.graph.project import Project
    from dodo_flow.ops.install.brands import install_brand

    path, is_new = install_brand(Project.open(), name)
    say(f"Wrote {path}. Read it, and commit it." if is_new else f"{path} is there already, and was left alone.")
    say(f"To use it, write this in a request: Brand reference: {Path(path).stem}")


@command.command("skills")
@click.argument("assistants", nargs=-1, type=click.Choice(["claude", "codex", "opencode", "gemini"]))
@click.option("--global", "for_user", is_flag=True, help="For every project, in your home folder.")
@json_option
def skills(assistants: tuple[str, ...], for_user: bool, as_json: bool) -> None:
    """Teach your assistant to do flow's work, with skills, commands and role agents.

    With none named, this is for the assistants that you have. A file that you wrote or edited is left alone.

    \b
    Examples:
      flow install skills
      flow install skills claude codex --global
    """
    from dodo_flow.graph.project import Project
    from dodo_flow.ops.install.skills import install_skills

    done = install_skills(None if for_user else Project.open(), assistants)
    if as_json:
        say_json(done)
        return
    for each in done.files:
        if each.result == "left alone":
            say(f"Left {each.path} alone: {each.why}.")
        elif each.result == "removed":
            say(f"Removed {each.path}: {each.why}.")
    written = sum(each.result == "written" for each in done.files)
    names = ", ".join(done.assistants)
    if written:
        say(f"Wrote {count(written, 'file')} for {names}. Restart your assistant, and ask it to use flow.")
    else:
        say(f"flow's files for {names} are up to date.")


@command.command("hooks")
def hooks() -> None:
    """Have git run `flow check --staged` before each commit.

    An existing hook is kept, and core.hooksPath is honoured. Someone who does not have flow can still commit.

    \b
    Examples:
      flow install hooks
      flow -C services/api install hooks      for a project below the repository's top
    """
    from dodo_flow.ops.install.hooks import install_hook

    done = install_hook(project_root())
    say(f"{done.hook} {'now' if done.changed else 'already'} runs `flow check --staged`.")
    if done.moved:
        say(f"Your earlier hook is now {done.moved.name}, and is run after it.")
    if done.changed and done.shared:
        say("Commit it to share it with your team.")
