"""An editor that uses `flow config --schema` must accept and refuse what flow does."""

import json

import pytest
import yaml
from jsonschema import Draft202012Validator

from dodo_flow.base.settings.loading import load_settings
from dodo_flow.base.tree import Checkout
from tests.support.project import SOURCE

SOUND = [
    "limits: {attempts: 1, calls: 0, usd: 2.5, timeout: 90s}",
    "agents: {default: {use: command, run: [my-agent, --quiet]}}",
    "checks: [make test, {run: make lint, timeout: 5m}]",
    "sandbox: none",
    "workspace: {copy: [.env], setup: make}",
    "workflows: {mine: {extends: sflow, targets: {notes: {out: notes.md}}}}",
]
FAULTY = [
    "limit: {}",
    "limits: 3",
    "limits: {attempts: 0}",
    "limits: {calls: 1.5}",
    "limits: {usd: -1}",
    "limits: {timeout: soon}",
    "execution: {mode: fast}",
    "git: {message: ' '}",
    "agents: {default: {use: nobody}}",
    "checks: [{timeout: 5m}]",
    "workflows: {mine: {targets: {notes: {type: poem}}}}",
]


@pytest.fixture
def verdicts(folder):
    """Whether the schema accepts a text as `flow.yaml`, and whether the loader does."""
    schema = json.loads(folder.flow("config", "--schema").stdout)
    Draft202012Validator.check_schema(schema)

    def judge(text):
        folder.write("flow.yaml", text)
        is_valid = Draft202012Validator(schema).is_valid(yaml.safe_load(text))
        return is_valid, not load_settings(Checkout(folder.root)).findings

    return judge


def test_both_accept_sound_settings(verdicts):
    texts = [*SOUND, (SOURCE / "flow.yaml").read_text()]
    assert {text: verdicts(text) for text in texts} == dict.fromkeys(texts, (True, True))


def test_both_accept_each_built_in_workflow(verdicts):
    workflows = {file.stem: yaml.safe_load(file.read_text()) for file in SOURCE.glob("templates/workflows/*.yaml")}
    assert "sflow" in workflows
    assert verdicts(yaml.safe_dump({"workflows": workflows})) == (True, True)


def test_both_refuse_faulty_settings(verdicts):
    assert {text: verdicts(text) for text in FAULTY} == dict.fromkeys(FAULTY, (False, False))
