import pytest

from dodo_flow.workflows.ui.delivery import check_delivery
from dodo_flow.workflows.ui.styling import check_styling_only


@pytest.mark.parametrize(
    ("path", "code", "problem"),
    [
        ("a.tsx", "console.log(user)", "debug output"),
        ("a.vue", "<script>if (x) { debugger }</script>", "debug output"),
        ("a.css", "a { color: #FFF }", "#FFF is hard-coded"),
        ("a.css", "a { --gap: 0; border: 1px solid red; }", "red is hard-coded"),
        ("a.scss", "a { box-shadow: 0 0 2px rgba(0, 0, 0, .2); }", "hard-coded"),
        ("a.css", "a { background: linear-gradient(var(--a), #123456); }", "hard-coded"),
        ("a.jsx", "<p style={{ backgroundColor: '#fafafa' }} />", "hard-coded"),
        ("a.jsx", "<p style={{ color: 'red' }} />", "hard-coded"),
        ("a.jsx", "const brand = '#3b82f6'", "hard-coded"),
        ("a.jsx", '<p className="p-2 bg-[#fafafa]" />', "hard-coded"),
        ("a.html", '<path fill="#000"/>', "hard-coded"),
        ("a.html", '<p style="color: white">', "hard-coded"),
        ("a.html", '<img src="a.png">', "no alt"),
        ("a.css", "a:focus { outline: none; }", "focus ring"),
        ("a.jsx", "<a tabIndex={2} />", "tab order"),
        ("a.html", '<meta content="width=device-width, user-scalable=no">', "zooming"),
        ("a.svelte", "<p>Lorem ipsum dolor</p>", "filler"),
    ],
)
def test_delivery_finds_what_a_diff_adds(path, code, problem):
    [finding] = check_delivery({}, {path: f"/* one\ntwo */\n{code}\n"})
    assert problem in finding.message
    assert (finding.path, finding.line) == (path, 3)


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.css", ":root { --ink: #123; --lift:\n 0 0 1px rgb(0 0 0 / 10%),\n 0 0 4px #0002; }"),
        ("a.scss", "$ink: #123;\na { color: $ink; white-space: nowrap; border-color: var(--red); }"),
        ("a.scss", "$focus-outline: 0; a { --#{$prefix}shadow: 0 0 0 #000; }"),
        ("a.css", "#fade, #add:hover { fill: url(#abc); color: rgb(var(--ink) / 50%); }"),
        ("a.css", "/* was color: #123; */ a { outline: none } a:focus-visible { outline: 2px solid }"),
        ("a.html", '<a class="border" href="#add">Order #123 &#169;</a><a href="#facade">'),
        ("a.html", '<meta name="theme-color" content="#ffffff"><img\n src="a.png"\n alt="">'),
        ("a.tsx", '<img onLoad={() => done()} alt={name} /><Badge color="red" /> // console.log(x)'),
        ("a.ts", "console.error(error); const style = { color: red };"),
        ("a.css", "a { color: #123; } /* flow-allow: mail clients have no variables */"),
        ("tailwind.config.js", "colors: { ink: '#123456' }"),
        ("a.test.tsx", "console.log({ color: '#123' })"),
        ("a.py", "console.log('x')"),
    ],
)
def test_delivery_lets_sound_code_through(path, code):
    assert check_delivery({}, {path: code}) == []


def test_delivery_blames_only_the_new_line_for_a_fault_that_the_file_already_had():
    old = "a { color: #123; }\n"
    assert check_delivery({"a.css": old}, {"a.css": "", "b.css": "a {\n  color: #123;\n}\n"}) == []
    assert [finding.line for finding in check_delivery({"a.css": old}, {"a.css": f"b {{ color: #123; }}\n{old}"})] == [
        1
    ]


COMPONENT = """import { save } from "./api";

export function Save({ busy }) {
  return (
    <button className="old" onClick={() => save(1)}>
      Save now
    </button>
  );
}
"""
VUE = '<template><p :class="{ on: open }" @click="go">Hi</p></template>\n<style>p { top: 0 }</style>\n'
THEME = "export default createTheme({\n  ink: '#111',\n});\n"
STYLED = "const A = styled.a`\n  top: 0;\n`;\n"


@pytest.mark.parametrize(
    ("path", "before", "old", "new"),
    [
        ("a.tsx", COMPONENT, ' className="old"', ""),
        ("a.tsx", COMPONENT, '"old"', '{cn("new", busy && "dim")}\n style={{ gap: "calc(1px + 1em)" }}'),
        ("a.tsx", COMPONENT, '"old"', "{`new ${busy ? 'dim' : ''}`}"),
        ("a.tsx", COMPONENT, "\nexport", 'import "./a.css";\nexport'),
        ("a.vue", VUE, "on: open", "lit: open, dim: !open"),
        ("a.vue", VUE, "top: 0", "top: 1px"),
        ("a.html", "<head></head>", "<head>", '<head><link rel="stylesheet" href="a.css">'),
        ("a.ts", STYLED, "top: 0", "top: 0; color: ${(props) => props.theme.ink}"),
        ("src/theme.ts", THEME, "'#111',", "'oklch(0.2 0 0)',\n  paper: 'white',"),
        ("a.css", "a {}", "a", "b"),
        ("__snapshots__/a.snap", "a", "a", "b"),
    ],
)
def test_a_restyle_may_change_styling(path, before, old, new):
    assert old in before
    assert check_styling_only(path, before, before.replace(old, new)) == []


@pytest.mark.parametrize(
    ("path", "before", "old", "new", "line"),
    [
        ("a.tsx", COMPONENT, "save(1)", "save(2)", 5),
        ("a.tsx", COMPONENT, "Save now", "Save", 7),
        ("a.tsx", COMPONENT, "{ busy }", "{ busy, size }", 3),
        ("a.tsx", COMPONENT, '"old"', "{save(3)}", 5),
        ("a.tsx", COMPONENT, '"old"', '{cn("a", save(3))}', 5),
        ("a.vue", VUE, "on: open", "on: toggle()", 1),
        ("a.vue", VUE, '"go"', '"stop"', 1),
        ("a.ts", "const style='long';\n", "long", "short", 1),
        ("src/theme.ts", THEME, "'#111'", "load()", 2),
        ("package.json", "{}", "{}", '{"a": 1}', 1),
        ("server.py", "a", "a", "b", 1),
    ],
)
def test_a_restyle_may_change_nothing_else(path, before, old, new, line):
    assert [finding.line for finding in check_styling_only(path, before, before.replace(old, new))] == [line]


def test_a_restyle_neither_adds_nor_deletes_a_component():
    assert check_styling_only("a.tsx", None, COMPONENT)
    assert check_styling_only("a.tsx", COMPONENT, None)
