import pytest

from dodo_flow.base.errors import UnreadableError
from dodo_flow.base.tree import Checkout, Overlay
from dodo_flow.graph.builtins import conditions, inputs
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.workflows.ui.project import frontend_signs
from dodo_flow.workspace.git_tree import GitTree

CHANGE = "openspec/changes/demo"
INSTALLED = "node_modules/getdesign/templates"


def change_in(folder, files):
    for path, text in {f"{CHANGE}/request.md": "Do it.\n", **files}.items():
        folder.write(path, text)
    return Change.of(Project.open(folder.root))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"src/components/App.tsx": ""}, True),
        ({"apps/web/package.json": '{"dependencies": {"vue": "3"}}'}, True),
        ({"tailwind.config.ts": ""}, True),
        ({"index.html": "", ".gitignore": "*.html\n!index.html\n"}, True),
        ({"package.json": '{"keywords": ["react"], "dependencies": {"express": "5"}}'}, False),
        ({"node_modules/a/a.css": "", "docs/index.html": "", ".venv/a.html": "", "a/b/c/d.css": ""}, False),
        ({"reports/a.html": "", "b/c.css": "", ".gitignore": "/reports/\r\n", "b/.gitignore": "*"}, False),
    ],
)
def test_a_frontend_is_known_by_the_products_own_files(folder, files, expected):
    assert conditions["ui.is-frontend"](change_in(folder, files)) is expected


def test_the_checkout_a_commit_and_an_overlay_show_the_same_signs(repository):
    for path in ("web/a.css", "web/made/b.css", "index.html"):
        repository.write(path, "a")
    repository.write(".gitignore", "made\n")
    repository.commit("Add pages")
    checkout = Checkout(repository.root)
    committed = GitTree.of_commit(Project.open(repository.root).repository, "HEAD")
    assert frontend_signs(checkout).files == frontend_signs(committed).files == ["index.html", "web/a.css"]
    assert frontend_signs(Overlay(checkout, {"index.html": None, "ui/c.vue": b""})).files == ["ui/c.vue", "web/a.css"]


def test_a_page_that_the_changes_own_task_writes_makes_no_frontend(folder):
    contract = '## Task Batches\n\n```yaml\ntasks:\n  - {id: "1.1", writes: [report.html], checks: ["true"]}\n```\n'
    files = {f"{CHANGE}/tasks.md": "- [ ] 1.1 Report\n", f"{CHANGE}/execution-contract.md": contract, "report.html": ""}
    assert not conditions["ui.is-frontend"](change_in(folder, files))
    assert conditions["ui.is-frontend"](change_in(folder, {"index.html": ""}))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("proposal.md", "## Impact\n\nThe parser.\n", True),
        ("proposal.md", "User interface: none\n", False),
        ("proposal.md", "\ufeff- **User Interface:** None. Only the API changes.\r\n", False),
        ("proposal.md", "User interface: no new page, but the form gains a field\n", True),
        ("proposal.md", "User interface: no-results page\n", True),
        ("request.md", "Speed up the export. UI: none", False),
    ],
)
def test_a_change_touches_the_interface_unless_it_says_otherwise(folder, name, text, expected):
    assert conditions["ui.is-touched"](change_in(folder, {"index.html": "", f"{CHANGE}/{name}": text})) is expected


def test_a_first_interface_is_designed_when_a_person_asks(folder):
    assert not conditions["ui.is-touched"](change_in(folder, {}))
    assert conditions["ui.is-touched"](change_in(folder, {f"{CHANGE}/feedback.md": "## ui-design\n\n> Calm.\n"}))


@pytest.mark.parametrize(
    ("named", "path"),
    [("brand/look.md.", "brand/look.md"), ("Acme", "openspec/brands/acme.md"), ('"Acme Two"', "acme-two/DESIGN.md")],
)
def test_a_brand_reference_is_found_by_path_or_name(folder, named, path):
    change = change_in(folder, {f"{CHANGE}/request.md": f"A shop. Brand reference: {named}\n", path: "Teal.\n"})
    assert inputs["ui.reference"](change).data == b"Teal.\n"


def test_an_installed_brand_reaches_the_prompt_but_a_clone_without_it_has_the_same_input(folder):
    in_clone = inputs["ui.reference"](change_in(folder, {f"{CHANGE}/request.md": "Brand reference: acme\n"}))
    change = change_in(
        folder, {f"{CHANGE}/request.md": "Brand reference: acme\n", f"{INSTALLED}/acme.app.md": "Teal.\n"}
    )
    assert inputs["ui.reference"](change) == in_clone
    assert "Teal." in inputs["ui.tokens"](change).text


@pytest.mark.parametrize(("named", "advice"), [("acne", "'acme'"), ("../outside.md", "path"), ("./.env", "path")])
def test_a_brand_reference_that_is_not_there_is_refused_at_its_line(folder, named, advice):
    files = {f"{CHANGE}/request.md": f"A shop.\nBrand reference: {named}\n", f"{INSTALLED}/acme.md": "Teal.\n"}
    change = change_in(folder, files | {"../outside.md": "Private.\n", ".env": "Private.\n"})
    with pytest.raises(UnreadableError, match=rf"request.md:2: there is no brand reference.*{advice}"):
        inputs["ui.tokens"](change)


def test_the_director_is_shown_what_the_project_has(folder):
    files = {
        "src/a/b/c/theme.scss": "// Tokens\n$gap: 4px;\n:root { --ink: #123; }\na { border-radius: 3px }\n",
        "package.json": '{"dependencies": {"lucide-react": "1"}}',
        "openspec/changes/archive/2026-01-01-shop/ui-design.md": "A design.\n",
    }
    change = change_in(folder, files)
    assert inputs["ui.reference"](change) is None
    digest = inputs["ui.tokens"](change).text
    for expected in ("--ink: #123 (src/a/b/c/theme.scss:3)", "$gap: 4px", "3px (1x)", "lucide-react", "shop/ui-design"):
        assert expected in digest
