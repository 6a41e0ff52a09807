"""Builds the web page for the wheel. All else works without it, so whatever goes wrong here is only a warning."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_INSTALL = ("ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund")
_PATIENCE_SECONDS = 300


class WebPageHook(BuildHookInterface):
    _scratch: str | None = None

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install has `make web`.
        if version == "editable" or os.environ.get("FLOW_SKIP_WEB") or self._is_for_pre_commit():
            return
        # In a copy, so that the source stays as it is, and an old build of it is never shipped.
        self._scratch = tempfile.mkdtemp(prefix="flow-web-")
        web = Path(self._scratch, "web")
        try:
            shutil.copytree(Path(self.root, "web"), web, ignore=shutil.ignore_patterns("node_modules", "dist"))
            for arguments in (_INSTALL, ("run", "build")):
                subprocess.run(["npm", *arguments], cwd=web, check=True, timeout=_PATIENCE_SECONDS)
        except (OSError, subprocess.SubprocessError) as error:
            self.app.display_warning(f"The web page was not built, so `flow web` will not run: {error}")
        else:
            build_data["force_include"][str(web / "dist")] = "dodo_flow/web/dist"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _is_for_pre_commit(self) -> bool:
        """pre-commit takes no variables for an install, but makes the hook's environment inside its clone of flow."""
        environment = Path(os.environ.get("VIRTUAL_ENV", ""))
        return environment.name.startswith("py_env-") and environment.parent.resolve() == Path(self.root).resolve()
