import shutil

import pytest

from dodo_flow.base.errors import FlowError
from dodo_flow.workspace.leaks import refuse_leaks
from tests.support.project import Project
from tests.support.workspaces import loaded


def test_a_shim_is_started_again_only_once_the_files_choose_another_python(repository, tmp_path, monkeypatch):
    machine = Project(tmp_path / "machine")
    machine.write("leaky/lib/python3.11/site-packages/calc.pth", f"{repository.root}\n")
    shim = f"#!/bin/sh\necho >> {machine.root}/starts\nread version < .python-version\necho {machine.root}/$version\n"
    machine.write("shims/python3", shim).chmod(0o755)
    for program in ("git", "sh"):
        (machine.root / "shims" / program).symlink_to(shutil.which(program))
    repository.write(".python-version", "sound\n")
    repository.commit("Choose a Python")
    monkeypatch.setenv("PATH", str(machine.root / "shims"))

    for _ in range(2):
        with loaded(repository) as workspace:
            refuse_leaks(workspace)
    assert machine.read("starts") == "\n"

    with loaded(repository) as workspace:
        (workspace.root / ".python-version").write_text("leaky\n")
        with pytest.raises(FlowError, match="editable install"):
            refuse_leaks(workspace)
