"""`flow install brand`: copy one brand reference from the npm package that publishes them into the project."""

import posixpath
import shutil
import tarfile
import tempfile
from pathlib import Path

from dodo_flow.base.errors import FlowError, UsageError, suggest
from dodo_flow.base.process import capture, child_environment
from dodo_flow.base.tree import refuse_if_too_large
from dodo_flow.engine.landing.checkout import write_files
from dodo_flow.graph.project import Project
from dodo_flow.store.journal import Edit
from dodo_flow.workflows.ui.reference import BRAND_PACKAGE, OWN_BRANDS, brand_name, filed_as, is_brand_name

_FOLDER_IN_PACKAGE = "package/templates"


def install_brand(project: Project, written: str) -> tuple[str, bool]:
    """The path of the brand's file, and whether it is new. One that is there may be edited, so it stays."""
    if not is_brand_name(name := brand_name(written)):
        raise UsageError(f"'{written}' is no name of a brand", "Give a name, such as: flow install brand stripe")
    path = f"{OWN_BRANDS}/{name}.md"
    if project.tree.read(path) is not None:
        return path, False
    with tempfile.TemporaryDirectory(prefix="flow-") as folder:
        data = _reference_in(_download(project.root, Path(folder), path), name)
    write_files(project, [Edit(path, None, data)])
    return path, True


def _download(root: Path, folder: Path, path: str) -> Path:
    """The package's archive. npm knows the user's registry and login, and `pack` runs none of the package's code."""
    by_hand = f"save the reference as {path} yourself."
    if shutil.which("npm") is None:
        raise UsageError("Fetching a brand reference needs npm, which is not installed", f"Install it, or {by_hand}")
    done = capture(
        ["npm", "pack", BRAND_PACKAGE, "--ignore-scripts", "--loglevel=error", "--pack-destination", str(folder)],
        cwd=root,
        env=child_environment(),
        terminal=True,
    )
    if done.returncode or (archive := next(folder.glob("*.tgz"), None)) is None:
        reason = "\n".join(done.stderr.decode(errors="replace").splitlines()[:3])
        raise FlowError(f"npm could not fetch {BRAND_PACKAGE}", f"Try again, or {by_hand}\n{reason}")
    return archive


def _reference_in(archive: Path, name: str) -> bytes:
    with tarfile.open(archive) as package:
        files = (each for each in package if each.isfile() and posixpath.dirname(each.name) == _FOLDER_IN_PACKAGE)
        brands = {Path(each.name).stem: each for each in files if each.name.endswith(".md")}
        if (found := filed_as(name, brands)) is None:
            raise UsageError(f"{BRAND_PACKAGE} has no brand '{name}'", suggest(name, brands))
        refuse_if_too_large(brands[found].name, brands[found].size)
        content = package.extractfile(brands[found])
        assert content is not None
        return content.read()
