"""Nothing in a file or a folder's name steers the terminal, a CI runner or the order in which a report reads."""

import json
import re

import pytest

from dodo_flow.base.text import visible
from dodo_flow.cli.output import json_text, printable
from dodo_flow.documents.markdown.escaping import code_span, markdown_text, mermaid_label
from tests.support.specs import delta, write_change

STEERS = "\x1b[2J\x9b\u202e\u2066"
FOLDER = f"a{STEERS}\n::error::forged\nforged"


def is_inert(text):
    return not re.search("[\x1b\x9b\u202e\u2066]|##\\[", text)


@pytest.mark.parametrize(
    "command",
    [
        "validate --all",
        "validate --all --json",
        "check",
        "check --format github",
        "check --format junit",
        "list",
        "status",
        "status --json",
        "archive",
    ],
)
def test_a_folders_name_starts_no_line_and_steers_nothing(repository, command):
    for name in (FOLDER, "b"):
        write_change(repository, name, delta(added=f"### Requirement: {STEERS}\nIt SHALL be."))
    output = repository.flow(*command.split(), exit=None).output
    assert "forged" in output
    assert is_inert(output)
    assert not re.search(r"^\s*(::error::)?forged", output, re.MULTILINE)


def test_only_what_steers_is_escaped():
    plain = "\tשלום \U0001f469\u200d\U0001f52c\n::std::sort ## [a]"
    assert printable(plain) == plain
    assert visible("a\u202eb\x1b\r") == "a\\u202eb\\x1b\\r"
    assert printable("ok\n  ::Add-Mask::x ##vso[y]") == "ok\n  \\x3a:Add-Mask::x \\x23#vso[y]"


def test_json_keeps_its_value():
    value = f"{FOLDER} ###[error]"
    text = json_text(json.dumps(value, ensure_ascii=False).encode())
    assert (json.loads(text), is_inert(text)) == (value, True)


@pytest.mark.parametrize("escape", [markdown_text, code_span, mermaid_label])
def test_generated_markdown_holds_no_such_character(escape):
    assert is_inert(escape(FOLDER))
