"""The wheel carries the page, and installs without it where it cannot be built."""

import json
import os
import subprocess
import sys
import zipfile

import pytest

from tests.support.project import SOURCE

pytest.importorskip("hatchling", reason="hatchling is not installed; `make test-web` installs it")

# As it was before any test hid it, since npm needs its settings.
ENVIRONMENT = dict(os.environ)


def built(kind, folder, path, **variables):
    script = f"from hatchling.build import build_{kind}; build_{kind}({str(folder)!r})"
    subprocess.run([sys.executable, "-c", script], cwd=SOURCE, env=ENVIRONMENT | variables | {"PATH": path}, check=True)
    [wheel] = folder.glob("*.whl")
    return zipfile.ZipFile(wheel)


def failing_npm(folder):
    folder.mkdir()
    (folder / "npm").write_text(f"#!/bin/sh\n: > '{folder}/called'\nexit 1\n")
    (folder / "npm").chmod(0o755)
    return folder


def test_the_wheel_serves_its_own_page(tmp_path, repository, monkeypatch, visit):
    built("wheel", tmp_path, ENVIRONMENT["PATH"]).extractall(tmp_path / "site")
    assert "@xyflow/react" in (tmp_path / "site/dodo_flow/web/dist/licenses.md").read_text()
    index = tmp_path / "site/dodo_flow/web/dist/index.html"
    index.write_text(index.read_text().replace("<body>", "<body>From the wheel."))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    page = visit(repository)
    page.get_by_text("There is no active change").wait_for()
    assert "From the wheel." in page.content()


def test_without_node_all_else_works_and_web_says_what_is_missing(tmp_path, repository):
    built("wheel", tmp_path, str(tmp_path / "nothing")).extractall(tmp_path / "site")
    installed = {"PYTHONPATH": str(tmp_path / "site")}
    assert "Install Node.js" in repository.flow("web", env=installed, exit=2).output
    assert "no active change" in repository.flow("export", "report", "-o", "-", env=installed).stdout


def test_an_editable_install_runs_no_npm_and_a_failing_one_stops_no_install(tmp_path):
    programs = failing_npm(tmp_path / "bin")
    built("editable", tmp_path / "editable", str(programs))
    assert not (programs / "called").exists()
    names = built("wheel", tmp_path / "wheel", str(programs)).namelist()
    assert (programs / "called").exists()
    assert not [name for name in names if name.startswith("dodo_flow/web/")]


@pytest.mark.parametrize("variables", [{"FLOW_SKIP_WEB": "1"}, {"VIRTUAL_ENV": str(SOURCE / "py_env-python3")}])
def test_an_install_for_ci_or_for_pre_commit_runs_no_npm(tmp_path, variables):
    programs = failing_npm(tmp_path / "bin")
    assert "dodo_flow/__main__.py" in built("wheel", tmp_path / "wheel", str(programs), **variables).namelist()
    assert not (programs / "called").exists()


def test_the_lock_has_a_hash_of_each_package_and_no_address():
    text = (SOURCE / "web/package-lock.json").read_text()
    assert "://" not in text, "Run: make web-lock"
    assert all("integrity" in package for name, package in json.loads(text)["packages"].items() if name)
