from pathlib import Path

import pytest

from dodo_flow.base.errors import UsageError
from dodo_flow.base.tree import Checkout
from dodo_flow.documents.openspec.yaml_files import read_config, read_schema

SCHEMA = "artifacts:\n  - {id: notes, generates: notes.md, template: notes.md}\n"


def test_a_bad_value_in_the_config_costs_only_its_own_key(folder):
    folder.write("openspec/config.yml", "context: Be brief.\nrules:\n  specs: oops\n  tasks: [Small]\nother: 1\n")

    config = read_config(Checkout(folder.root))

    assert (config.context, config.rules) == ("Be brief.", {"tasks": ["Small"]})
    assert [(each.level, each.line) for each in config.warnings] == [("WARNING", 3)]


def test_a_schema_is_sought_in_the_project_and_then_the_users_folder(folder):
    users = Path.home() / ".local/share/openspec/schemas/brief"
    users.mkdir(parents=True)
    (users / "schema.yaml").write_text(SCHEMA)
    assert read_schema(Checkout(folder.root), "brief").artifacts[0].template == f"{users}/templates/notes.md"

    folder.write("openspec/schemas/brief/schema.yaml", SCHEMA)
    assert read_schema(Checkout(folder.root), "brief").path == "openspec/schemas/brief/schema.yaml"
    assert read_schema(Checkout(folder.root), "spec-driven") is None
    with pytest.raises(UsageError, match="Did you mean 'brief'"):
        read_schema(Checkout(folder.root), "breif")


def test_a_broken_schema_has_all_its_faults_told(folder):
    extra = "  - {id: a, generates: ../a.md, template: a.md, requires: [a, nots]}\n"
    folder.write("openspec/schemas/brief/schema.yaml", SCHEMA + extra)

    with pytest.raises(UsageError) as raised:
        read_schema(Checkout(folder.root), "brief")

    assert all(part in str(raised.value) for part in ("Did you mean 'notes'", "leaves its folder", "a -> a"))
