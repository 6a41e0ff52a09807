import pytest

from dodo_flow.documents.markdown.structure import outline, section


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ("# A ##\n## C#\n#tag\n####### deep", ["A", "C#"]),
        ("````\n```\n# hidden\n```\n````\n# A", ["A"]),
        ("~~~\n```\n# hidden\n~~~\n# A", ["A"]),
        ("```code``` in a line\n# A", ["A"]),
        ("<!--\n```\n# hidden\n-->\n# A", ["A"]),
        ("Text <!-- later:\n# hidden\n-->\n# A", ["A"]),
        ("Write `<!--` first.\n# A\nThen `-->`.", ["A"]),
        ("It opens with <!-- here.\n# A\n```mermaid\na -->\n```", ["A"]),
        ("<!-- never closed\n# A", ["A"]),
    ],
)
def test_only_what_a_reader_sees_is_a_heading(text, titles):
    assert [heading.title for heading in outline(text).headings] == titles


def test_headings_and_fences_know_their_places():
    text = "```yaml\na: 1\n```\n\n## Title\n~~~\nopen"

    document = outline(text)

    assert [(each.line, text[each.start : each.end]) for each in document.headings] == [(5, "## Title")]
    assert [(f.info, f.line, f.body, f.closed) for f in document.fences] == [
        ("yaml", 1, "a: 1\n", True),
        ("", 6, "open", False),
    ]


def test_a_section_ends_at_the_next_heading_that_is_not_below_it():
    assert section("# T\n## Goals\na\n### More\nb\n## Risks\n", "goals") == "## Goals\na\n### More\nb\n"
    assert section("# T\n", "goals") is None
