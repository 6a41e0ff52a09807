"""What Codex's own sandbox lets it do: what its work needs, less whatever the user's settings forbid."""

import glob
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dodo_flow.agents import house_rules
from dodo_flow.agents.adapter import Invocation, Json
from dodo_flow.agents.site import absent_caches, caches

_PROJECT_ROOTS = (":workspace_roots", ":project_roots")


class Access:
    def __init__(self, job: Invocation) -> None:
        self._job = job
        self._layers = house_rules.codex_settings(job.site)
        profile = self._setting("default_permissions")
        self._profile: str | None = profile if profile and not profile.startswith(":") else None
        """The user's own permission profile. Those that come with Codex forbid nothing that flow's choice does not."""
        folders = (str(job.site.checkout / folder) for folder in job.site.folders)
        self._is_trusted = all(self._setting("projects", each, "trust_level") != "untrusted" for each in folders)
        is_forbidden = self._setting("sandbox_workspace_write", "network_access") is False
        # Only in a trusted folder does it read the rules that refuse publishing.
        self._has_network = job.commands.may_install and self._is_trusted and not is_forbidden

    def arguments(self) -> list[str]:
        job = self._job
        settings: Json = {"projects": {str(job.site.top): {"trust_level": "trusted"}}} if self._is_trusted else {}
        if job.sandboxed:
            # Its own sandbox cannot always start inside flow's, which already holds a reviewer to reading.
            flags = ["--sandbox", "danger-full-access"]
        elif self._profile:
            # `--sandbox` would put the profile aside, with the files that it hides.
            flags, settings = [], settings | {"default_permissions": "flow", "permissions.flow": self._own_profile()}
        else:
            flags = ["--sandbox", "workspace-write" if job.editable else "read-only"]
            writing = {"exclude_slash_tmp": True, "network_access": self._has_network}
            roots = [*(self._setting("sandbox_workspace_write", "writable_roots") or []), *self._writable()]
            settings["sandbox_workspace_write"] = {**writing, "writable_roots": roots}
        return [*flags, *(part for key, value in settings.items() for part in ("-c", f"{key}={_toml(value)}"))]

    def environment(self) -> dict[str, str]:
        """A tool cannot create its cache in the home folder, so it gets one for the length of the call."""
        job = self._job
        absent = absent_caches(job.request.env) if job.runnable and not job.sandboxed else []
        return {variable: str(job.scratch / variable.lower()) for variable in absent}

    def workspace_files(self) -> dict[Path, bytes]:
        refused = (json.dumps(command.split(), ensure_ascii=False) for command in self._job.commands.refused)
        rules = "".join(f'prefix_rule(pattern={words}, decision="forbidden")\n' for words in refused)
        return {self._job.site.root / ".codex/rules/flow-refused.rules": rules.encode()} if rules else {}

    def hidden_paths(self) -> list[Path]:
        patterns = (each for pattern in self._denied() for each in (pattern, *self._job.site.relocated(pattern)))
        inside = (pattern for pattern in patterns if pattern.startswith(str(self._job.site.top)) or "**" not in pattern)
        return [Path(path) for pattern in inside for path in glob.glob(pattern, recursive=True, include_hidden=True)]

    def in_words(self) -> str:
        if not self._job.runnable:
            return ""
        is_offline = not (self._has_network or self._job.sandboxed or self._profile)
        return (
            "\n\n## Your shell\n\nNever push or publish. "
            + "It has no network, not even on loopback. " * is_offline
            + "Nobody is there to lift its limits. If they stop a check, finish the work without it: "
            "flow runs the checks afterwards.\n"
        )

    def _writable(self) -> list[str]:
        """Besides the workspace. Its `.git` is the workspace's own, and `git mv` and `git rm` write there."""
        job = self._job
        folders = [*job.site.beyond_root, job.site.top / ".git", *caches(job.request.env)] if job.runnable else []
        return [str(folder) for folder in folders]

    def _own_profile(self) -> Json:
        files: Json = dict.fromkeys(self._writable(), "write")
        files |= {":workspace_roots": {".": "write" if self._job.editable else "read"}, ":tmpdir": "write"}
        files |= {moved: "deny" for pattern in self._denied() for moved in self._job.site.relocated(pattern)}
        return {"extends": self._profile, "filesystem": files}

    def _denied(self) -> Iterator[str]:
        """The patterns that the user's profile hides, with those of the profiles that it extends."""
        name, seen = self._profile, set()
        while name and name not in seen:
            seen.add(name)
            for layer in self._layers:
                for path, given in layer.get("permissions", {}).get(name, {}).get("filesystem", {}).items():
                    base = Path(self._job.site.root if path in _PROJECT_ROOTS else path).expanduser()
                    inside = given if isinstance(given, dict) else {".": given}
                    yield from (str(base / each) for each, access in inside.items() if access in ("deny", "none"))
            name = self._setting("permissions", name, "extends")

    def _setting(self, *keys: str) -> Any:
        found = None
        for layer in self._layers:
            table = layer
            for key in keys[:-1]:
                table = table.get(key, {})
            found = table.get(keys[-1], found)
        return found


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
