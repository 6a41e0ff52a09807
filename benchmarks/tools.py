"""The peers, each pinned and in an environment of its own under .tools/."""

import os
import subprocess
import sys
from pathlib import Path

DVC_VERSION = "3.67.1"
SPEC_KIT_VERSION = "1.2.3"

_TOOLS = Path(__file__).parents[1] / ".tools"
DVC = str(_TOOLS / f"dvc-{DVC_VERSION}/bin/dvc")
SPECIFY = str(_TOOLS / f"specify-cli-{SPEC_KIT_VERSION}/bin/specify")
OPENSPEC = str(_TOOLS / "openspec/node_modules/.bin/openspec")


def install(program: str) -> None:
    """Call it before the environment is isolated, since pip's settings say where packages come from."""
    folder = Path(program).parents[1]
    if not os.path.exists(program):
        pin = "==".join(folder.name.rsplit("-", 1))
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", "--disable-pip-version-check", pin], check=True)


def install_openspec() -> str:
    if not os.path.exists(OPENSPEC):
        options = ["--prefix", str(_TOOLS / "openspec"), "--ignore-scripts", "--no-package-lock", "--silent"]
        subprocess.run(["npm", "install", *options, "@fission-ai/openspec@1.13.2"], check=True)
    return OPENSPEC


def dvc_environment(home: Path) -> dict[str, str]:
    """Analytics and update checks are off, and the index that it would keep in /var/tmp is in `home`."""
    (home / "config").write_text("[core]\nanalytics = false\ncheck_update = false\n")
    return {"DVC_NO_ANALYTICS": "1", "DVC_GLOBAL_CONFIG_DIR": str(home), "DVC_SITE_CACHE_DIR": str(home / "dvc")}
