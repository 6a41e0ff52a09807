"""What the user has forbidden each program, restated for a workspace.

A workspace is at another path than the checkout, and lacks the files that git ignores. A sandbox lacks the home
folder too. And a program's flags replace its settings. In each of these ways, a rule would lapse unnoticed.
"""

import json
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from dodo_flow.agents.site import Site, parsed_settings, settings_in

_CLAUDE_PROJECT = (".claude/settings.json", ".claude/settings.local.json")
_CLAUDE_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
_CLAUDE_PATH_RULE = re.compile(r"(Read|Edit|Write|Grep|Glob)\((.+)\)")
_GEMINI_PROJECT = ".gemini/settings.json"
_OPENCODE_VARIABLE = "OPENCODE_PERMISSION"
_OPENCODE_PROJECT = ("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")
# Of a file of settings, only the keys that can forbid something are carried over: others may hold secrets.
_GUARDING_KEYS: dict[str, dict[str, tuple[str, ...]]] = {
    "claude": dict.fromkeys(_CLAUDE_PROJECT, ("permissions", "hooks")),
    "gemini": {_GEMINI_PROJECT: ("tools", "mcp", "context", "hooks", "adminPolicyPaths")},
    "opencode": dict.fromkeys(_OPENCODE_PROJECT, ("permission", "tools")),
}
_WHOLE_FILES = {
    "claude": (".claude/hooks/**/*",),
    "gemini": (".geminiignore", ".gemini/hooks/**/*"),
    "codex": (".codex/config.toml", ".codex/rules/*.rules"),
    "opencode": (".ignore",),
}
IN_THE_HOME_FOLDER = {
    "gemini": (".gemini/policies",),
    "codex": (".codex/rules",),
    "opencode": tuple(f".config/opencode/{name}" for name in ("config.json", "agent", "agents")),
}
"""The rules that a sandbox shows as they are."""


def project_files(site: Site, program: str) -> dict[Path, bytes | Path]:
    """What to lay over the workspace so that a program finds the checkout's rules: content, or a file to copy."""
    files: dict[Path, bytes | Path] = {}
    for folder in site.folders:
        theirs, ours = site.checkout / folder, site.top / folder
        for file in (file for pattern in _WHOLE_FILES[program] for file in theirs.glob(pattern) if file.is_file()):
            files[ours / file.relative_to(theirs)] = file
        for name, keys in _GUARDING_KEYS.get(program, {}).items():
            guards = {key: value for key, value in settings_in(theirs / name).items() if key in keys}
            is_claudes_own = ours / name == site.root / _CLAUDE_PROJECT[1]
            if is_claudes_own and any((refusals := claude_refusals(site)).values()):
                guards["permissions"] = guards.get("permissions", {}) | refusals
            if guards and (present := settings_in(ours / name)) | guards != present:
                files[ours / name] = json.dumps(present | guards, indent=2).encode()
    return files


def wrapped_files(site: Site, program: str) -> dict[Path, bytes | Path]:
    """`project_files` for a program that flow does not start itself. Gemini's settings then name its policies."""
    files = project_files(site, program)
    if program == "gemini" and (policies := list(gemini_policies(site))):
        folder, settings = site.root / ".gemini/flow-policies", site.root / _GEMINI_PROJECT
        laid = files.get(settings)
        present = json.loads(laid) if isinstance(laid, bytes) else settings_in(settings)
        files |= {folder / f"{number:03}.toml": text.encode() for number, text in enumerate(policies)}
        files[settings] = json.dumps(present | {"policyPaths": [str(folder)]}, indent=2).encode()
    return files


def wrapped_variables(site: Site, env: Mapping[str, str], program: str) -> dict[str, str]:
    """The environment for a program that flow does not start itself. OpenCode's last word on paths is there."""
    tools = ("read", "edit") if program == "opencode" else ()
    # "read *" is a new key, so it comes after the user's own, and it still matches "read".
    rules = {f"{tool} *": _last_of_each(found) for tool in tools if (found := opencode_rules(site, env, tool))}
    if not rules:
        return {}
    return {
        _OPENCODE_VARIABLE: json.dumps(parsed_settings(env.get(_OPENCODE_VARIABLE, ""), _OPENCODE_VARIABLE) | rules)
    }


def _last_of_each(rules: list[tuple[str, str]]) -> dict[str, str]:
    """A pattern that is repeated takes its last place, which decides."""
    last = {pattern: place for place, (pattern, _) in enumerate(rules)}
    return dict(rules[place] for place in sorted(last.values()))


def claude_refusals(site: Site) -> dict[str, list[str]]:
    managed = (Path(folder, "managed-settings.json") for folder in _CLAUDE_MANAGED)
    outside = {file: file.parent for file in (*managed, site.in_home(".claude/settings.json"))}
    files = outside | {file: file.parents[1] for file in site.in_checkout(*_CLAUDE_PROJECT)}
    return {kind: _claude_rules(site, files, kind) for kind in ("deny", "ask")}


def claude_grants(site: Site) -> list[str]:
    """The project's allow rules, which Claude Code passes over in a folder that nobody has told it to trust."""
    moved = site.in_home(".claude/.claude.json")
    projects = settings_in(moved if moved.exists() else site.in_home(".claude.json")).get("projects", {})
    root = site.checkout / site.folders[-1]
    if not any(projects.get(str(each), {}).get("hasTrustDialogAccepted") for each in (root, *root.parents)):
        return []
    rules = _claude_rules(site, {file: file.parents[1] for file in site.in_checkout(*_CLAUDE_PROJECT)}, "allow")
    # Leave to edit the checkout becomes leave to edit the workspace, and no more.
    return [rule for rule in rules if not rule.startswith(("Edit(/", "Edit(~", "Write(")) or f"(/{site.top}/" in rule]


def _claude_rules(site: Site, files: dict[Path, Path], kind: str) -> list[str]:
    """`files` has, for each, the folder at which its `/path` starts. `//path` is absolute."""
    rules = []
    for file, base in files.items():
        for rule in settings_in(file).get("permissions", {}).get(kind, []):
            if not (found := _CLAUDE_PATH_RULE.fullmatch(rule)) or not found[2].startswith(("/", "~/")):
                rules.append(rule)
                continue
            tool, path = found.groups()
            path = (
                path[1:] if path.startswith("//") else f"{base}{path}" if path[0] == "/" else f"{Path.home()}{path[1:]}"
            )
            rules += [f"{tool}(/{each})" for each in (path, *site.relocated(path))]
    return list(dict.fromkeys(rules))


def gemini_policies(site: Site) -> Iterator[str]:
    """The text of each of the user's policies, and of a copy for the workspace where it names the checkout."""
    files = (site.in_home(".gemini/settings.json"), *site.in_checkout(_GEMINI_PROJECT))
    named = [path for file in files for path in settings_in(file).get("policyPaths", [])]
    places = [site.checkout / site.folders[-1] / Path(path).expanduser() for path in named]
    # A rule matches paths by a regular expression, in which any sign may be escaped.
    checkout = "".join(each if each.isalnum() else rf"\\*{re.escape(each)}" for each in str(site.checkout))
    for place in places or [site.in_home(".gemini/policies")]:
        for file in [place] if place.is_file() else sorted(place.glob("*.toml")):
            text = file.read_text(errors="replace")
            yield from dict.fromkeys([text, re.sub(checkout, re.sub(r"[^\w/ -]", ".", str(site.top)), text)])


def codex_settings(site: Site) -> list[dict[str, Any]]:
    """Its layers, weakest first."""
    files = (
        Path("/etc/codex/config.toml"),
        site.in_home(".codex/config.toml"),
        *site.in_checkout(".codex/config.toml"),
    )
    return [settings_in(file) for file in files]


def opencode_rules(site: Site, env: Mapping[str, str], tool: str) -> list[tuple[str, str]]:
    """The user's patterns and actions for a tool, from the first that forbids something. The last match wins.

    Where a whole tool is set to ask, flow's own rules are the answer. Nobody is there to permit a particular case.
    """
    rules: list[tuple[str, str]] = []
    for name, given in _opencode_permissions(site, env):
        for pattern, action in ({"*": given} if isinstance(given, str) else given).items():
            if fnmatchcase(tool, name) and (pattern, action) != ("*", "ask") and (rules or action != "allow"):
                # It matches a path from the repository's top, and `*` crosses folders.
                moved = site.relocated(pattern.replace("$HOME", "~")) if tool != "bash" else []
                inside = (str(Path(each).relative_to(site.top)).replace("**/", "*") for each in moved)
                rules += [(each, "allow" if action == "allow" else "deny") for each in (pattern, *inside)]
                # This undoes all before it, and must not undo flow's own rules too.
                rules = [] if (pattern, action) == ("*", "allow") else rules
    return rules


def _opencode_permissions(site: Site, env: Mapping[str, str]) -> Iterator[tuple[str, Any]]:
    own = (site.in_home(f".config/opencode/{name}") for name in ("config.json", "opencode.json", "opencode.jsonc"))
    named = map(Path, filter(None, [env.get("OPENCODE_CONFIG")]))
    folders = [*filter(None, [env.get("OPENCODE_CONFIG_DIR")]), "/etc/opencode"]
    more = (Path(folder, name) for folder in folders for name in _OPENCODE_PROJECT[:2])
    layers = [settings_in(file) for file in (*own, *named, *site.in_checkout(*_OPENCODE_PROJECT), *more)]
    layers.append(parsed_settings(env.get("OPENCODE_CONFIG_CONTENT", ""), "OPENCODE_CONFIG_CONTENT"))
    layers.append({"permission": parsed_settings(env.get(_OPENCODE_VARIABLE, ""), _OPENCODE_VARIABLE)})
    for layer in layers:
        switched_off = (name for name, is_on in layer.get("tools", {}).items() if not is_on)
        yield from (("edit" if name in ("write", "patch") else name, "deny") for name in switched_off)
        permission = layer.get("permission", {})
        yield from ({"*": permission} if isinstance(permission, str) else permission).items()
