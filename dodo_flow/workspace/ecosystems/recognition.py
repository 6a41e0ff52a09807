"""The set-up, build and checks that a project's own files call for."""

import json
from collections.abc import Iterator
from pathlib import Path

from dodo_flow.workspace.ecosystems import node, python
from dodo_flow.workspace.ecosystems.project_files import ProjectFiles, Routine

_WRAPPERS = (("Makefile", r"^test *:(?!=)", "make test"), ("justfile", r"^test( [^:]*)?:(?!=)", "just test"))
# Of each group, the first whose file matches. cargo would stop at the first failing program, and hide the others.
_BY_FILE = (
    (
        ("Cargo.toml", r"^\[workspace\b", Routine(["cargo test --workspace --no-fail-fast"], ["cargo fetch"])),
        ("Cargo.toml", "", Routine(["cargo test --no-fail-fast"], ["cargo fetch"])),
    ),
    (
        ("go.work", "", Routine(["go test $(go list -m -f '{{.Dir}}/...')"], ["go mod download"])),
        ("go.mod", "", Routine(["go test ./..."], ["go mod download"])),
    ),
    (("gradlew", "", Routine(["./gradlew test"])), ("pom.xml", "", Routine(["mvn -q test"]))),
    (("mix.exs", "", Routine(["mix test"], ["mix deps.get"])),),
    ((".rspec", "", Routine(["bundle exec rspec"], ["bundle install"])),),
)


def routine_of(root: Path) -> Routine:
    """Every language of the project has its part. A `test` rule for make or just stands for all of the checks."""
    files = ProjectFiles(root)
    parts = [python.routine(files), node.routine(files), *_by_file(files)]
    wrappers = [command for path, rule, command in _WRAPPERS if files.has(path, rule)]
    return Routine(
        checks=wrappers[:1] or [command for part in parts for command in part.checks],
        setup=[command for part in parts for command in part.setup],
        build=[command for part in parts for command in part.build],
    )


def checks_lines(routine: Routine) -> list[str]:
    """As they stand in flow.yaml."""
    return ["checks:", *(f"  - run: {_quoted(command)}" for command in routine.checks)]


def workspace_lines(routine: Routine) -> list[str]:
    """As they stand in flow.yaml."""
    lines = ["workspace:"]
    for key, commands in {"setup": routine.setup, "build": routine.build}.items():
        if len(commands) == 1:
            lines.append(f"  {key}: {_quoted(commands[0])}")
        elif commands:
            lines += [f"  {key}:", *(f"    - {_quoted(command)}" for command in commands)]
    return lines


def _by_file(files: ProjectFiles) -> Iterator[Routine]:
    for group in _BY_FILE:
        yield next((routine for path, line, routine in group if files.has(path, line)), Routine())


def _quoted(command: str) -> str:
    """In the quotes that Prettier would choose."""
    is_plainer = '"' in command and "\\" not in command and command.isprintable()
    return "'{}'".format(command.replace("'", "''")) if is_plainer else json.dumps(command, ensure_ascii=False)
