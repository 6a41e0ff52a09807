import random
import re
import shutil
import subprocess
import sys

import pytest

from dodo_flow.base.files import decode
from dodo_flow.documents.markdown.normal_form import line_key, normal_form, plain_form, without_ticks
from tests.support.project import shared


def fenced(language, source):
    return f"```{language}\n{source}\n```\n"


def in_fences(language, *pairs):
    return [(fenced(language, one), fenced(language, other)) for one, other in pairs]


SAME = [
    ("- [ ] 1.1 Parse\n  - [~] dates\n", "* [X] 1.1 Parse\n    + [x] dates\n\n\n"),
    ("> - [WIP] Parse", "> - [x] Parse"),
    ("1. one\n1. two\n", "1) one\n\n2) two\n"),
    ("*a* __b__ snake_case 2 * 3", r"_a_ **b** snake\_case 2 \* 3"),
    ("Title\n=====\ntext\n\n***\n", "# Title #\n\ntext\n\n---\n"),
    ("> one two\n> three `a\n>     b`", "> one\n> two three `a b`"),
    ("Sizes:\n|a|b|\n|-|:-:|\n|1|\n", "Sizes:\n\n| a   | b   |\n| --- | :-: |\n| 1   |     |\n"),
    ("系统SHALL支持，\n日期", "系统 SHALL 支持，日期"),
    ("[a](<x> 'title')", '[a](x "title")'),
    ("[a] [b]\n\n[b]: y\n[a]: x", "[a] [b]\n\n[a]: x\n[b]: y"),
    ("---\nstatus:   'passed'\n---\ntext", '---\nstatus: "passed"\n---\n\ntext'),
    ("      - [ ] deep\n        - deeper", "- [ ] deep\n  - deeper"),
    ("~~~sh\nls\n~~~", "```sh\nls\n```"),
    *in_fences("yaml", ("é:   {id: '1.10', w: [a,b]}  #  why", 'é:\n  { id: "1.10", w: [\n a,\n b,\n ] } # why')),
    *in_fences("json", ('{"a":[1,0.90,]}', '{\n  "a": [1, 0.9]\n}')),
    *in_fences(
        "ts",
        ("f(x=>{return {'a':'it\\'s'}})", 'f((x) => {\n  return { a: "it\'s" };\n});'),
        ("type A = 'a'|'b'", 'type A =\n  | "a"\n  | "b";'),
        ("s.split(/a b/)", "s.split(\n  /a b/,\n);"),
    ),
    *in_fences("css", ("a{color:#FFF;margin:.50em}", "a {\n  color: #fff;\n  margin: 0.5em;\n}")),
    *in_fences("html", ("<p><br></p>", "<p>\n  <br />\n</p>")),
    *in_fences("markdown", ("* a\n* *b*", "- a\n- _b_")),
]

DIFFERENT = [
    ("SHALL sort", "SHALL not sort"),
    ("a b", "ab"),
    ("아버지가 방에", "아버지 가방에"),
    ("x < 1.10", "x < 1.1"),
    ("2 * 3", "2 _ 3"),
    ("keep", "~~keep~~"),
    ("## A", "### A"),
    ("- a\n- b", "- a\n  - b"),
    ("- [api] Parse", "- [cli] Parse"),
    ("- [x](a)", "- [ ](a)"),
    ("[a](x)", "[a](y)"),
    ("![a](x)", "![b](x)"),
    ("[//]: # (one)", "[//]: # (two)"),
    ("<!-- one -->", "<!-- two -->"),
    ("`echo 'a b'`", "`echo 'a  b'`"),
    ("|a|\n|-|\n|1|extra|", "|a|\n|-|\n|1|other|"),
    ("|a|b|\n|-|-|\n|1||", "|a|b|\n|-|-|\n||1|"),
    ("---\nstatus: passed\n---\n", "---\nstatus: gaps_found\n---\n"),
    (">" * 200 + " one", ">" * 200 + " two"),
    ("[" * 200 + "one" + "](x)" * 200, "[" * 200 + "two" + "](x)" * 200),
    ("```md\n" * 2000 + "one", "```md\n" * 2000 + "two"),
    *in_fences(
        "yaml",
        ("id: 1.10", "id: 1.1"),
        ("red: no", "red: false"),
        ("cwd: null", "cwd: 'null'"),
        ('run: echo "$A"', "run: echo '$A'"),
        ("run: echo 'a b'", "run: echo 'a  b'"),
        ("run: |\n  a\n  b", "run: >\n  a\n  b"),
        ("run: |\n  a \\\n  b", "run: |\n  a \\ \n  b"),
        ("run: | # one\n  a", "run: | # two\n  a"),
        ("é: ü # one", "é: ü # two"),
        ("a:\n  b: 1\n  c: 2", "a:\n  b: 1\nc: 2"),
        ("a: 1\na: 2", "a: 3\na: 2"),
        ("a: &x 1\nb: &y 2\nc: *x", "a: &x 1\nb: &y 2\nc: *y"),
        ("after:\n- [x]", "after:\n- [ ]"),
        ("a: b: [ c", "a: b: [  c"),
        ("[" * 5000 + "a", "[" * 5000 + "b"),
    ),
    *in_fences("python", ("if a:\n  b\n  c", "if a:\n  b\nc")),
    *in_fences("sh", ("echo 'a'", 'echo "a"')),
    *in_fences("", ("a\n b", "a\nb")),
    *in_fences("json", ('{"a": "b c"}', '{"a": "b  c"}'), ('"1.10"', '"1.1"'), ("10.0", "1.0")),
    *in_fences(
        "js",
        ("(a + b) * c", "a + b * c"),
        ("f('1')", "f(1)"),
        ("a++ + b", "a + ++b"),
        ("for (a;;) f()", "for (;a;) f()"),
        ("s.split(/a b/)", "s.split(/a  b/)"),
        ("`a b`", "`a  b`"),
    ),
    *in_fences("css", ("a .b {}", "a.b {}")),
    *in_fences("html", ("<pre>a b</pre>", "<pre>a  b</pre>")),
]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_layout_and_ticks_do_not_count(one, other):
    assert normal_form(without_ticks(one)) == normal_form(without_ticks(other))


def test_outside_a_checklist_a_tick_counts_and_its_case_does_not():
    assert normal_form("- [x] Guests") == normal_form("* [X] Guests") != normal_form("- [ ] Guests")


@pytest.mark.parametrize(("one", "other"), DIFFERENT, ids=lambda text: text[:30])
def test_content_counts(one, other):
    assert normal_form(one) != normal_form(other)
    assert plain_form(one) != plain_form(other)


@pytest.mark.parametrize("before", ["<details>\n", "text\n    ", "- item\n  "])
def test_a_command_counts_in_full_where_commonmark_sees_no_fence(before):
    one, other = (before + fenced("yaml", f"run: echo {words}") for words in ("'a b'", "'a  b'"))
    assert normal_form(one) != normal_form(other)


def test_ticks_are_blanked_outside_fences_only():
    text = "- [x] a\n````\n```\n- [x] b\n````\n  2. [X] c \n\n  \n"
    assert plain_form(without_ticks(text)) == "- [ ] a\n````\n```\n- [x] b\n````\n  2. [ ] c "


def test_plain_form_loads_no_parser():
    code = "import sys, dodo_flow.documents.markdown.normal_form as n; n.plain_form('a'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"markdown_it", "yaml"} & set(loaded.split())


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("* [x] Use *one* snake_case", r"  1. [ ] Use _one_  snake\_case"),
        ("|a|b c|", "| a   | b c |"),
        ("## Title", "Title"),
        ("writes: ['a','b']", '  writes: ["a", "b"]'),
        ("系统SHALL支持", "系统 SHALL 支持"),
    ],
)
def test_a_formatted_line_keeps_its_key(one, other):
    assert line_key(one) == line_key(other) != ""


@pytest.mark.parametrize(("one", "other"), [("a b", "ab"), ("- 1.10 x", "- 1.1 x"), ("-1", "1"), ("a<b", "a>b")])
def test_an_edited_line_gets_another_key(one, other):
    assert line_key(one) != line_key(other)


@pytest.mark.parametrize("line", ["", "  ", "---", "* * *", "====", "| :-- | --: |", "```", ">"])
def test_a_line_of_pure_layout_has_no_key(line):
    assert line_key(line) == ""


def sample_documents(count):
    files = sorted(shared("samples/openspec").rglob("*.md"))
    small = [file for file in files if 500 < file.stat().st_size < 8000]
    return [decode(str(file), file.read_bytes()) for file in random.Random(1).sample(small, count)]


@pytest.mark.slow
def test_any_changed_word_or_symbol_in_real_documents_counts():
    chance = random.Random(2)
    for text in sample_documents(60):
        form = normal_form(text)
        for spot in chance.sample(list(re.finditer(r"\w\w+(?![\w.)])|[,;=<(/?!%]", text)), 5):
            replacement = chance.choice(["", "zq", "7", "&", spot[0] + "s"])
            assert normal_form(text[: spot.start()] + replacement + text[spot.end() :]) != form, spot


@pytest.mark.slow
@pytest.mark.parametrize("wrap", ["always", "never"])
def test_prettier_changes_the_form_of_no_real_document(tmp_path, wrap):
    prettier = shutil.which("prettier")
    if not prettier:
        pytest.skip("Prettier is not installed")
    documents = {tmp_path / f"{number}.md": text for number, text in enumerate(sample_documents(60))}
    for file, text in documents.items():
        file.write_text(text)
    subprocess.run([prettier, "--no-config", "--prose-wrap", wrap, "--write", "."], cwd=tmp_path, check=True)
    assert any(file.read_text() != text for file, text in documents.items())
    for file, text in documents.items():
        assert normal_form(file.read_text()) == normal_form(text)
