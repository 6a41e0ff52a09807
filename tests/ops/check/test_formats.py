"""Whatever a name or a message holds, each format of `flow check` reads back as that text."""

from urllib.parse import unquote
from xml.etree import ElementTree

from dodo_flow.base.errors import Finding
from dodo_flow.cli.check_formats import as_github, as_junit
from dodo_flow.ops.check.results import Judged

MARKUP = '<a b="c">&amp;]]>, x:y ::error::%0A 100%\n::warning::é'
CONTROLS, SHOWN = "\0\x1b\x7f\x85\udc80", r"\x00\x1b\x7f\x85\udc80"


def judged(level):
    text = MARKUP + CONTROLS
    return [Judged(text, "change", [Finding(text, 3, text, "Mend it.", level)])]


def test_junit(tmp_path, capsys):
    as_junit(judged("ERROR"), tmp_path)
    case = ElementTree.fromstring(capsys.readouterr().out).find(".//testcase")
    text = MARKUP + SHOWN
    assert (case.get("name"), case[0].get("message")) == (text, text)
    assert case[0].text == f"{text}:3: {text}. Mend it.".replace("\n", "\\n")


def test_github(tmp_path, capsys):
    as_github(judged("INFO"), tmp_path)
    annotation, _ = capsys.readouterr().out.splitlines()
    _, command, message = annotation.split("::", 2)
    name, _, properties = command.partition(" ")
    assert name == "notice"
    assert [unquote(each) for each in properties.split(",")] == [f"file={MARKUP}{SHOWN}", "line=3", "title=flow"]
    assert unquote(message) == f"{MARKUP}{SHOWN}. Mend it."
