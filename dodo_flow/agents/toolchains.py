"""The commands that a careful developer runs in a project, known by its files, and those that publish."""

from collections.abc import Iterable
from fnmatch import filter as matching

_PYTHON = "python, python3, pytest, ruff, black, isort, flake8, mypy, pyright, tox, nox"
_SCRIPTS = "install, add, remove, run, test, exec"
# A name that is followed by a colon takes only the subcommands after it.
_BY_FILE = {
    ("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt"): [_PYTHON],
    ("pyproject.toml", "uv.lock"): ["uv: add, remove, sync, lock, run"],
    ("poetry.lock",): ["poetry: add, remove, install, lock, run"],
    ("package.json",): ["node, npx", "npm: install, i, ci, uninstall, ls, run, test, exec"],
    ("pnpm-lock.yaml", "pnpm-workspace.yaml"): ["pnpm"],
    ("yarn.lock",): ["yarn"],
    ("bun.lock", "bun.lockb"): [f"bun: {_SCRIPTS}"],
    ("Cargo.toml",): ["cargo: build, check, test, run, fmt, clippy, add, remove, tree"],
    ("go.mod",): ["gofmt", "go: build, test, run, vet, fmt, get, mod, doc, list, generate"],
    ("Gemfile",): ["bundle: install, add, remove, exec"],
    ("composer.json",): ["composer: install, require, remove, test"],
    ("pom.xml",): ["mvn: compile, test, verify", "./mvnw: compile, test, verify"],
    ("build.gradle*",): ["./gradlew: build, test, check"],
    ("*.sln", "*.csproj"): ["dotnet: restore, build, test, format, add"],
    ("Makefile",): ["make: build, test, check, lint, format, fmt"],
    ("justfile",): ["just: build, test, check, lint, format, fmt"],
}
_RELEASES = ("publish", "release", "deploy")
_PUBLISHERS = ("twine upload", "semantic-release", "changeset publish", "lerna publish", "vercel", "wrangler deploy")
_RUNNERS = ("npx", "npm exec", "pnpm", "pnpm exec", "pnpm dlx", "yarn", "uv run", "poetry run", "python -m")
_SCRIPT_RUNNERS = ("npm", "npm run", "pnpm", "pnpm run", "pnpm -r", "yarn", "yarn run", "yarn npm", "bun", "bun run")

PUBLISHING = (
    *("git push", "docker push", "podman push", "gh release", "gh pr", "gem push", "dotnet nuget push", "mvn deploy"),
    *(
        "npm unpublish",
        "uv publish",
        "poetry publish",
        "cargo publish",
        "./gradlew publish",
        "bundle exec rake release",
    ),
    *(f"{runner} {script}" for runner in (*_SCRIPT_RUNNERS, "make", "just") for script in _RELEASES),
    *(f"{runner} {tool}".strip() for runner in ("", *_RUNNERS) for tool in _PUBLISHERS),
)


def usual_commands(file_names: Iterable[str]) -> list[str]:
    names = set(file_names)
    found = (
        lines
        for files, lines in _BY_FILE.items()
        if any(matching(names, file) if "*" in file else file in names for file in files)
    )
    parts = (line.rpartition(": ") for lines in found for line in lines)
    return [f"{program} {each}".strip() for program, _, listed in parts for each in listed.split(", ")]
