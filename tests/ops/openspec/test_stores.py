import json
from pathlib import Path

import pytest

COMMANDS = ["validate --all", "validate c", "list", "show c", "archive c", "status", "check", "build", "new c Do"]


def at_home(path, value):
    (file := Path.home() / path).parent.mkdir(parents=True)
    file.write_text(json.dumps(value))


@pytest.mark.parametrize("command", COMMANDS)
def test_a_pointer_is_refused_by_name_and_nothing_is_written(repository, command):
    repository.write("openspec/config.yaml", "schema: spec-driven\nstore: team-plans\n")
    before = repository.contents()
    refusal = repository.flow(*command.split(), exit=2).output
    assert "'team-plans'" in refusal
    assert "openspec/config.yaml:2" in refusal
    assert repository.contents() == before
    assert not repository.exists("openspec/changes")


@pytest.mark.parametrize("text", [b"\xef\xbb\xbfstore: a\r\n", b"{'store': a}", b"store: [a]", b"store: [a"])
def test_any_form_of_pointer_is_refused(folder, text):
    folder.write("openspec/config.yml", text)
    assert folder.json("validate", "--all", exit=2)["status"][0]["code"] == "store_not_supported"


def test_the_refusal_leads_to_the_registered_store(folder, tmp_path):
    (store := tmp_path / "plans").joinpath("openspec/changes/from-the-store").mkdir(parents=True)
    backend = {"type": "git", "local_path": str(store)}
    at_home(".local/share/openspec/stores/registry.yaml", {"version": 1, "stores": {"team": {"backend": backend}}})
    folder.write("openspec/config.yaml", "store: team\n")
    assert f"flow -C {store} " in folder.flow("list", exit=2).stderr
    assert "from-the-store" in folder.flow("-C", str(store), "list").stdout


def test_plans_of_its_own_outrank_the_pointer_with_a_warning(repository):
    repository.write("openspec/config.yaml", "store: team\n")
    (repository.root / "openspec/changes").mkdir()
    repository.flow("new", "c", "Do it")
    assert "'store' is set beside" in repository.flow("check", exit=None).output


def test_a_new_change_does_not_cut_a_project_off_from_the_default_store(repository):
    at_home(".config/openspec/config.json", {"defaultStore": "team"})
    assert "mkdir -p openspec/changes" in repository.flow("new", "c", "Do it", exit=2).stderr
    assert not repository.exists("openspec")
    (repository.root / "openspec/changes").mkdir(parents=True)
    repository.flow("new", "c", "Do it")


def test_openspecs_form_of_new_makes_no_change_called_change(repository):
    assert "flow new add-tags" in repository.flow("new", "change", "add-tags", exit=2).stderr
    assert not repository.exists("openspec")
