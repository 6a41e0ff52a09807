"""OpenSpec's stores: folders elsewhere that hold a project's changes and specs. flow follows no pointer to one.

A receipt is committed with the code that it proves, so plans and code must share a repository. To carry on as if the
pointer were absent would check nothing, and the first change made here would stop OpenSpec from following it.
"""

import contextlib
import shlex

from dodo_flow.base.errors import Finding, UnreadableError, UsageError
from dodo_flow.base.layout import CHANGES, OPENSPEC
from dodo_flow.base.tree import Tree
from dodo_flow.base.user_folders import openspec_settings_file, store_registry_file


class StoreError(UsageError):
    code = "store_not_supported"
    """For `--json`, beside OpenSpec's own codes."""


def refuse_store_pointer(tree: Tree) -> None:
    """Raise if `config.yaml` points to a store. As in OpenSpec, specs or changes of the project's own outrank that."""
    if any(name.rstrip("/") in ("specs", "changes") for name in tree.listing(OPENSPEC)):
        return
    from dodo_flow.documents.openspec.yaml_files import open_config

    try:
        file = open_config(tree)
    except UnreadableError as error:
        if any(line.startswith("store:") for line in (tree.text(error.finding.path) or "").splitlines()):
            raise StoreError("The pointer to an OpenSpec store cannot be read", "Mend it:", [error.finding]) from None
        return
    if file and isinstance(file.data, dict) and "store" in file.data:
        remedy = "To keep the plans beside the code instead, move them here and delete this line."
        raise _refusal(tree, str(file.data["store"]), [file.finding(["store"], "this points to the store", remedy)])


def refuse_default_store(tree: Tree) -> None:
    """Raise if the user's `defaultStore` serves this folder, as it does until the folder has an `openspec/`."""
    if not tree.listing(OPENSPEC) and isinstance(
        name := _value(tree, str(openspec_settings_file()), "defaultStore"), str
    ):
        remedy = f"To keep this project's plans beside its code instead, run: mkdir -p {CHANGES}"
        raise _refusal(tree, name, [Finding(str(openspec_settings_file()), 1, "defaultStore names the store", remedy)])


def _refusal(tree: Tree, name: str, findings: list[Finding]) -> StoreError:
    folder = _value(tree, str(store_registry_file()), "stores", name, "backend", "local_path")
    place = shlex.quote(folder) if isinstance(folder, str) else "STORE_FOLDER"
    return StoreError(
        f"The plans of this project are in the OpenSpec store '{name}', and flow does not follow stores",
        f"To validate, list, show or archive them, run flow in the store: flow -C {place} validate --all",
        findings,
    )


def _value(tree: Tree, path: str, *keys: str) -> object:
    """A value in one of the user's own OpenSpec files, or None. YAML reads JSON too."""
    from dodo_flow.documents.openspec.yaml_files import open_yaml

    value: object = None
    with contextlib.suppress(UnreadableError):
        value = file.data if (file := open_yaml(tree.outside(), path)) else None
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value or None
